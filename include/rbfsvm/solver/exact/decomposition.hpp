#pragma once

#include "../../matrix/submatrix.hpp"
#include "../monitor.hpp"
#include "selection.hpp"
#include "smo.hpp"

// The exact solver: block decomposition with shrinking.
//
// A round solves a working set on its own Gram matrix, and updates the pulls from the variables that moved.
// When most variables are settled, the rest become a smaller problem, solved in the same way.

namespace rbfsvm::detail {

template <class T>
class decomposition {
  using columns = submatrix<T>;

 public:
  decomposition(const kernel_matrix<T>& matrix, slice<int> rows, double tolerance, const resources& means)
      : kernel_(matrix, rows, means.memory_bytes * 0.875),
        watch_(means.watch),
        tolerance_(tolerance),
        limit_(50'000'000 + 20'000 * rows.size()) {}

  [[nodiscard]] Index iterations() const { return iterations_; }
  [[nodiscard]] Index evaluations() const { return kernel_.evaluations(); }

  /// Brings the pulls up to date with a move of the values from `before`.
  void apply_move(variables& v, const list<double>& before) {
    apply_move(v, kernel_, indices(v.size()), before);
  }

  /// Narrows the gap to `target`. It stops short if the caller asks, or if T is too coarse to go on.
  /// The pulls were exact when the values were `anchor`, and their error has grown with the move since.
  void solve(variables& v, double target, const list<double>& anchor) {
    anchor_ = anchor;
    descend(v, kernel_, target);
  }

 private:
  /// A round costs a kernel entry for each pair in its working set, and one for each variable and each move.
  /// Larger sets make better moves, and repay their cost where the variables are many. Where entries are
  /// dear, the cost is the rows of variables that move and move back, and small sets have fewer of those.
  [[nodiscard]] Index working_set_size(Index variables) const {
    if (is_one_block(kernel_.variables().size(), kernel_.cost())) return variables;
    if (kernel_.cost() > 250) return variables > 40'000 ? 512 : 128;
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
    columns part_columns = own.subset(active);
    const bool reached = descend(part, part_columns, target);
    for (Index k = 0; k < active.size(); ++k) v.value[active[k]] = part.value[k];
    apply_move(v, own, active, before);
    for (Index k = 0; k < active.size(); ++k) v.pull[active[k]] = part.pull[k];
    return reached;
  }

  bool solve_block(variables& v, columns& own, const list<int>& working, double target) {
    variables block = v.subset(working);

    const list<double> before = block.value;
    iterations_ += smo<T>(block, own.block(working), own.rounding()).run(target, 100'000);
    for (Index k = 0; k < working.size(); ++k) v.value[working[k]] = block.value[k];
    apply_move(v, own, working, before);
    return block.value != before;
  }

  void apply_move(variables& v, columns& own, const list<int>& chosen, const list<double>& before) {
    const moves moved(v, chosen, before);
    own.add_rows(moved.places, moved.falls, v.pull.data());
  }

  /// About how far rounding has moved the pulls. The estimate for an entry is generous, hence the factor.
  [[nodiscard]] double noise(const variables& v, const columns& own) const {
    const Index step = 1 + v.size() / 256;
    double sum = 0;
    for (Index i = 0; i < v.size(); i += step) sum += std::pow(v.value[i] - anchor_[own.variables()[i]], 2);
    return own.rounding() * std::sqrt(sum * static_cast<double>(step)) / 16;
  }

  submatrix<T> kernel_;
  monitor& watch_;
  double tolerance_;
  Index limit_;
  Index iterations_ = 0;

  slice<double> anchor_{};
};

}  // namespace rbfsvm::detail
