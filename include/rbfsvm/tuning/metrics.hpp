#pragma once

// Measures of predictions against the truth.

#include <functional>
#include <map>
#include <string>

#include "../base/random.hpp"
#include "../data/input.hpp"

namespace rbfsvm {

/// Fill one in for a measure of your own.
struct metric {
  std::string name;
  std::function<double(const Eigen::VectorXd& truth, const Eigen::VectorXd& predicted)> measure;
  bool higher_is_better = true;
  /// Whether the truth is classes. Folds are then stratified.
  bool on_classes = true;
  /// Whether it takes the decision values of a two-class model in place of its predictions.
  bool on_scores = false;
  /// The same with a positive weight for each row. Only unequal weights need it.
  std::function<double(const Eigen::VectorXd& truth, const Eigen::VectorXd& predicted,
                       const Eigen::VectorXd& weights)>
      weighted_measure = {};

  /// Weight 2 is the row repeated, and 0 is the row left out.
  template <label_range A, label_range B>
  double operator()(const A& truth, const B& predicted, const weight_vector& sample_weights = {}) const {
    return on_rows(compared(truth, predicted, sample_weights));
  }

  /// How much the measure would vary on other rows like these, by the jackknife over 20 groups of rows.
  template <label_range A, label_range B>
  [[nodiscard]] double standard_error(const A& truth, const B& predicted,
                                      const weight_vector& sample_weights = {}) const {
    return jackknife(compared(truth, predicted, sample_weights));
  }

 private:
  struct rows {
    detail::list<double> truth;
    detail::list<double> predicted;
    detail::list<double> weights = {};
  };

  template <class A, class B>
  [[nodiscard]] rows compared(const A& truth, const B& predicted, const weight_vector& sample_weights) const {
    static_assert(
        std::same_as<detail::label_of<A>, std::string> == std::same_as<detail::label_of<B>, std::string>,
        "strings can be compared only with strings");
    const std::vector<std::string> names = detail::label_names_of(truth, predicted);
    rows all{detail::to_numbers(truth, "the truth", names),
             detail::to_numbers(predicted, "the prediction", names)};
    if (all.truth.size() != all.predicted.size() || all.truth.empty())
      detail::fail({name, " needs one prediction for each true value, but has ", all.predicted.size(),
                    " for ", all.truth.size()});
    all.weights = detail::checked_weights(sample_weights, all.truth.size());
    return all;
  }

  [[nodiscard]] double jackknife(rows all) const {
    const double whole = on_rows(all);
    const detail::list<double> weights = all.weights;
    const detail::list<int> kept = detail::where(weights.size(), [&](int i) { return weights[i] != 0; });
    const detail::list<int> order = random_source(0).choose(kept.size(), kept.size());
    const Index groups = std::min<Index>(20, kept.size());
    double squares = 0;
    for (Index group = 0; group < groups; ++group) {
      all.weights = weights;
      for (Index k = group; k < kept.size(); k += groups) all.weights[kept[order[k]]] = 0;
      try {
        squares += std::pow(on_rows(all) - whole, 2);
      } catch (const std::invalid_argument&) {
        continue;  // the group holds all of a class
      }
    }
    return std::sqrt(squares * (1 - 1 / static_cast<double>(groups)));
  }

