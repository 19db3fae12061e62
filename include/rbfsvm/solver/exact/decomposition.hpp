#pragma once

// Decomposition with shrinking (Joachims, 1999). A round solves a working set on its own Gram block, and then
// updates the gradient from the variables that moved. When half the variables are shrunk, the active ones
// become a smaller problem, solved in the same way.

#include "../../matrix/submatrix.hpp"
#include "../monitor.hpp"
#include "selection.hpp"
#include "smo.hpp"

namespace rbfsvm::detail {

template <class T>
class decomposition {
 public:
  decomposition(const kernel_matrix<T>& matrix, const problem& task, double cache_bytes, monitor& progress)
      : whole_(matrix, task.rows, cache_bytes),
        progress_(progress),
        tolerance_(task.tolerance),
        step_limit_(step_limit(task, matrix.rounding())) {}

  [[nodiscard]] tally iterations() const { return iterations_; }
  [[nodiscard]] tally evaluations() const { return whole_.evaluations(); }

  /// Brings the gradient up to date with a move of the values from `before`.
  void apply_move(variables& v, const list<double>& before) {
    apply_move(v, whole_, {v, whole_.variables(), before});
  }

  /// Narrows the gap to `target`. It stops short if the caller asks, or if T is too coarse to go on.
  /// The gradient was right when the values were `anchor`, and its error has grown with the move since.
  void descend(variables& v, double target, const list<double>& anchor) {
    anchor_ = anchor;
    descend(v, whole_, target);
  }

 private:
  /// The share of its gap that a smaller problem leaves, in case some variable was shrunk too early.
  static constexpr double shrunk_share = 1.0 / 30;
  /// The same for a working set, whose neighbours will move; and for one that has none, where float's
  /// gradient is the limit.
  static constexpr double block_share = 0.25;
  static constexpr double lone_block_share = 1e-4;
  /// SMO steps on a small block between two looks at the clock.
  static constexpr Index steps_in_round = 100'000;

  /// Where a single variable at its bound would round away the tolerance, only a fit that stays far from the
  /// bounds can succeed, and that is a quick one.
  static tally step_limit(const problem& task, double rounding) {
    const double bound = std::max(largest_magnitude(task.start.upper), largest_magnitude(task.start.lower));
    const tally limit = 50'000'000 + tally{20'000} * task.rows.size();
    return std::same_as<T, double> && rounding * bound > task.tolerance ? limit / 100 : limit;
  }

  /// False if it stopped short.
  bool descend(variables& v, submatrix<T>& matrix, double target) {
    Index size = working_set_size(v.size(), matrix.cost());
    const tally earlier_moves = moves_;
    list<int> working;
    for (violations found = measure(v); found.gap() > target; found = measure(v)) {
      const double gap = found.gap();
      if (!progress_.proceed(gap, tolerance_) || gap < noise(v, matrix)) return false;
      if (iterations_ > step_limit_) fail_to_converge(gap, tolerance_, "it has taken too many steps");
      if (v.size() > size) {
        if (const list<int> active = active_set(v, found, 0); 2 * active.size() <= v.size()) {
          if (!solve_shrunk(v, matrix, active, std::max(target, shrunk_share * gap))) return false;
          continue;
        }
      }
      // Once the moves have cost twice what the whole matrix would, even if their rows were kept, it becomes
      // one block.
      const double spent = static_cast<double>(moves_ - earlier_moves) * std::min(matrix.cost(), fetch_cost);
      if (std::same_as<T, float> && v.size() <= max_block_size &&
          spent > 2 * static_cast<double>(v.size()) * matrix.cost())
        size = v.size();
      working = next_working_set(v, found, working, size);
      const double share = working.size() < v.size() ? block_share : lone_block_share;
      if (!solve_block(v, matrix, working, found, std::max(0.99 * target, share * gap))) return false;
    }
    return true;
  }

  bool solve_shrunk(variables& v, submatrix<T>& matrix, const list<int>& active, double target) {
    variables part = v.subset(active);
    const list<double> before = part.value;
    submatrix<T> smaller = matrix.subset(active);
    bool reached = false;
    const bool whole = unless_interrupted([&] { reached = descend(part, smaller, target); });
    scatter(part.value, active, v.value);
    if (!whole) throw interrupted();
    apply_move(v, matrix, {v, active, before});
    scatter(part.gradient, active, v.gradient);
    return reached;
  }

  bool solve_block(variables& v, submatrix<T>& matrix, const list<int>& working, const violations& found,
                   double target) {
    variables block = v.subset(working);
    const list<double> before = block.value;
    iterations_ += std::make_unique<smo<T>>(block, matrix.block(working), matrix.rounding())
                       ->run(target, steps_in_round / divide_up(working.size(), max_working_set / 2));
    // A move that is long enough for rounding to outweigh the gap has followed the rounding, and may lead
    // uphill.
    if (typical_rounding * matrix.rounding() * distance(block.value, before) > found.gap()) return false;
    scatter(block.value, working, v.value);
    const moves moved(v, working, before);
    matrix.expect(moved.places, [&](Index i) { return wish_to_move(v, found, i); });
    apply_move(v, matrix, moved);
    return block.value != before;
  }

  void apply_move(variables& v, submatrix<T>& matrix, const moves& moved) {
    moves_ += moved.places.size();
    matrix.add_rows(moved.places, moved.falls, v.gradient.data());
  }

  /// About how far rounding has moved the gradient, from a sample of the variables.
  [[nodiscard]] double noise(const variables& v, const submatrix<T>& matrix) const {
    const Index step = 1 + v.size() / 256;
    double sum = 0;
    for (Index i = 0; i < v.size(); i += step)
      sum += std::pow(v.value[i] - anchor_[matrix.variables()[i]], 2);
    return typical_rounding * matrix.rounding() * std::sqrt(sum * static_cast<double>(step));
  }

  submatrix<T> whole_;
  monitor& progress_;
  double tolerance_;
  tally step_limit_;
  tally iterations_ = 0;
  tally moves_ = 0;
  slice<double> anchor_{};
};

}  // namespace rbfsvm::detail
