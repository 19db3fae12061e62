#pragma once

#include "../../matrix/row_cache.hpp"
#include "../monitor.hpp"
#include "selection.hpp"
#include "smo.hpp"

// The exact solver: block decomposition with shrinking.
//
// A round solves a working set on its own Gram matrix, and updates the pulls from the variables that moved.
// When most variables are settled, the rest become a smaller problem, solved in the same way.

namespace rbfsvm::detail {

/// A small problem is one working set, and computes only the rows that it touches. Very dear entries are
/// better computed in blocks, on all threads.
template <class T>
bool is_one_block(const kernel_matrix<T>& matrix, Index variables) {
  return variables <= 400 && matrix.cost() < 400;
}

template <class T>
class decomposition {
  /// The kernel matrix of the variables of one level of nesting.
  using columns = typename row_cache<T>::part;

 public:
  decomposition(const kernel_matrix<T>& matrix, slice<int> rows, double tolerance, const resources& means)
      : kernel_(matrix, rows, means),
        watch_(means.watch),
        tolerance_(tolerance),
        limit_(50'000'000 + 20'000 * rows.size()) {
    if (is_one_block(matrix, rows.size())) gram_.defer(matrix, rows);
  }

  [[nodiscard]] Index iterations() const { return iterations_; }
  [[nodiscard]] Index evaluations() const { return kernel_.evaluations() + gram_.evaluations(); }

  /// Brings the pulls up to date with a move of the values from `before`.
  void apply_move(variables& v, const list<double>& before) {
    apply_move(v, kernel_.all(), indices(v.size()), before);
  }

  /// Narrows the gap to `target`. It stops short if the caller asks, or if T is too coarse to go on.
  /// The pulls were exact when the values were `anchor`, and their error has grown with the move since.
  void solve(variables& v, double target, const list<double>& anchor) {
    anchor_ = anchor;
    descend(v, kernel_.all(), target);
  }

 private:
  /// A round costs a kernel entry for each pair in its working set, and one for each variable and each move.
  /// Larger sets make better moves, and repay their cost where the variables are many. Where entries are
  /// dear, the cost is the rows of variables that move and move back, and small sets have fewer of those.
  [[nodiscard]] Index working_set_size(Index variables) const {
    if (gram_.is_deferred()) return variables;
    if (kernel_.matrix().cost() > 250) return variables > 40'000 ? 512 : 128;
    return variables > 12'000 ? max_working_set : variables > 2500 ? 512 : variables > 400 ? 256 : 400;
  }

  /// False if it stopped short.
  bool descend(variables& v, columns& own, double target) {
    const Index size = working_set_size(v.size());
    list<int> working;
    for (extremes e = measure(v); e.gap() > target; e = measure(v)) {
      if (!watch_.proceed(e.gap(), tolerance_) || e.gap() < noise(v, own)) return false;
      if (iterations_ > limit_) fail_to_converge(e.gap(), tolerance_, "it has taken too many steps");
      if (v.size() > size) {
        // A smaller problem is solved only part of the way, in case some variable was left out too early.
        const list<int> active = unsettled(v, e, 0);
        if (2 * active.size() <= v.size()) {
          if (!solve_shrunk(v, own, active, std::max(target, e.gap() / 30))) return false;
          continue;
        }
      }
      working = next_working_set(v, e, working, size);
      const double share = working.size() < v.size() ? 0.25 : 1e-4;
      if (!solve_block(v, own, working, std::max(0.99 * target, share * e.gap()))) return false;
    }
    return true;
  }

  bool solve_shrunk(variables& v, columns& own, const list<int>& active, double target) {
    variables part = v.subset(active);
    const list<double> before = part.value;
    columns part_columns = kernel_.subset(own, active);
    const bool reached = descend(part, part_columns, target);
    for (Index k = 0; k < active.size(); ++k) v.value[active[k]] = part.value[k];
    apply_move(v, own, active, before);
    for (Index k = 0; k < active.size(); ++k) v.pull[active[k]] = part.pull[k];
    return reached;
  }

  bool solve_block(variables& v, columns& own, const list<int>& working, double target) {
    variables block = v.subset(working);
    if (!gram_.is_deferred()) kernel_.gram(own, working, gram_.blank(working.size()));
    const list<double> before = block.value;
    iterations_ += smo<T>(block, gram_, kernel_.matrix().rounding()).run(target, 100'000);
    for (Index k = 0; k < working.size(); ++k) v.value[working[k]] = block.value[k];
    apply_move(v, own, working, before);
    return block.value != before;
  }

  void apply_move(variables& v, columns& own, const list<int>& chosen, const list<double>& before) {
    const moves moved(v, chosen, before);
    if (gram_.is_deferred()) return gram_.add(moved.places, moved.falls, v.pull.data());
    kernel_.add(own, moved.places, moved.falls, v.pull.data());
  }

  /// About how far rounding has moved the pulls. The estimate for an entry is generous, hence the factor.
  [[nodiscard]] double noise(const variables& v, const columns& own) const {
    const Index step = 1 + v.size() / 256;
    double sum = 0;
    for (Index i = 0; i < v.size(); i += step) sum += std::pow(v.value[i] - anchor_[own.chosen[i]], 2);
    return kernel_.matrix().rounding() * std::sqrt(sum * static_cast<double>(step)) / 16;
  }

  row_cache<T> kernel_;
  monitor& watch_;
  double tolerance_;
  Index limit_;
  Index iterations_ = 0;
  block_gram<T> gram_;
  slice<double> anchor_{};
};

}  // namespace rbfsvm::detail
