#pragma once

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

/// Pulls in double for some variables, as of the values at the last correction.
class corrector {
 public:
  corrector(const problem& task, const kernel_matrix<double>& matrix, int threads)
      : task_(task),
        matrix_(matrix),
        threads_(threads),
        zeros_(task.rows.size()),
        values_(zeros_),
        pulls_(task.start.pull),
        known_(task.rows.size()) {}

  [[nodiscard]] const list<double>& values() const { return values_; }
  [[nodiscard]] Index evaluations() const { return evaluations_; }

  /// Makes exact the pull of each variable that could violate, given that no pull is off by more than
  /// `doubt`. Support vectors are included for the objective's sake.
  void correct(variables& v, double doubt) {
    subtract(v, values_, followed_);
    values_ = v.value;
    list<int> fresh;
    for (int i = 0; i < v.size(); ++i) {
      if (v.value[i] != 0 && std::exchange(known_[i], 1) == 0) fresh.push_back(i);
    }
    for (bool first = true; first || !fresh.empty(); first = false) {
      subtract(v, zeros_, fresh);
      followed_.insert(followed_.end(), fresh.begin(), fresh.end());
      fresh.clear();
      for (const int i : unsettled(v, measure(v), doubt)) {
        if (std::exchange(known_[i], 1) == 0) fresh.push_back(i);
      }
    }
    std::sort(followed_.begin(), followed_.end());
  }

 private:
  /// Takes K (value - before) from the pulls of `chosen`, and copies them into v.
  void subtract(variables& v, const list<double>& before, const list<int>& chosen) {
    if (chosen.empty()) return;
    list<int> moved;
    list<double> falls;
    for (Index i = 0; i < v.size(); ++i) {
      if (v.value[i] == before[i]) continue;
      moved.push_back(task_.rows[i]);
      falls.push_back(before[i] - v.value[i]);
    }
    list<double> sums = gather(pulls_, chosen);
    accumulate(*matrix_.columns(gather(task_.rows, chosen), threads_), moved, falls, sums.data(), threads_);
    for (Index k = 0; k < chosen.size(); ++k) v.pull[chosen[k]] = pulls_[chosen[k]] = sums[k];
    evaluations_ += moved.size() * chosen.size();
  }

  const problem& task_;
  const kernel_matrix<double>& matrix_;
  int threads_;
  list<double> zeros_;
  list<double> values_;
  list<double> pulls_;
  list<int> known_;
  list<int> followed_;
  Index evaluations_ = 0;
};

inline solution solve_in_order(const problem& task, const kernel_pair& kernel, const resources& means) {
  variables v = task.start;
  corrector exact(task, *kernel.fine, means.threads);
  Index iterations = 0;
  Index evaluations = 0;
  double rounding = 0;
  // Descends in the precision of `matrix` while that narrows the gap. True if nothing is left to do.
  const auto refine = [&]<class T>(const kernel_matrix<T>& matrix) {
    decomposition<T> solver(matrix, task.rows, task.tolerance, means);
    if (rounding == 0) solver.apply_move(v, exact.values());
    rounding = std::max(rounding, matrix.rounding());
    bool done = false;
    double gap = HUGE_VAL;
    for (int setbacks = 0; !done && setbacks < 3;) {
      // A little past the tolerance, so that the correction usually leaves nothing to do.
      solver.solve(v, 0.9 * task.tolerance, exact.values());
      done = means.watch.status() != training_status::converged;
      const double doubt = rounding * std::accumulate(v.value.begin(), v.value.end(), 0.0,
                                                      [](double sum, double b) { return sum + std::abs(b); });
      if (!done && (kernel.coarse || doubt > 1e-4 * task.tolerance)) exact.correct(v, doubt);
      const double earlier = std::exchange(gap, measure(v).gap());
      done = done || gap <= task.tolerance;
      setbacks += static_cast<int>(gap > earlier / 2);
    }
    iterations += solver.iterations();
    evaluations += solver.evaluations();
    return done;
  };
  const bool done = (kernel.coarse && refine(*kernel.coarse)) || refine(*kernel.fine);
  solution result = conclude(task, v);
  const double floor =
      kernel.fine->rounding() * std::sqrt(inner_product(v.value.data(), v.value.data(), v.size())) / 16;
  if (!done || (floor > task.tolerance && means.watch.status() == training_status::converged)) {
    fail_to_converge(std::max(result.gap, floor), task.tolerance,
                     "the rest is lost in the rounding of double");
  }
  result.iterations = iterations;
  result.evaluations = evaluations + exact.evaluations();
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
  solution result =
      solve_in_order({task.start.subset(order), gather(task.rows, order), task.tolerance}, kernel, means);
  const list<double> sorted = result.value;
  for (Index k = 0; k < order.size(); ++k) result.value[order[k]] = sorted[k];
  return result;
}

}  // namespace rbfsvm::detail
