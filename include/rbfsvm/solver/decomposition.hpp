#pragma once

#include "monitor.hpp"
#include "row_cache.hpp"
#include "selection.hpp"
#include "smo.hpp"

// The exact solver: block decomposition with shrinking.
//
// A round solves a working set on its own Gram matrix, and updates the pulls from the variables that moved.
// When most variables are settled, the rest become a smaller problem, solved in the same way. All this runs in
// float while float is accurate enough; then the variables that matter are checked, and finished, in double.

namespace rbfsvm::detail {

inline double knob(const char* name, double value) { const char* e = std::getenv(name); return e ? std::atof(e) : value; }

template <class T>
class decomposition {
  using columns = typename row_cache<T>::columns;

 public:
  decomposition(const kernel_matrix<T>& matrix, slice<int> rows, double tolerance, const resources& means)
      : kernel_(matrix, rows, means.memory_bytes, means.threads),
        watch_(means.watch),
        tolerance_(tolerance),
        limit_(50'000'000 + 20'000 * rows.size()) {}

  [[nodiscard]] Index iterations() const { return iterations_; }
  [[nodiscard]] Index evaluations() const { return kernel_.evaluations(); }

  /// Brings the pulls up to date with a move of the values from `before`.
  void apply_move(variables& v, const list<double>& before) { apply_move(v, kernel_.all(), indices(v.size()), before); }

  /// Narrows the gap to `target`. It stops short if the caller asks, or if T is too coarse to go on.
  void solve(variables& v, double target) { descend(v, kernel_.all(), target); }

 private:
  /// False if it stopped short.
  bool descend(variables& v, columns& own, double target) {
    static const double theta = knob("THETA", 0.5), ratio = knob("RATIO", 0.5), rho = knob("RHO", 0.03), Q = knob("Q", 256);
    const Index size = Index(Q);
    list<int> working;
    for (extremes e = measure(v); e.gap() > target; e = measure(v)) {
      if (!watch_.proceed(e.gap(), tolerance_) || e.gap() < noise(v)) return false;
      if (iterations_ > limit_) fail_to_converge(e.gap(), tolerance_, "it has taken too many steps");
      if (v.size() > size) {
        const list<int> active = unsettled(v, e, {e.gap() * theta, e.gap() * theta});
        if (double(active.size()) <= double(v.size()) * ratio) {
          if (!solve_shrunk(v, own, active, std::max(target, e.gap() * rho))) return false;
          continue;
        }
      }
      working = next_working_set(v, e, working, size);
      static const double inner = knob("INNER", 0.1);
      if (!solve_block(v, own, working, std::max(0.99 * target, e.gap() * (working.size() < v.size() ? inner : 1e-3)))) return false;
    }
    return true;
  }

  bool solve_shrunk(variables& v, columns& own, const list<int>& active, double target) {
    variables part = v.subset(active);
    const list<double> before = part.value;
    columns part_columns{gather(own.chosen, active)};
    const bool reached = descend(part, part_columns, target);
    for (Index k = 0; k < active.size(); ++k) v.value[active[k]] = part.value[k];
    apply_move(v, own, active, before);
    for (Index k = 0; k < active.size(); ++k) v.pull[active[k]] = part.pull[k];
    return reached;
  }

  bool solve_block(variables& v, columns& own, const list<int>& working, double target) {
    const Index stride = round_up(working.size(), panel_width) + 16;  // not a power of two, for the cache's sake
    if (working.size() * stride > gram_size_) gram_ = buffer<T>(gram_size_ = working.size() * stride);
    kernel_.gram(gather(own.chosen, working), {gram_.data(), stride});
    variables block = v.subset(working);
    const list<double> before = block.value;
    iterations_ += smo<T>(block, {gram_.data(), stride}).run(target, 100'000);
    for (Index k = 0; k < working.size(); ++k) v.value[working[k]] = block.value[k];
    apply_move(v, own, working, before);
    return block.value != before;
  }

  /// `before[k]` was the value of variable `moved[k]`.
  void apply_move(variables& v, columns& own, const list<int>& moved, const list<double>& before) {
    list<int> rows;
    list<double> falls;
    for (Index k = 0; k < moved.size(); ++k) {
      if (before[k] == v.value[moved[k]]) continue;
      rows.push_back(own.chosen[moved[k]]);
      falls.push_back(before[k] - v.value[moved[k]]);
    }
    kernel_.add(own, rows, falls, v.pull.data());
  }

  /// About how far rounding has moved the pulls. The estimate for an entry is generous, hence the factor.
  [[nodiscard]] double noise(const variables& v) const {
    return kernel_.matrix().rounding() * std::sqrt(inner_product(v.value.data(), v.value.data(), v.size())) / 16;
  }

  row_cache<T> kernel_;
  monitor& watch_;
  double tolerance_;
  Index limit_;
  Index iterations_ = 0;
  buffer<T> gram_;
  Index gram_size_ = 0;
};

/// One kernel matrix in both precisions. A kernel with no fast path has no `coarse` one.
struct kernel_pair {
  std::unique_ptr<kernel_matrix<float>> coarse;
  std::unique_ptr<kernel_matrix<double>> fine;
};

/// Subtracts K * value from the pulls, in one product that keeps no rows.
inline void accumulate_support(const kernel_matrix<double>& matrix, const list<int>& rows, variables& v, int threads, Index& evaluations) {
  list<int> support;
  list<double> weights;
  for (Index i = 0; i < v.size(); ++i) {
    if (v.value[i] == 0) continue;
    support.push_back(rows[i]);
    weights.push_back(-v.value[i]);
  }
  accumulate(*matrix.columns(rows, threads), support, weights, v.pull.data(), threads);
  evaluations += support.size() * rows.size();
}

/// Solves roughly in T, then makes the answer certain in double.
template <class T>
solution solve_and_certify(const problem& task, const kernel_matrix<T>& matrix, const kernel_matrix<double>& fine, const resources& means) {
  variables v = task.start;
  decomposition<T> rough(matrix, task.rows, task.tolerance, {means.watch, means.memory_bytes * 0.75, means.threads});
  rough.apply_move(v, list<double>(v.size()));
  // A little past the tolerance, so that the check in double usually finds nothing to do.
  const double target = task.tolerance * (sizeof(T) == 4 ? 0.9 : 1);
  rough.solve(v, target);
  Index iterations = 0;
  Index evaluations = 0;
  // How far a pull from `rough` may be from the truth.
  const auto doubt = [&] { return matrix.rounding() * dense_row<double>(v.value.data(), v.size()).lpNorm<1>(); };
  bool certain = sizeof(T) == 8 && doubt() < task.tolerance / 1000 && measure(v).gap() <= task.tolerance;
  for (int attempt = 1; !certain && means.watch.status() == training_status::converged; ++attempt) {
    // The support vectors, for the objective's sake, and whatever might violate.
    const extremes e = measure(v);
    const double slack = attempt < 4 ? 3 * doubt() + attempt * e.gap() : HUGE_VAL;
    list<int> near = unsettled(v, e, {slack, slack});
    list<char> is_near(v.size());
    for (const int i : near) is_near[i] = 1;
    near = indices(v.size());
    std::erase_if(near, [&](int i) { return is_near[i] == 0 && v.value[i] == 0; });

    variables part = v.subset(near);
    part.pull = gather(task.start.pull, near);
    const list<int> rows = gather(task.rows, near);
    accumulate_support(fine, rows, part, means.threads, evaluations);
    decomposition<double> exact(fine, rows, task.tolerance, {means.watch, means.memory_bytes * 0.25, means.threads});
    if (measure(part).gap() > task.tolerance) exact.solve(part, task.tolerance);
    iterations += exact.iterations();
    evaluations += exact.evaluations();

    const list<double> before = v.value;
    for (Index k = 0; k < near.size(); ++k) v.value[near[k]] = part.value[k];
    if (near.size() < v.size()) rough.apply_move(v, before);
    for (Index k = 0; k < near.size(); ++k) v.pull[near[k]] = part.pull[k];

    const extremes inner = measure(part);
    if (means.watch.status() != training_status::converged) break;
    if (inner.gap() > task.tolerance || fine.rounding() * dense_row<double>(v.value.data(), v.size()).norm() > 16 * task.tolerance) {
      fail_to_converge(std::max(inner.gap(), fine.rounding() * dense_row<double>(v.value.data(), v.size()).norm()), task.tolerance, "the rest is lost in the rounding of double");
    }
    const double reach = doubt() + inner.gap();
    const list<int> suspects = unsettled(v, inner, {reach, reach});
    certain = std::includes(near.begin(), near.end(), suspects.begin(), suspects.end());
  }
  solution result = conclude(task, v);
  result.iterations = iterations + rough.iterations();
  result.evaluations = evaluations + rough.evaluations();
  return result;
}

inline solution solve_exactly(const problem& task, const kernel_pair& kernel, const resources& means) {
  if (kernel.coarse) return solve_and_certify(task, *kernel.coarse, *kernel.fine, means);
  return solve_and_certify(task, *kernel.fine, *kernel.fine, means);
}

}  // namespace rbfsvm::detail
