#pragma once

#include "train.hpp"

// Classifiers: one problem for each pair of classes, with the larger label on the positive side.

namespace rbfsvm {
namespace detail {

/// The distinct labels on all machines, ascending.
inline list<double> distinct_labels(const list<double>& labels, slice<int> rows, const cluster& ranks = {}) {
  list<double> classes;
  const auto add = [&](double label) {
    if (classes.size() > max_classes || std::binary_search(classes.begin(), classes.end(), label)) return;
    classes.push_back(label + 0.0);
    for (Index k = classes.size() - 1; k > 0 && classes[k - 1] > label; --k)
      std::swap(classes[k - 1], classes[k]);
  };
  for (const int i : rows) add(labels[i]);
  for (const double label : ranks.joined(classes)) add(label);
  if (classes.size() > max_classes)
    fail({"y has more than ", max_classes, " classes; if it holds measurements, use train_svr"});
  return classes;
}

inline void check_class_labels(const list<double>& labels) {
  for (Index i = 0; i < labels.size(); ++i) {
    if (labels[i] == std::trunc(labels[i]) && std::abs(labels[i]) < 0x1p53) continue;
    fail({"y has ", labels[i], " in row ", i,
          ", but a class label must be a whole number below 2^53; for regression use train_svr"});
  }
}

inline Index class_number(const list<double>& classes, double label) {
  return std::lower_bound(classes.begin(), classes.end(), label) - classes.begin();
}

/// The rows of each class and their weights.
struct class_table {
  list<double> classes;
  list<double> weights;
  list<list<int>> members;
  list<double> totals;  ///< of the weights, on all machines
  list<double> counts;  ///< of the rows, on all machines

  template <class Options>
  class_table(const list<double>& labels, const Options& options, const cluster& ranks)
      : class_table(labels, row_weights(options.sample_weights, labels.size()), options.class_weights,
                    options.balanced, ranks) {}

