#pragma once

// Regression. In an SVM each row has a positive and a negative variable, and their sum is its coefficient.

#include "train.hpp"

namespace rbfsvm {
namespace detail {

/// The problem with a tube of half-width `epsilon`, the positive variables first. With a `nu`, each sign's
/// variables sum to nu / 2 of their bounds, and the tube lies between the two multipliers.
template <class Options>
formulation tube_regression(svm_type type, const Options& options, const training_set& set, double epsilon,
                            double nu) {
  const double c = require_positive("c", options.c);
  const double spread = require_finite("the spread of y", set.spread) > 0 ? set.spread : 1;
  // The tolerance is in the targets' units, so it shrinks with targets that are small.
  const double tolerance = options.tolerance * std::min(1.0, spread);
  return {.type = type,
          .sizes = {2 * static_cast<Index>(set.members[0].count)},
          .c = c,
          .allowance = score_allowance * spread,
          .pose = [&set, c, epsilon, nu, tolerance](Index) {
            problem task{.tolerance = tolerance};
            add_variables(task, set.members[0].rows, set.weights, c, -epsilon);
            add_variables(task, set.members[0].rows, set.weights, -c, epsilon);
            for (Index i = 0; i < task.rows.size(); ++i) task.start.gradient[i] += set.labels[task.rows[i]];
            if (nu == 0) return task;
            task.start.split /= 2;
            for (const int group : {0, 1}) start_at_share(task, group, nu / 2);
            return task;
          }};
}

inline formulation formulate(const svr_options& options, const training_set& set, double /*magnitude*/) {
  if (require_finite("epsilon", options.epsilon) < 0)
    fail({"epsilon must not be negative, but is ", options.epsilon});
  return tube_regression(svm_type::svr, options, set, options.epsilon, 0);
}

inline formulation formulate(const nu_svr_options& options, const training_set& set, double /*magnitude*/) {
  return tube_regression(svm_type::nu_svr, options, set, 0, require_nu(options.nu));
}

/// A regressor predicts in the type of its targets, or in double if they are integers.
template <class Y>
using target_of = std::conditional_t<std::floating_point<label_of<Y>>, label_of<Y>, double>;

}  // namespace detail

/// Support vector regression: errors up to epsilon are free, and larger ones cost C each.
template <sample_matrix X, kernel<X> K, target_range Y>
fit_result<detail::scalar_of<X, K>, detail::target_of<Y>> train_svr(const K& kernel, const X& x,
                                                                    const Y& targets,
                                                                    const svr_options& options = {}) {
  return detail::train_in_memory<detail::target_of<Y>>(kernel, x, options, targets);
}

/// Support vector regression that chooses epsilon, so that at most nu of the rows lie outside the tube.
template <sample_matrix X, kernel<X> K, target_range Y>
fit_result<detail::scalar_of<X, K>, detail::target_of<Y>> train_nu_svr(const K& kernel, const X& x,
                                                                       const Y& targets,
                                                                       const nu_svr_options& options = {}) {
  return detail::train_in_memory<detail::target_of<Y>>(kernel, x, options, targets);
}

/// Ridge regression: minimises |targets - f - bias|^2 + lambda |f|^2. An Eigen matrix may hold many targets,
/// one a column; `decision_values` then predicts them.
template <sample_matrix X, kernel<X> K, target_range Y>
fit_result<detail::scalar_of<X, K>, detail::target_of<Y>> train_ridge(const K& kernel, const X& x,
                                                                      const Y& targets,
                                                                      const ridge_options& options = {}) {
  return detail::train_in_memory<detail::target_of<Y>>(kernel, x, options, targets);
}

}  // namespace rbfsvm
