#pragma once

// Ridge regression, for each target y:
//
//   minimise the sum of weight * (y - f(x) - bias)^2, plus lambda |f|^2.

#include "../../tiles/linear_algebra.hpp"
#include "../cluster.hpp"
#include "../monitor.hpp"

namespace rbfsvm::detail {

struct ridge_problem {
  list<int> rows = {};
  list<double> weights = {};
  /// A row for each target, in units of its spread, and about its mean if there is a bias.
  padded_matrix<double> targets = {};
  double lambda = 0;
  bool bias = true;
  double tolerance = 0;

  /// Leaves the rows at these places, in this order.
  void keep(const list<int>& places) {
    padded_matrix<double> kept(targets.rows(), places.size());
    for (Index t = 0; t < kept.rows(); ++t)
      std::copy_n(gather(targets[t], places).data(), places.size(), kept[t]);
    targets = std::move(kept);
    rows = gather(rows, places);
    weights = gather(weights, places);
  }
};

struct ridge_solution {
  /// For each target, a coefficient for each row or a weight for each feature.
  padded_matrix<double> values;
  list<double> biases;
  double lambda = 0;
  double residual = HUGE_VAL;
  tally iterations = 0;
  tally evaluations = 0;
};

[[noreturn]] inline void fail_to_solve(double residual, double tolerance, std::string_view because) {
  fail<convergence_error>(
      {"training stopped at a residual of ", residual, ", for a tolerance of ", tolerance, ": ", because});
}

}  // namespace rbfsvm::detail