  class_table(const list<double>& labels, list<double> row_weights,
              const std::map<double, double>& class_weights, bool balanced, const cluster& ranks)
      : weights(std::move(row_weights)) {
    check_class_labels(labels);
    for (const auto& [label, weight] : class_weights) {
      if (!(weight >= 0) || std::isinf(weight))
        fail({"class_weights has ", weight, " for the label ", label,
              "; a weight must be finite and not negative"});
      const auto rows = static_cast<double>(std::count(labels.begin(), labels.end(), label));
      if (ranks.total(rows) == 0) fail({"class_weights names the label ", label, ", which y does not have"});
      for (Index i = 0; i < labels.size() && weight == 0; ++i)
        weights[i] = labels[i] == label ? 0 : weights[i];
    }
    const auto [rows, total] = weighted_rows(weights, ranks);
    classes = distinct_labels(labels, rows, ranks);
    if (classes.size() < 2)
      fail({"y has only one class, ", classes[0], "; a classifier needs two, and train_one_class takes one"});
    members.resize(classes.size());
    totals.resize(classes.size());
    for (const int i : rows) {
      const Index k = class_number(classes, labels[i]);
      members[k].push_back(i);
      totals[k] += weights[i];
    }
    for (const list<int>& of_class : members) counts.push_back(static_cast<double>(of_class.size()));
    ranks.sum(totals.data(), totals.size());
    ranks.sum(counts.data(), counts.size());
    for (Index k = 0; k < classes.size(); ++k) {
      double factor = balanced ? total / (static_cast<double>(classes.size()) * totals[k]) : 1;
      if (class_weights.contains(classes[k])) factor *= class_weights.at(classes[k]);
      totals[k] *= factor;
      for (const int i : members[k]) weights[i] *= factor;
    }
  }
};

/// `pose(table, negative class, positive class)` gives a pair's problem.
template <class Pose>
formulation one_against_one(svm_type type, class_table table, const Pose& pose) {
  formulation form{.type = type, .classes = table.classes};
  list<class_pair> pairs = class_pairs(table.classes.size());
  for (const auto [i, j] : pairs) form.sizes.push_back(static_cast<Index>(table.counts[i] + table.counts[j]));
  form.pose = [table = std::move(table), pairs = std::move(pairs), pose](Index k) {
    return pose(table, pairs[k].negative, pairs[k].positive);
  };
  return form;
}

/// C-SVC: b is in [0, C] or [-C, 0] by class, is pulled toward that sign, and sums to 0.
inline formulation formulate(const svc_options& options, const list<double>& labels, const cluster& ranks) {
  const double c = require_positive("c", options.c);
  const auto pose = [c, tolerance = options.tolerance](const class_table& table, Index negative,
                                                       Index positive) {
    problem task{.tolerance = tolerance};
    add_variables(task, table.members[positive], table.weights, c, 1);
    add_variables(task, table.members[negative], table.weights, -c, -1);
    return task;
  };
  formulation form = one_against_one(svm_type::svc, {labels, options, ranks}, pose);
  form.c = c;
  form.solve = solve_plainly;
  return form;
}

[[noreturn]] inline void fail_for_margin() {
  fail<convergence_error>(
      {"this nu leaves almost no margin between the classes, because they overlap more than it allows; raise "
       "nu or gamma"});
}

/// The nu-SVC's margin comes out of the solution, and the gap counts after dividing by it.
inline output solve_for_margin(problem& task, solver_ref solve) {
  const double tolerance = task.tolerance;
  Index iterations = 0;
  Index evaluations = 0;
  for (;;) {
    output result;
    try {
      result.solved = solve(task);
    } catch (const convergence_error&) {
      if (task.tolerance == tolerance) throw;
      fail_for_margin();
    }
    solution& found = result.solved;
    iterations = found.iterations += iterations;
    evaluations = found.evaluations += evaluations;
    const double margin = (found.multiplier[1] - found.multiplier[0]) / 2;
    const bool stopped = found.gap > task.tolerance;
    if (stopped || (margin > 0 && found.gap <= tolerance * margin)) {
      result.margin = margin > 0 ? margin : 1;
      result.bias = (found.multiplier[0] + found.multiplier[1]) / 2 / result.margin;
      return result;
    }
    if (margin + found.gap < 1e-8) fail_for_margin();
    task.tolerance = std::max(0.9 * tolerance * margin, std::min(task.tolerance, found.gap) / 100) + 1e-300;
    task.start.value = std::move(found.value);
    task.known = std::move(found.known);
  }
}

/// nu-SVC: b is in [0, 1] or [-1, 0] by class, and each class's sum is nu / 2 of the pair's weight.
inline formulation formulate(const nu_svc_options& options, const list<double>& labels,
                             const cluster& ranks) {
  const double nu = require_nu(options.nu);
  class_table checked(labels, options, ranks);
  const auto [least, most] = std::minmax_element(checked.totals.begin(), checked.totals.end());
  if (const double limit = 2 * *least / (*least + *most); nu > limit * (1 + 1e-12)) {
    fail({"nu is ", nu, ", but can be at most ", limit, " here, because class ",
          checked.classes[least - checked.totals.begin()], " is so small"});
  }
  const auto pose = [nu, tolerance = options.tolerance](const class_table& table, Index negative,
                                                        Index positive) {
    problem task{.tolerance = tolerance};
    add_variables(task, table.members[positive], table.weights, 1, 0);
    add_variables(task, table.members[negative], table.weights, -1, 0);
    task.start.split = table.members[positive].size();
    const double sum = nu * (table.totals[positive] + table.totals[negative]) / 2;
    start_at_share(task, 0, sum / table.totals[positive]);
    start_at_share(task, 1, sum / table.totals[negative]);
    return task;
  };
  formulation form = one_against_one(svm_type::nu_svc, std::move(checked), pose);
  form.solve = solve_for_margin;
  return form;
}

}  // namespace detail

/// A C-support vector classifier (Cortes and Vapnik, 1995) for two or more classes.
/// `y` holds an integer, or a floating-point whole number, for each row of x.
template <sample_matrix X, kernel<X> K, class Y>
fit_result<typename X::Scalar, typename Y::Scalar> train_svc(const K& kernel, const X& x,
                                                             const Eigen::DenseBase<Y>& y,
                                                             const svc_options& options = {}) {
  return detail::train<typename Y::Scalar>(kernel, x, detail::to_labels(y, x.rows()), options);
}

/// A nu-support vector classifier (Schoelkopf et al., 2000): at least nu of a pair's rows are support
/// vectors, and at most nu are inside the margin.
template <sample_matrix X, kernel<X> K, class Y>
fit_result<typename X::Scalar, typename Y::Scalar> train_nu_svc(const K& kernel, const X& x,
                                                                const Eigen::DenseBase<Y>& y,
                                                                const nu_svc_options& options = {}) {
  return detail::train<typename Y::Scalar>(kernel, x, detail::to_labels(y, x.rows()), options);
}

}  // namespace rbfsvm
