#pragma once

#include "train.hpp"

// Regression: each row has a positive and a negative variable, and their sum is its coefficient.

namespace rbfsvm {
namespace detail {

/// The problem with a tube of half-width `epsilon`, the positive variables first.
template <class Options>
formulation tube_regression(svm_type type, const Options& options, double epsilon,
                            const list<double>& targets, const cluster& ranks) {
  formulation form{.type = type, .c = require_positive("c", options.c)};
  const list<double> weights = row_weights(options.sample_weights, targets.size());
  const auto [rows, total] = weighted_rows(weights, ranks);
  const double mean = ranks.total(inner_product(weights.data(), targets.data(), targets.size())) / total;
  double squares = 0;
  for (const int i : rows) squares += weights[i] * (targets[i] - mean) * (targets[i] - mean);
  const double spread = std::sqrt(ranks.total(squares) / total);
  form.score_scale = require_finite("the spread of y", spread) > 1e-9 * std::abs(mean) ? spread : 1;
  // The tolerance is in the targets' units, so it shrinks with targets that are small.
  problem task{.tolerance = options.tolerance * std::min(1.0, form.score_scale)};
  add_variables(task, rows, weights, form.c, -epsilon);
  add_variables(task, rows, weights, -form.c, epsilon);
  for (Index i = 0; i < task.rows.size(); ++i) task.start.gradient[i] += targets[task.rows[i]];
  form.sizes = {static_cast<Index>(ranks.total(static_cast<double>(task.rows.size())))};
  form.pose = [task = std::move(task)](Index) { return task; };
  return form;
}

/// epsilon-SVR: the coefficients sum to 0.
inline formulation formulate(const svr_options& options, const list<double>& targets, const cluster& ranks) {
  if (require_finite("epsilon", options.epsilon) < 0)
    fail({"epsilon must not be negative, but is ", options.epsilon});
  formulation form = tube_regression(svm_type::svr, options, options.epsilon, targets, ranks);
  form.solve = solve_plainly;
  return form;
}

/// nu-SVR: each sign's variables sum to nu / 2 of their bounds, and the tube lies between the two levels.
inline formulation formulate(const nu_svr_options& options, const list<double>& targets,
                             const cluster& ranks) {
  const double nu = require_nu(options.nu);
  formulation form = tube_regression(svm_type::nu_svr, options, 0, targets, ranks);
  form.pose = [nu, plain = std::move(form.pose)](Index k) {
    problem task = plain(k);
    task.start.split /= 2;
    start_at_share(task, 0, nu / 2);
    start_at_share(task, 1, nu / 2);
    return task;
  };
  form.solve = [](problem& task, solver_ref solve) {
    output result{solve(task)};
    result.bias = (result.solved.multiplier[0] + result.solved.multiplier[1]) / 2;
    return result;
  };
  return form;
}

/// A regressor predicts in the type of its targets, or in double if they are integers.
template <class Y>
using target_of = std::conditional_t<std::floating_point<typename Y::Scalar>, typename Y::Scalar, double>;

}  // namespace detail

/// Support vector regression: errors up to epsilon are free, and larger ones cost C each.
template <sample_matrix X, kernel<X> K, class Y>
fit_result<typename X::Scalar, detail::target_of<Y>> train_svr(const K& kernel, const X& x,
                                                               const Eigen::DenseBase<Y>& targets,
                                                               const svr_options& options = {}) {
  return detail::train<detail::target_of<Y>>(kernel, x, detail::to_labels(targets, x.rows()), options);
}

/// Support vector regression that chooses epsilon, so that at most nu of the rows lie outside the tube.
template <sample_matrix X, kernel<X> K, class Y>
fit_result<typename X::Scalar, detail::target_of<Y>> train_nu_svr(const K& kernel, const X& x,
                                                                  const Eigen::DenseBase<Y>& targets,
                                                                  const nu_svr_options& options = {}) {
  return detail::train<detail::target_of<Y>>(kernel, x, detail::to_labels(targets, x.rows()), options);
}

}  // namespace rbfsvm
