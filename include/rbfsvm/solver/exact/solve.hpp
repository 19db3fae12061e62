#pragma once

#include "corrector.hpp"
#include "decomposition.hpp"

// The exact solver works in float and answers for double. After each descent, the pulls that matter are
// corrected in double, and the next descent starts from those. Its error is relative to its own small move,
// so the gap keeps shrinking. Where it does not, the descent itself runs in double.

namespace rbfsvm::detail {

/// One kernel matrix in both precisions. A kernel with no fast path has no `coarse` one.
struct kernel_pair {
  std::unique_ptr<kernel_matrix<float>> coarse;
  std::unique_ptr<kernel_matrix<double>> fine;
};

/// Whether a problem is solved in float first. A small one would spend more on a second precision than it
/// saves.
inline bool repays_float(const kernel_matrix<double>& matrix, Index variables) {
  return variables > 100 && !is_one_block(variables, matrix.cost());
}

/// The sum of |a - b|, where an empty b is zeros.
inline double total_move(const list<double>& a, const list<double>& b = {}) {
  double sum = 0;
  for (Index i = 0; i < a.size(); ++i) sum += std::abs(a[i] - (b.empty() ? 0 : b[i]));
  return sum;
}

inline solution solve_in_order(const problem& task, const kernel_pair& kernel, const resources& means) {
  const bool in_float = kernel.coarse && repays_float(*kernel.fine, task.rows.size());
  const double rounding = std::max(in_float ? kernel.coarse->rounding() : 0, kernel.fine->rounding());
  // A product that was handed on from fit to fit is computed afresh once its error has grown.
  const known_product nothing;
  const known_product& known =
      task.known.doubt <= 4 * rounding * total_move(task.start.value) ? task.known : nothing;
  const double first_doubt = known.doubt + rounding * total_move(task.start.value, known.value);
  variables v = task.start;
  corrector exact(task, known, v, *kernel.fine);
  Index iterations = 0;
  Index evaluations = 0;
  double doubt = 0;
  bool corrected = false;
  // Descends in the precision of `matrix` while that narrows the gap. True if nothing is left to do.
  const auto refine = [&]<class T>(const kernel_matrix<T>& matrix) {
    decomposition<T> solver(matrix, task.rows, task.tolerance, means);
    solver.apply_move(v, exact.values());
    bool done = false;
    double gap = HUGE_VAL;
    for (int setbacks = 0; !done && setbacks < 3;) {
      // A little past the tolerance, so that the correction usually leaves nothing to do.
      solver.solve(v, 0.9 * task.tolerance, exact.values());
      done = means.watch.status() != training_status::converged;
      doubt = std::max(doubt, first_doubt + rounding * total_move(v.value, task.start.value));
      corrected = !done && (in_float || doubt > 1e-4 * task.tolerance);
      if (corrected) exact.correct(v, doubt);
      const double earlier = std::exchange(gap, measure(v).gap());
      done = done || gap <= task.tolerance;
      setbacks += static_cast<int>(gap > earlier / 2);
    }
    iterations += solver.iterations();
    evaluations += solver.evaluations();
    return done;
  };
  const bool done = (in_float && refine(*kernel.coarse)) || refine(*kernel.fine);
  solution result = conclude(task, v);
  const double floor =
      kernel.fine->rounding() * std::sqrt(inner_product(v.value.data(), v.value.data(), v.size())) / 16;
  if (!done || (floor > task.tolerance && means.watch.status() == training_status::converged)) {
    fail_to_converge(std::max(result.gap, floor), task.tolerance,
                     "the rest is lost in the rounding of double");
  }
  result.iterations = iterations;
  result.evaluations = evaluations + exact.evaluations();
  for (Index i = 0; i < v.size(); ++i) v.pull[i] = task.start.pull[i] - v.pull[i];
  result.known = {std::move(v.value), std::move(v.pull),
                  corrected ? exact.followed() : list<int>(task.rows.size()), doubt};
  return result;
}

/// For a narrow kernel, the variables are first sorted by position, so that tiles can be skipped.
inline solution solve_exactly(const problem& task, const kernel_pair& kernel, const resources& means) {
  if (!kernel.coarse || !kernel.coarse->is_local() || task.rows.size() < 4096)
    return solve_in_order(task, kernel, means);
  list<int> order = indices(task.rows.size());
  for (int group = 0; group < max_groups; ++group) {
    kernel.coarse->sort_by_position(task.rows, order.data() + task.start.begin(group),
                                    order.data() + task.start.end(group));
  }
  solution result = solve_in_order(
      {task.start.subset(order), gather(task.rows, order), task.tolerance, task.known.subset(order)}, kernel,
      means);
  const list<int> places = places_in(order);
  result.value = gather(result.value, places);
  result.known = result.known.subset(places);
  return result;
}

}  // namespace rbfsvm::detail
