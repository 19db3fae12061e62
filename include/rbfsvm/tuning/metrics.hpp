#pragma once

#include <functional>
#include <map>
#include <string>

#include "../data/input.hpp"

namespace rbfsvm {

/// A measure of predictions against the truth. Fill one in for a measure of your own.
struct metric {
  std::string name;
  std::function<double(const Eigen::VectorXd& truth, const Eigen::VectorXd& predicted)> measure;
  bool higher_is_better = true;
  /// Whether the truth is classes. Folds are then stratified.
  bool on_classes = true;
  /// Whether it takes the decision values of a two-class model in place of its predictions.
  bool on_scores = false;

  template <class A, class B>
  double operator()(const Eigen::DenseBase<A>& truth, const Eigen::DenseBase<B>& predicted) const {
    if (truth.size() != predicted.size() || truth.size() == 0) {
      detail::fail({name, " needs one prediction for each true value, but has ", predicted.size(), " for ",
                    truth.size()});
    }
    return measure(detail::finite_vector(truth, "the truth"),
                   detail::finite_vector(predicted, "the prediction"));
  }
};

namespace detail {

template <class Term>
double mean_over(const Eigen::VectorXd& truth, const Eigen::VectorXd& predicted, const Term& term) {
  return std::inner_product(truth.data(), truth.data() + truth.size(), predicted.data(), 0.0, std::plus(),
                            term) /
         static_cast<double>(truth.size());
}

inline double mean_squared_error(const Eigen::VectorXd& truth, const Eigen::VectorXd& predicted) {
  return mean_over(truth, predicted, [](double a, double b) { return (a - b) * (a - b); });
}

struct class_counts {
  double actual = 0;
  double predicted = 0;
  double right = 0;
};

inline std::map<double, class_counts> count_classes(const Eigen::VectorXd& truth,
                                                    const Eigen::VectorXd& predicted) {
  std::map<double, class_counts> counts;
  for (Index i = 0; i < truth.size(); ++i) {
    ++counts[truth[i]].actual;
    ++counts[predicted[i]].predicted;
    counts[truth[i]].right += truth[i] == predicted[i] ? 1 : 0;
  }
  return counts;
}

}  // namespace detail

namespace metrics {

inline metric accuracy() {
  return {"accuracy", [](const Eigen::VectorXd& truth, const Eigen::VectorXd& predicted) {
            return detail::mean_over(truth, predicted, [](double a, double b) { return a == b ? 1 : 0; });
          }};
}

/// The mean over the true classes of the share of each that is found.
inline metric balanced_accuracy() {
  return {"balanced accuracy", [](const Eigen::VectorXd& truth, const Eigen::VectorXd& predicted) {
            auto counts = detail::count_classes(truth, predicted);
            std::erase_if(counts, [](const auto& item) { return item.second.actual == 0; });
            double sum = 0;
            for (const auto& [label, count] : counts) sum += count.right / count.actual;
            return sum / static_cast<double>(counts.size());
          }};
}

/// That of the larger label if there are two classes, and the mean over the classes if there are more.
inline metric f1() {
  return {"F1", [](const Eigen::VectorXd& truth, const Eigen::VectorXd& predicted) {
            auto counts = detail::count_classes(truth, predicted);
            if (counts.size() == 2) counts.erase(counts.begin());
            double sum = 0;
            for (const auto& [label, count] : counts)
              sum += 2 * count.right / (count.actual + count.predicted);
            return sum / static_cast<double>(counts.size());
          }};
}

/// The chance that a row of the larger label scores above one of the smaller; a tie counts half.
inline metric auc() {
  const auto measure = [](const Eigen::VectorXd& truth, const Eigen::VectorXd& scores) {
    const auto classes = detail::count_classes(truth, truth);
    if (classes.size() != 2) detail::fail({"AUC needs two classes, but there are ", classes.size()});
    detail::list<double> negatives;
    for (Index i = 0; i < truth.size(); ++i) {
      if (truth[i] == classes.begin()->first) negatives.push_back(scores[i]);
    }
    std::sort(negatives.begin(), negatives.end());
    double wins = 0;
    for (Index i = 0; i < truth.size(); ++i) {
      if (truth[i] == classes.begin()->first) continue;
      const auto [low, high] = std::equal_range(negatives.begin(), negatives.end(), scores[i]);
      wins += static_cast<double>(low - negatives.begin()) + static_cast<double>(high - low) / 2;
    }
    return wins / classes.begin()->second.actual / classes.rbegin()->second.actual;
  };
  return {.name = "AUC", .measure = measure, .on_scores = true};
}

inline metric rmse() {
  const auto measure = [](const Eigen::VectorXd& truth, const Eigen::VectorXd& predicted) {
    return std::sqrt(detail::mean_squared_error(truth, predicted));
  };
  return {.name = "RMSE", .measure = measure, .higher_is_better = false, .on_classes = false};
}

/// 1 - (the mean squared error) / (the variance of the truth).
inline metric r_squared() {
  const auto measure = [](const Eigen::VectorXd& truth, const Eigen::VectorXd& predicted) {
    const double offset = detail::mean_over(truth, truth, [&](double a, double) { return a - truth[0]; });
    const double variance =
        detail::mean_over(truth, truth, [&](double a, double) { return std::pow(a - truth[0] - offset, 2); });
    if (variance == 0) detail::fail({"R squared needs true values that vary"});
    return 1 - detail::mean_squared_error(truth, predicted) / variance;
  };
  return {.name = "R squared", .measure = measure, .on_classes = false};
}

}  // namespace metrics
}  // namespace rbfsvm
