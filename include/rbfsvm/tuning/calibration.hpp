#pragma once

// Probabilities for a classifier, from cross-validated scores.

#include "folds.hpp"
#include "platt.hpp"

namespace rbfsvm {

/// As in `validation_options`.
struct calibration_options {
  int folds = 5;
  std::uint64_t seed = 0;
  int threads = 0;
  bool precomputed = false;
  double memory_mib = 0;
  weight_vector sample_weights = {};
  bool lone_classes = false;
  std::vector<missing_value> missing = {};
};

namespace detail {

/// `against(i, k)` is row i's score in the pair of its own class and class k.
inline list<platt_sigmoid> fit_sigmoids(const column_matrix<double>& against, const list<list<int>>& members,
                                        const list<double>& weights) {
  const list<class_pair> pairs = class_pairs(members.size());
  list<platt_sigmoid> sigmoids(pairs.size());
  parallel_for(pairs.size(), heavy_work, [&](Index k) {
    const auto [negative, positive] = pairs[k];
    list<double> scores;
    for (const int i : members[positive]) scores.push_back(against(i, negative));
    for (const int i : members[negative]) scores.push_back(against(i, positive));
    list<double> own = gather(weights, members[positive]);
    own.append(gather(weights, members[negative]));
    sigmoids[k] = fit_sigmoid(scores, own, members[positive].size());
    // Held-out scores that point the wrong way say nothing, and leave the pair with its proportions.
    if (!(sigmoids[k].slope > 0))
      sigmoids[k] = fit_sigmoid(list<double>(scores.size()), own, members[positive].size());
  });
  const bool lone =
      std::any_of(members.begin(), members.end(), [](const list<int>& rows) { return rows.size() == 1; });
  if (!lone && std::none_of(sigmoids.begin(), sigmoids.end(),
                            [](const platt_sigmoid& sigmoid) { return sigmoid.slope > 0; })) {
    fail(
        {"the cross-validated scores do not rise with the class, so they give no probabilities; use more "
         "rows, or a better C and gamma"});
  }
  return sigmoids;
}

/// Writes `against` for the held-out rows of a fold, whose model is `parts`. A pair of which it lacks a class
/// goes to the other by a margin of 1, as in LIBSVM.
template <class Scalar>
void score_pairs(const model_parts<Scalar>& parts, const samples<Scalar>& x, const list<int>& rows,
                 const list<double>& labels, const list<double>& classes, column_matrix<double>& against) {
  const auto place = [&](double label) {
    return std::binary_search(parts.classes.begin(), parts.classes.end(), label)
               ? count_below(parts.classes, label)
               : -1;
  };
  score_rows(parts, x, [&](Index first, Index count, strided<double> scores) {
    for (Index j = 0; j < count; ++j) {
      const int row = rows[first + j];
      for (Index k = 0; k < classes.size(); ++k) {
        const Index smaller = place(std::min(labels[row], classes[k]));
        const Index larger = place(std::max(labels[row], classes[k]));
        against(row, k) = smaller < 0 || larger < 0 || smaller == larger
                              ? (larger >= 0) - (smaller >= 0)
                              : pair_score(parts, scores.data + j, scores.stride, smaller, larger);
      }
    }
  });
}

}  // namespace detail

/// The classifier `trained` with probabilities, from Platt scaling on cross-validated scores. `fit` is as for
/// `cross_validate`, and should train as `trained` was trained. The new model has the same decision values,
/// and predicts its most probable class.
template <real T, class Label, class Fit, sample_matrix X, label_range Y>
model<T, Label> calibrate(const model<T, Label>& trained, const Fit& fit, const X& x, const Y& y,
                          const calibration_options& options = {}) {
  if (!is_classifier(trained.type())) detail::fail({"only a classifier can be calibrated"});
  const detail::thread_limit limit(options.threads);
  const detail::folded_data<X, Y> data(x, y, options, true);
  const auto& parts = detail::access::parts(trained);
  if (!data.names().empty() && data.names() != parts.source.label_names)
    detail::fail({"y has other labels than the model was trained on"});
  const Index classes = parts.classes.size();
  detail::list<detail::list<int>> members(classes);
  for (int i = 0; i < data.labels().size(); ++i) {
    // A class of weight 0 is not in the model.
    if (data.weights()[i] != 0 &&
        std::binary_search(parts.classes.begin(), parts.classes.end(), data.labels()[i]))
      members[detail::count_below(parts.classes, data.labels()[i])].push_back(i);
  }
  for (Index k = 0; k < classes; ++k) {
    if (members[k].empty()) detail::fail({"y has no row of the model's class ", parts.classes[k]});
  }
  column_matrix<double> against(data.labels().size(), classes);
  data.run(data.folds(), options.memory_mib, [&](Index number) {
    const auto part = data[number];
    const auto other = detail::model_of(part.train(fit));
    const auto& seen = detail::access::parts(other).classes;
    if (options.lone_classes
            ? !std::includes(parts.classes.begin(), parts.classes.end(), seen.begin(), seen.end())
            : seen != parts.classes)
      detail::fail({"a fold's model has other classes than the one to calibrate"});
    detail::score_pairs(detail::access::parts(other), part.held_x, part.held, data.labels(), parts.classes,
                        against);
  });
  return trained.with_calibration({detail::fit_sigmoids(against, members, data.weights())});
}

}  // namespace rbfsvm
