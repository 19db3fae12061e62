#pragma once

// The left factor of a product, as it is or as its non-zeros. A narrow kernel makes features, and their
// products, mostly zeros.

#include "../base/threads.hpp"
#include "tile.hpp"

namespace rbfsvm::detail {

template <class T>
class left_factor {
 public:
  /// It views `a`.
  explicit left_factor(strided<const T> a) : a_(a) {}

  /// Lists the non-zeros, if that makes `sparse_tile` faster than a dense one that is `depth` deep.
  void skip_zeros(Index rows, Index cols, Index depth) {
    constexpr tally dense_for_sparse = 4;  // multiply-adds in the same time
    const list<int> some = spread_over(rows, 16);
    tally found = 0;
    for (const int i : some) found += cols - std::count(a_[i], a_[i] + cols, T{0});
    if (dense_for_sparse * found >= tally{some.size()} * depth) return;
    entries_.resize(rows);
    parallel_blocks(rows, 16, 16 * times(rows, cols), [&](Index first, Index count) {
      for (Index i = first; i < first + count; ++i) {
        const list<int> keys = where(cols, [&](int j) { return a_[i][j] != 0; });
        entries_[i].resize(keys.size());
        for (Index k = 0; k < keys.size(); ++k) entries_[i][k] = {keys[k], a_[i][keys[k]]};
      }
    });
  }

  [[nodiscard]] bool is_sparse() const { return !entries_.empty(); }

  /// Up to `tile_height` rows from `top` on, times the panel, whose first line pairs with column `first`. A
  /// sparse factor starts at column 0 and reads a line for each of its non-zeros.
  void multiply(Index top, Index count, Index first, const panel_view<T>& panel, strided<T> out) const {
    if (is_sparse()) {
      slice<entry<T>> rows[tile_height];
      for (Index r = 0; r < count; ++r) rows[r] = entries_[top + r];
      return sparse_tile<T>({rows, count}, panel.lines, out);
    }
    const T* rows[tile_height];
    for (Index r = 0; r < count; ++r) rows[r] = a_[top + r] + first;
    dense_tile<T>({rows, count}, panel, out);
  }

 private:
  strided<const T> a_;
  list<list<entry<T>>> entries_;
};

}  // namespace rbfsvm::detail