  [[nodiscard]] double on_rows(const rows& all) const {
    const detail::list<double>& weights = all.weights;
    const detail::list<int> kept = detail::where(weights.size(), [&](int i) { return weights[i] != 0; });
    if (kept.empty()) detail::fail({name, " needs a row of positive weight"});
    const auto of_kept = [&](const detail::list<double>& items) {
      Eigen::VectorXd values(kept.size());
      for (Index k = 0; k < kept.size(); ++k) values[k] = items[kept[k]];
      return values;
    };
    if (std::all_of(kept.begin(), kept.end(), [&](int i) { return weights[i] == weights[kept[0]]; }))
      return measure(of_kept(all.truth), of_kept(all.predicted));
    if (!weighted_measure)
      detail::fail({"the metric ", name, " has no weighted_measure, which unequal sample_weights need"});
    return weighted_measure(of_kept(all.truth), of_kept(all.predicted), of_kept(weights));
  }
};

namespace detail {

using vector_ref = const Eigen::VectorXd&;

/// `shape` with both its measures from the weighted one.
inline metric measured_by(double (*measure)(vector_ref, vector_ref, vector_ref), metric shape) {
  shape.weighted_measure = measure;
  shape.measure = [measure](vector_ref truth, vector_ref predicted) {
    return measure(truth, predicted, Eigen::VectorXd::Ones(truth.size()));
  };
  return shape;
}

template <class Term>
double mean_over(vector_ref weights, const Term& term) {
  double sum = 0;
  double total = 0;
  for (Index i = 0; i < weights.size(); ++i) {
    sum += weights[i] * term(i);
    total += weights[i];
  }
  return sum / total;
}

inline double mean_squared_error(vector_ref truth, vector_ref predicted, vector_ref weights) {
  return mean_over(weights, [&](Index i) { return std::pow(truth[i] - predicted[i], 2); });
}

struct class_counts {
  double actual = 0;
  double predicted = 0;
  double right = 0;
};

inline std::map<double, class_counts> count_classes(vector_ref truth, vector_ref predicted,
                                                    vector_ref weights) {
  std::map<double, class_counts> counts;
  for (Index i = 0; i < truth.size(); ++i) {
    counts[truth[i]].actual += weights[i];
    counts[predicted[i]].predicted += weights[i];
    counts[truth[i]].right += truth[i] == predicted[i] ? weights[i] : 0;
  }
  return counts;
}

inline double accuracy(vector_ref truth, vector_ref predicted, vector_ref weights) {
  return mean_over(weights, [&](Index i) { return truth[i] == predicted[i] ? 1 : 0; });
}

inline double balanced_accuracy(vector_ref truth, vector_ref predicted, vector_ref weights) {
  auto counts = count_classes(truth, predicted, weights);
  std::erase_if(counts, [](const auto& item) { return item.second.actual == 0; });
  double sum = 0;
  for (const auto& [label, count] : counts) sum += count.right / count.actual;
  return sum / static_cast<double>(counts.size());
}

inline double f1(vector_ref truth, vector_ref predicted, vector_ref weights) {
  auto counts = count_classes(truth, predicted, weights);
  if (counts.size() == 1)
    fail({"F1 needs two classes, but the truth and the predictions are all ", truth[0]});
  if (counts.size() == 2) counts.erase(counts.begin());
  double sum = 0;
  for (const auto& [label, count] : counts) sum += 2 * count.right / (count.actual + count.predicted);
  return sum / static_cast<double>(counts.size());
}

inline double auc(vector_ref truth, vector_ref scores, vector_ref weights) {
  const auto classes = count_classes(truth, truth, weights);
  if (classes.size() != 2) fail({"AUC needs two classes, but there are ", classes.size()});
  list<int> order = indices(truth.size());
  std::sort(order.begin(), order.end(), [&](int a, int b) { return scores[a] < scores[b]; });
  double wins = 0;
  double below = 0;  // the weight of the negatives with lower scores
  for (Index k = 0; k < order.size();) {
    double tied[2] = {};  // negatives, positives
    for (const double score = scores[order[k]]; k < order.size() && scores[order[k]] == score; ++k)
      tied[truth[order[k]] == classes.begin()->first ? 0 : 1] += weights[order[k]];
    wins += tied[1] * (below + tied[0] / 2);
    below += tied[0];
  }
  return wins / classes.begin()->second.actual / classes.rbegin()->second.actual;
}

inline double rmse(vector_ref truth, vector_ref predicted, vector_ref weights) {
  return std::sqrt(mean_squared_error(truth, predicted, weights));
}

inline double r_squared(vector_ref truth, vector_ref predicted, vector_ref weights) {
  const double offset = mean_over(weights, [&](Index i) { return truth[i] - truth[0]; });
  const double variance =
      mean_over(weights, [&](Index i) { return std::pow(truth[i] - truth[0] - offset, 2); });
  if (variance == 0) fail({"R squared needs true values that vary"});
  return 1 - mean_squared_error(truth, predicted, weights) / variance;
}

}  // namespace detail

namespace metrics {

inline metric accuracy() { return detail::measured_by(detail::accuracy, {"accuracy", {}}); }

/// The mean over the true classes of the share of each that is found.
inline metric balanced_accuracy() {
  return detail::measured_by(detail::balanced_accuracy, {"balanced accuracy", {}});
}

/// That of the larger label if there are two classes, and the mean over the classes if there are more.
inline metric f1() { return detail::measured_by(detail::f1, {"F1", {}}); }

/// The chance that a row of the larger label scores above one of the smaller; a tie counts half.
inline metric auc() {
  return detail::measured_by(detail::auc, {.name = "AUC", .measure = {}, .on_scores = true});
}

inline metric rmse() {
  return detail::measured_by(detail::rmse,
                             {.name = "RMSE", .measure = {}, .higher_is_better = false, .on_classes = false});
}

/// 1 - (the mean squared error) / (the variance of the truth).
inline metric r_squared() {
  return detail::measured_by(detail::r_squared, {.name = "R squared", .measure = {}, .on_classes = false});
}

}  // namespace metrics
}  // namespace rbfsvm
