#pragma once

// The one-class SVM.

#include "train.hpp"

namespace rbfsvm {
namespace detail {

/// The rows on the boundary are put just inside it. Then only those at their bound can be novel, and they
/// weigh at most nu of the whole.
inline output with_boundary_inside(const formulation& form, Index /*k*/, problem& task, solver_ref solve) {
  output out{solve(task)};
  out.bias = out.solved.multiplier[0];
  if (out.solved.gap <= task.tolerance)
    out.bias = std::max(out.bias, out.solved.highest_rising) + form.allowance;
  return out;
}

/// b is in [0, 1] and sums to nu of the total weight.
inline formulation formulate(const one_class_options& options, const training_set& set, double magnitude) {
  const double nu = require_nu(options.nu);
  const double largest_score = nu * set.members[0].weight * power_of_two_near(magnitude);
  // Scores so large that double could not hold them to the tolerance are scaled down, which moves no
  // boundary.
  constexpr double score_limit = 1e8;
  const double bound = largest_score > score_limit ? power_of_two_near(score_limit / largest_score) : 1;
  // The tolerance shrinks with the scores, and with one row's share of them.
  const double row_share = largest_score / (nu * set.members[0].count);
  const double tolerance = options.tolerance * std::min({1.0, largest_score, row_share});
  return {.type = svm_type::one_class,
          .classes = {-1, 1},
          .sizes = {static_cast<Index>(set.members[0].count)},
          .c = bound,
          .allowance =
              std::min(tolerance / 4, score_allowance),  // rounding must not carry a row over the boundary
          .pose =
              [&set, nu, bound, tolerance](Index) {
                problem task{.tolerance = tolerance};
                add_variables(task, set.members[0].rows, set.weights, bound, 0);
                start_at_share(task, 0, nu);
                return task;
              },
          .answer = with_boundary_inside};
}

}  // namespace detail

/// Novelty detection (Schoelkopf et al., 2001): at most nu of the training rows fall outside the normal
/// region.
template <sample_matrix X, kernel<X> K>
fit_result<detail::scalar_of<X, K>, int> train_one_class(const K& kernel, const X& x,
                                                         const one_class_options& options = {}) {
  return detail::train_in_memory<int>(kernel, x, options);
}

}  // namespace rbfsvm
