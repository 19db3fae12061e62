#pragma once

// The left factor of a product as its non-zeros. A narrow kernel makes features, and their products, mostly
// zeros.

#include "../base/threads.hpp"
#include "tile.hpp"

namespace rbfsvm::detail {

template <class T>
class sparse_rows {
 public:
  sparse_rows() = default;

  /// It stays `empty()` unless that makes `sparse_tile` faster than a dense one that is `depth` deep.
  sparse_rows(strided<const T> a, Index rows, Index cols, Index depth) {
    constexpr tally dense_for_sparse = 4;  // multiply-adds in the same time
    const list<int> some = spread_over(rows, 16);
    tally found = 0;
    for (const int i : some) found += cols - std::count(a[i], a[i] + cols, T{0});
    if (dense_for_sparse * found >= tally{some.size()} * depth) return;
    entries_.resize(rows);
    parallel_blocks(rows, 16, 16 * times(rows, cols), [&](Index first, Index count) {
      for (Index i = first; i < first + count; ++i) {
        const list<int> keys = where(cols, [&](int j) { return a[i][j] != 0; });
        entries_[i].resize(keys.size());
        for (Index k = 0; k < keys.size(); ++k) entries_[i][k] = {keys[k], a[i][keys[k]]};
      }
    });
  }

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  /// out[r][j] = sum over k of a[top + r][k] * lines[k][j], for up to `tile_height` rows.
  void multiply(Index top, Index count, strided<const T> lines, strided<T> out) const {
    slice<entry<T>> rows[tile_height];
    for (Index r = 0; r < count; ++r) rows[r] = entries_[top + r];
    sparse_tile<T>({rows, count}, lines, out);
  }

 private:
  list<list<entry<T>>> entries_;
};

}  // namespace rbfsvm::detail
