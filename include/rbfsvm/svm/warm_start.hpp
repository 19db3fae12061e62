#pragma once

#include "formulation.hpp"

namespace rbfsvm::detail {

/// The non-zero values of each problem of a fit.
struct dual_solution {
  svm_type type;
  Index rows;
  double c;
  list<output> outputs;
};

inline void check_warm_start(const dual_solution& earlier, const formulation& form, Index rows) {
  if (earlier.type == form.type && earlier.rows == rows && earlier.outputs.size() == form.sizes.size())
    return;
  fail(
      {"warm_start comes from a fit of another type, or on other rows or classes; use one on the same data"});
}

/// Moves the start of `task` to a feasible point near an earlier answer, whose bounds were `growth` times
/// smaller.
inline void start_near(problem& task, const output& earlier, double growth, const collective& everyone) {
  variables& v = task.start;
  // The best multiple of the earlier values, as far as the bounds have grown.
  const double best = -earlier.solved.linear / earlier.solved.quadratic;
  const double factor = growth <= 1 || !(best > 1) ? std::min(growth, 1.0) : std::min(growth, best);
  column_numbers places[2];  // of the negative and of the positive values, by row
  list<double> known[2];
  for (Index k = 0; k < earlier.rows.size(); ++k) {
    const int side = earlier.solved.value[k] > 0 ? 1 : 0;
    places[side].add(earlier.rows[k]);
    known[side].push_back(earlier.solved.value[k]);
  }
  const list<double> cold = v.value;
  for (int group = 0; group < max_groups; ++group) {
    double changes[2] = {};  // the falls and the rises from the cold start
    for (Index i = v.begin(group); i < v.end(group); ++i) {
      const int side = v.upper[i] > 0 ? 1 : 0;
      const int place = places[side].find(task.rows[i]);
      v.value[i] =
          place < 0 ? 0 : std::clamp(factor * known[side][place] * (1 + 1e-15), v.lower[i], v.upper[i]);
      changes[v.value[i] > cold[i] ? 1 : 0] += std::abs(v.value[i] - cold[i]);
    }
    // The larger of the two is cut back until they cancel, which restores the group's sum.
    everyone.sum(changes, 2);
    const bool too_high = changes[1] > changes[0];
    const double kept = too_high ? changes[0] / changes[1] : changes[1] / changes[0];
    for (Index i = v.begin(group); i < v.end(group) && kept < 1 - 1e-13; ++i) {
      if ((v.value[i] > cold[i]) == too_high) v.value[i] = cold[i] + kept * (v.value[i] - cold[i]);
    }
  }
}

}  // namespace rbfsvm::detail
