#pragma once

#include "train.hpp"

namespace rbfsvm {
namespace detail {

/// b is in [0, 1] and sums to nu of the total weight. Only the number of the labels matters.
inline formulation formulate(const one_class_options& options, const list<double>& labels,
                             const cluster& ranks) {
  const double nu = require_nu(options.nu);
  const list<double> weights = row_weights(options.sample_weights, labels.size());
  const auto [rows, total] = weighted_rows(weights, ranks);
  // Scores are at most the sum of b, so the tolerance shrinks with a small one.
  const double scale = std::min(1.0, nu * total);
  problem task{.tolerance = options.tolerance * scale};
  add_variables(task, rows, weights, 1, 0);
  start_at_share(task, 0, nu);
  return {.type = svm_type::one_class,
          .classes = {-1, 1},
          .sizes = {static_cast<Index>(ranks.total(static_cast<double>(rows.size())))},
          .score_scale = scale,
          .pose = [task = std::move(task)](Index) { return task; },
          .solve = solve_plainly};
}

}  // namespace detail

/// Novelty detection (Schoelkopf et al., 2001): about nu of the training rows fall outside the normal region.
template <sample_matrix X, kernel<X> K>
fit_result<typename X::Scalar, int> train_one_class(const K& kernel, const X& x,
                                                    const one_class_options& options = {}) {
  return detail::train<int>(kernel, x, detail::list<double>(x.rows()), options);
}

}  // namespace rbfsvm
