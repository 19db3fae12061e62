#pragma once

#include "folds.hpp"

namespace rbfsvm {

struct calibration_options {
  int folds = 5;
  std::uint64_t seed = 0;
  int threads = 0;
  bool precomputed = false;
};

namespace detail {

/// Platt's fit (1999): the sigmoid of least cross-entropy against targets that are pulled a little off 0 and 1,
/// by Newton's method with step halving. `scores` has those of the positive class first.
inline platt_sigmoid fit_sigmoid(const Eigen::ArrayXd& scores, Index positives) {
  const auto plus = static_cast<double>(positives);
  const auto minus = static_cast<double>(scores.size() - positives);
  Eigen::ArrayXd targets = Eigen::ArrayXd::Constant(scores.size(), 1 / (minus + 2));
  targets.head(positives) = (plus + 1) / (plus + 2);
  // Standardised scores keep the equations well conditioned, however small C made them.
  const double mean = scores.mean();
  const double spread = std::sqrt((scores - mean).square().mean());
  platt_sigmoid fit{0, std::log((plus + 1) / (minus + 1))};
  if (!(spread > 0)) return fit;
  const Eigen::ArrayXd x = (scores - mean) / spread;
  Eigen::ArrayXd p(x.size());
  const auto loss_at = [&](const platt_sigmoid& trial) {
    const Eigen::ArrayXd logit = trial.slope * x + trial.offset;
    const Eigen::ArrayXd e = (-logit.abs()).exp();
    p = (logit > 0).select(1.0, e) / (1 + e);
    return (logit.max(0.0) + (1 + e).log() - targets * logit).sum();
  };
  double loss = loss_at(fit);
  for (int step = 0; step < 100; ++step) {
    const Eigen::ArrayXd weight = p * (1 - p) + 1e-12;
    const double a = (weight * x.square()).sum();
    const double b = (weight * x).sum();
    const double d = weight.sum();
    const double for_slope = ((targets - p) * x).sum();
    const double for_offset = (targets - p).sum();
    const platt_sigmoid move{(d * for_slope - b * for_offset) / (a * d - b * b), (a * for_offset - b * for_slope) / (a * d - b * b)};
    const double promised = move.slope * for_slope + move.offset * for_offset;
    if (!(promised > 1e-10 * loss)) break;
    for (int halvings = 0; halvings < 40; ++halvings) {
      const double length = std::ldexp(1.0, -halvings);
      const platt_sigmoid trial{fit.slope + length * move.slope, fit.offset + length * move.offset};
      const double lower = loss_at(trial);
      if (lower > loss - 1e-4 * length * promised) continue;
      fit = trial;
      loss = lower;
      break;
    }
  }
  return {fit.slope / spread, fit.offset - fit.slope * mean / spread};
}

/// `against(i, k)` is row i's score in the pair of its own class and class k.
inline list<platt_sigmoid> fit_sigmoids(const Eigen::MatrixXd& against, const list<list<int>>& members, int threads) {
  list<std::pair<Index, Index>> pairs;
  for_each_class_pair(members.size(), [&](Index, Index i, Index j) { pairs.emplace_back(i, j); });
  list<platt_sigmoid> sigmoids(pairs.size());
  parallel_for(pairs.size(), threads, [&](Index k) {
    const auto [negative, positive] = pairs[k];
    Eigen::ArrayXd scores(members[positive].size() + members[negative].size());
    Index next = 0;
    for (const int i : members[positive]) scores[next++] = against(i, negative);
    for (const int i : members[negative]) scores[next++] = against(i, positive);
    sigmoids[k] = fit_sigmoid(scores, members[positive].size());
    // Held-out scores that point the wrong way say nothing, and leave the pair with its proportions.
    if (!(sigmoids[k].slope > 0)) sigmoids[k] = fit_sigmoid(0 * scores, members[positive].size());
  });
  if (std::none_of(sigmoids.begin(), sigmoids.end(), [](const platt_sigmoid& sigmoid) { return sigmoid.slope > 0; })) {
    fail({"the cross-validated scores do not rise with the class, so they give no probabilities; use more rows, or a better C and gamma"});
  }
  return sigmoids;
}

}  // namespace detail

/// The classifier `trained` with probabilities, from Platt scaling on cross-validated scores. `fit` is as for
/// `cross_validate`, and should train as `trained` was trained. The new model has the same decision values,
/// and predicts its most probable class.
template <real T, class Label, class Fit, sample_matrix X, class Y>
model<T, Label> calibrate(const model<T, Label>& trained, const Fit& fit, const X& x, const Eigen::DenseBase<Y>& y, const calibration_options& options = {}) {
  if (!is_classifier(trained.type())) detail::fail({"only a classifier can be calibrated"});
  const detail::folded_data<X, Y> data(x, y, options, true);
  auto parts = trained.parts();
  const Index classes = parts.classes.size();
  detail::list<detail::list<int>> members(classes);
  detail::list<Index> class_of(x.rows(), -1);
  for (int i = 0; i < x.rows(); ++i) {
    if (!std::binary_search(parts.classes.begin(), parts.classes.end(), data.labels()[i])) continue;  // of weight 0
    class_of[i] = detail::class_number(parts.classes, data.labels()[i]);
    members[class_of[i]].push_back(i);
  }
  Eigen::MatrixXd against(x.rows(), classes);
  detail::parallel_for(data.folds(), detail::threads_across(data.folds(), options.threads), [&](Index number) {
    const auto part = data[number];
    const auto other = detail::model_of(part.train(fit));
    if (other.parts().classes != parts.classes) detail::fail({"a fold's model has other classes than the one to calibrate"});
    other.parts().score(part.held_x, options.threads, [&](Index first, Index count, detail::strided<double> scores) {
      for (Index j = 0; j < count; ++j) {
        const int row = part.held[first + j];
        const Index own = class_of[row];
        for (Index k = 0; k < classes && own >= 0; ++k) {
          if (k != own) against(row, k) = scores[detail::pair_number(std::min(k, own), std::max(k, own), classes)][j];
        }
      }
    });
  });
  parts.probabilities.sigmoids = detail::fit_sigmoids(against, members, options.threads);
  return model<T, Label>(std::move(parts));
}

}  // namespace rbfsvm
