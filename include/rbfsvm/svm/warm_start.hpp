#pragma once

// Starts a problem from the answer of an earlier fit.

#include "output.hpp"

namespace rbfsvm::detail {

inline void check_warm_start(const dual_solution& earlier, const formulation& form, Index rows) {
  if (earlier.outputs.empty()) return;
  if (earlier.type == form.type && earlier.rows == rows && earlier.outputs.size() == form.sizes.size())
    return;
  fail(
      {"warm_start comes from a fit of another type, or on other rows or classes; use one on the same data"});
}

/// Moves the start of `task` to a feasible point near an earlier answer, whose bounds were `growth` times
/// smaller. Returns the multiple of that answer which it is near.
inline double start_near(problem& task, const output& earlier, double growth, const cluster& ranks) {
  variables& v = task.start;
  // The best multiple of the earlier values, as far as the bounds have grown. If that is a good part of the
  // way, all of the way is better: most values at a bound stay there, and need not move again.
  const double best = earlier.solved.linear / earlier.solved.quadratic;
  const double factor = growth <= 1 || std::pow(best, 5) >= growth ? growth : best > 1 ? best : 1;
  const list<double>& values = earlier.solved.value;
  Index next = 0;
  const list<double> cold = v.value;
  for (int group = 0; group < max_groups; ++group) {
    double changes[2] = {};  // the falls and the rises from the cold start
    for (Index i = v.begin(group); i < v.end(group); ++i) {
      // Both are in the order of `add_variables`.
      const std::pair own(!(v.upper[i] > 0), task.rows[i]);
      const auto other = [&] { return std::pair(values[next] < 0, earlier.rows[next]); };
      while (next < values.size() && other() < own) ++next;
      const double wanted = next < values.size() && other() == own ? factor * values[next] : 0;
      const double bound = v.lower[i] + v.upper[i];
      v.value[i] = std::abs(wanted) < std::abs(bound) * (1 - 1e-15) ? wanted : bound;
      changes[v.value[i] > cold[i] ? 1 : 0] += std::abs(v.value[i] - cold[i]);
    }
    // The larger of the two is cut back until they cancel, which restores the group's sum.
    ranks.sum(changes, 2);
    const bool too_high = changes[1] > changes[0];
    const double kept = too_high ? changes[0] / changes[1] : changes[1] / changes[0];
    for (Index i = v.begin(group); i < v.end(group) && kept < 1 - 1e-13; ++i) {
      if ((v.value[i] > cold[i]) == too_high) v.value[i] = cold[i] + kept * (v.value[i] - cold[i]);
    }
  }
  return factor;
}

/// Gives `task` that multiple of the earlier answer's product, if its start is nearer to that than to 0.
inline void hand_on_product(problem& task, const output& earlier, double factor) {
  if (earlier.known_rows != task.rows) return;
  known_product known = earlier.solved.known;
  known.error *= factor;
  Index saved_rows = 0;
  for (Index i = 0; i < task.rows.size(); ++i) {
    const double start = task.start.value[i];
    known.product[i] *= factor;
    known.value[i] *= factor;
    if (std::abs(known.value[i] - start) <= 1e-15 * std::abs(start)) known.value[i] = start;
    saved_rows += static_cast<Index>(start != 0) - static_cast<Index>(known.value[i] != start);
  }
  if (saved_rows > 0) task.known = std::move(known);
}

/// In a chain of warm starts, a fit keeps its products for the next, and uses those of the last if its kernel
/// matrix is the same.
struct chain_link {
  decltype(dual_solution::source) source = {};
  bool keeps_products = false;
  bool same_matrix = false;

  template <class Scalar>
  static chain_link of(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x,
                       const formulation& form, const common_options& options) {
    constexpr double bytes_for_variable = 24;
    constexpr double share_of_budget = 0.125;
    const double variables = std::accumulate(form.sizes.begin(), form.sizes.end(), 0.0);
    if (!options.warm_start || !kernel->equals(*kernel) ||
        variables * bytes_for_variable > share_of_budget * options.memory_bytes())
      return {};
    const auto& earlier = std::get<matrix_source<Scalar>>(options.warm_start->source);
    chain_link link{
        .keeps_products = true,
        .same_matrix = earlier.kernel && earlier.kernel->equals(*kernel) && identical(earlier.x, x)};
    std::get<matrix_source<Scalar>>(link.source) =
        link.same_matrix ? earlier : matrix_source<Scalar>{kernel, x.owned()};
    return link;
  }
};

}  // namespace rbfsvm::detail
