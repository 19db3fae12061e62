#pragma once

#include "folds.hpp"

namespace rbfsvm {

struct calibration_options {
  int folds = 5;
  std::uint64_t seed = 0;
  int threads = 0;
  bool precomputed = false;
  double memory_mib = 0;
};

namespace detail {

/// Platt's fit (1999): the sigmoid of least cross-entropy against targets that are pulled a little off 0 and
/// 1, by Newton's method with step halving. `scores` has those of the positive class first.
inline platt_sigmoid fit_sigmoid(list<double> scores, Index positives) {
  const auto plus = static_cast<double>(positives);
  const auto minus = static_cast<double>(scores.size() - positives);
  platt_sigmoid fit{0, std::log((plus + 1) / (minus + 1))};
  // Standardised scores keep the equations well conditioned, however small C made them.
  const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / (plus + minus);
  for (double& score : scores) score -= mean;
  const double spread =
      std::sqrt(inner_product(scores.data(), scores.data(), scores.size()) / (plus + minus));
  if (!(spread > 0)) return fit;
  scale_by(scores.data(), 1 / spread, scores.size());

  struct assessment {
    double loss = 0;
    platt_sigmoid move;  ///< Newton's
    double promised = 0;
  };
  const auto assess = [&](const platt_sigmoid& trial) {
    double loss = 0;
    double downhill[2] = {};
    double curvature[3] = {};
    for (Index i = 0; i < scores.size(); ++i) {
      const double x = scores[i];
      const double target = i < positives ? (plus + 1) / (plus + 2) : 1 / (minus + 2);
      const double logit = trial.slope * x + trial.offset;
      const double e = std::exp(-std::abs(logit));
      const double p = (logit > 0 ? 1 : e) / (1 + e);
      const double weight = p * (1 - p) + 1e-12;
      loss += std::max(logit, 0.0) + std::log(1 + e) - target * logit;
      downhill[0] += (target - p) * x;
      downhill[1] += target - p;
      curvature[0] += weight * x * x;
      curvature[1] += weight * x;
      curvature[2] += weight;
    }
    const auto [a, b, d] = curvature;
    const platt_sigmoid move{(d * downhill[0] - b * downhill[1]) / (a * d - b * b),
                             (a * downhill[1] - b * downhill[0]) / (a * d - b * b)};
    return assessment{loss, move, move.slope * downhill[0] + move.offset * downhill[1]};
  };
  assessment now = assess(fit);
  double length = 1;
  for (int step = 0; step < 300 && now.promised > 1e-10 * now.loss; ++step) {
    const platt_sigmoid trial{fit.slope + length * now.move.slope, fit.offset + length * now.move.offset};
    const assessment next = assess(trial);
    const bool better = next.loss <= now.loss - 1e-4 * length * now.promised;
    length = better ? 1 : length / 2;
    if (!better) continue;
    fit = trial;
    now = next;
  }
  return {fit.slope / spread, fit.offset - fit.slope * mean / spread};
}

/// `against(i, k)` is row i's score in the pair of its own class and class k.
inline list<platt_sigmoid> fit_sigmoids(const column_matrix<double>& against,
                                        const list<list<int>>& members) {
  const list<class_pair> pairs = class_pairs(members.size());
  list<platt_sigmoid> sigmoids(pairs.size());
  parallel_for(pairs.size(), heavy_work, [&](Index k) {
    const auto [negative, positive] = pairs[k];
    list<double> scores;
    for (const int i : members[positive]) scores.push_back(against(i, negative));
    for (const int i : members[negative]) scores.push_back(against(i, positive));
    sigmoids[k] = fit_sigmoid(scores, members[positive].size());
    // Held-out scores that point the wrong way say nothing, and leave the pair with its proportions.
    if (!(sigmoids[k].slope > 0))
      sigmoids[k] = fit_sigmoid(list<double>(scores.size()), members[positive].size());
  });
  if (std::none_of(sigmoids.begin(), sigmoids.end(),
                   [](const platt_sigmoid& sigmoid) { return sigmoid.slope > 0; })) {
    fail(
        {"the cross-validated scores do not rise with the class, so they give no probabilities; use more "
         "rows, or a better C and gamma"});
  }
  return sigmoids;
}

}  // namespace detail

/// The classifier `trained` with probabilities, from Platt scaling on cross-validated scores. `fit` is as for
/// `cross_validate`, and should train as `trained` was trained. The new model has the same decision values,
/// and predicts its most probable class.
template <real T, class Label, class Fit, sample_matrix X, class Y>
model<T, Label> calibrate(const model<T, Label>& trained, const Fit& fit, const X& x,
                          const Eigen::DenseBase<Y>& y, const calibration_options& options = {}) {
  if (!is_classifier(trained.type())) detail::fail({"only a classifier can be calibrated"});
  const detail::thread_limit limit(options.threads);
  const detail::folded_data<X, Y> data(x, y, options, true);
  auto parts = trained.parts();
  const Index classes = parts.classes.size();
  detail::list<detail::list<int>> members(classes);
  detail::list<Index> class_of(x.rows(), -1);
  for (int i = 0; i < x.rows(); ++i) {
    if (!std::binary_search(parts.classes.begin(), parts.classes.end(), data.labels()[i]))
      continue;  // of weight 0
    class_of[i] = detail::class_number(parts.classes, data.labels()[i]);
    members[class_of[i]].push_back(i);
  }
  column_matrix<double> against(x.rows(), classes);
  data.run(data.folds(), options.memory_mib, [&](Index number) {
    const auto part = data[number];
    const auto other = detail::model_of(part.train(fit));
    if (other.parts().classes != parts.classes)
      detail::fail({"a fold's model has other classes than the one to calibrate"});
    other.parts().score(part.held_x, [&](Index first, Index count, detail::strided<double> scores) {
      for (Index j = 0; j < count; ++j) {
        const int row = part.held[first + j];
        const Index own = class_of[row];
        for (Index k = 0; k < classes && own >= 0; ++k) {
          if (k != own)
            against(row, k) = scores[detail::pair_number(std::min(k, own), std::max(k, own), classes)][j];
        }
      }
    });
  });
  parts.probabilities.sigmoids = detail::fit_sigmoids(against, members);
  return model<T, Label>(std::move(parts));
}

}  // namespace rbfsvm
