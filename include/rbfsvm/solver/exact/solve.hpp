#pragma once

// The exact solver works in float and answers for double. After each descent the gradient is corrected in
// double, and the next descent starts from that. Its error is relative to its own small move, so the gap
// keeps shrinking. Where it does not, the descent itself runs in double.

#include "../../matrix/precision.hpp"
#include "corrector.hpp"
#include "decomposition.hpp"

namespace rbfsvm::detail {

class exact_solver {
 public:
  exact_solver(const problem& task, const training_matrix& matrix, double cache_bytes, monitor& progress)
      : task_(task),
        in_float_(matrix.in_float_for(task.rows.size())),
        in_double_(*matrix.in_double),
        cache_bytes_(cache_bytes),
        progress_(progress),
        corrector_(task, in_double_,
                   std::max(in_float_ != nullptr ? in_float_->rounding() : 0, in_double_.rounding())),
        v_(corrector_.start()) {}

  solution solve() && {
    bool done = false;
    if (!unless_interrupted(
            [&] { done = (in_float_ != nullptr && refine(*in_float_)) || refine(in_double_); }))
      return corrector_.estimate(v_);
    solution result = conclude(v_, task_.start.gradient);
    result.gap += corrector_.uncertainty();
    if (!done) fail_to_converge(result.gap, task_.tolerance, "the rest is lost in the rounding of double");
    result.iterations = iterations_;
    result.evaluations = evaluations_ + corrector_.evaluations();
    result.known = corrector_.product(std::move(v_));
    return result;
  }

 private:
  /// A descent goes a little past the tolerance, so that the correction usually leaves nothing to do.
  static constexpr double overshoot = 0.9;
  /// A precision is given up after this many descents that did not halve the gap.
  static constexpr int max_setbacks = 3;

  /// Descends and corrects in turn while that narrows the gap. True if nothing is left to do.
  template <class T>
  bool refine(const kernel_matrix<T>& matrix) {
    decomposition<T> descent(matrix, task_, cache_bytes_, progress_);
    descent.apply_move(v_, corrector_.anchor());
    bool done = false;
    double gap = HUGE_VAL;
    for (int setbacks = 0; !done && setbacks < max_setbacks;) {
      const double room = task_.tolerance - corrector_.uncertainty();
      if (room <= 0) break;
      descent.descend(v_, overshoot * room, corrector_.anchor());
      corrector_.correct(v_, in_float_ != nullptr);
      const double earlier = std::exchange(gap, measure(v_).gap() + corrector_.uncertainty());
      done = progress_.stopped() || gap <= task_.tolerance;
      setbacks += static_cast<int>(gap > earlier / 2);
    }
    iterations_ += descent.iterations();
    evaluations_ += descent.evaluations();
    return done;
  }

  const problem& task_;
  const kernel_matrix<float>* in_float_;
  const kernel_matrix<double>& in_double_;
  double cache_bytes_;
  monitor& progress_;
  corrector corrector_;
  variables v_;
  tally iterations_ = 0;
  tally evaluations_ = 0;
};

/// Rows that repeat stand for their first copy, and so share its entries. For a narrow kernel, the variables
/// are first sorted by position, so that distant ones can be skipped.
inline solution solve_exactly(const problem& task, const training_matrix& matrix, double cache_bytes,
                              monitor& progress) {
  const bool local = matrix.in_float && matrix.in_float->is_local(task.rows.size());
  const list<int> rows = matrix.first_copies.empty() ? task.rows : gather(matrix.first_copies, task.rows);
  if (!local && rows == task.rows) return exact_solver(task, matrix, cache_bytes, progress).solve();
  list<int> order = indices(rows.size());
  for (int group = 0; local && group < max_groups; ++group)
    matrix.in_float->sort_by_position(rows, order.data() + task.start.begin(group),
                                      order.data() + task.start.end(group));
  const problem sorted{task.start.subset(order), gather(rows, order), task.tolerance,
                       task.known.subset(order)};
  solution result = exact_solver(sorted, matrix, cache_bytes, progress).solve();
  const list<int> places = places_in(order);
  result.value = gather(result.value, places);
  result.known = result.known.subset(places);
  return result;
}

}  // namespace rbfsvm::detail
