#pragma once

// The tile loop. A panel holds 64 points side by side, one coordinate after another. A tile is the dot
// products of some rows with a panel. It stays in the first-level cache while it is turned into kernel
// values and summed.

#include <array>

#include "../base/memory.hpp"
#include "../base/vectors.hpp"

namespace rbfsvm::detail {

inline constexpr Index panel_width = 64;
/// The most rows in a tile, and the most values: 24 KiB of floats, half of a first-level cache.
inline constexpr Index tile_height = 48;
inline constexpr Index tile_size = 2 * tile_height * panel_width;

/// 0, 1, ..., count - 1, for a count of at most a panel's width.
inline slice<int> tile_lines(Index count) {
  static constexpr auto all = [] {
    std::array<int, panel_width> result{};
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = static_cast<int>(i);
    return result;
  }();
  return {all.data(), count};
}

template <class T>
struct entry {
  int key;
  T value;
};

/// `Rows` by `Vectors` sums that live in registers.
template <class T, int Bytes, int Rows, int Vectors>
class accumulators {
  using V = typename simd<T, Bytes>::vector;
  static constexpr Index lanes = simd<T, Bytes>::lanes;

 public:
  static constexpr Index width = Vectors * lanes;

  RBFSVM_INLINE accumulators() {
#pragma GCC unroll 32
    for (int i = 0; i < Rows * Vectors; ++i) sums_[i] = V{};
  }

  /// sums[r][j] += factor(r) * line[j]
  template <class Factor>
  RBFSVM_INLINE void add(const T* line, const Factor& factor) {
    V parts[Vectors];
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) load(parts[v], line + v * lanes);
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      const T scale = factor(r);
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) sums_[r * Vectors + v] += scale * parts[v];
    }
  }

  RBFSVM_INLINE void add(const accumulators& other) {
#pragma GCC unroll 32
    for (int i = 0; i < Rows * Vectors; ++i) sums_[i] += other.sums_[i];
  }

  RBFSVM_INLINE void write(strided<T> out) const {
#pragma GCC unroll 32
    for (int i = 0; i < Rows * Vectors; ++i) store(out[i / Vectors] + i % Vectors * lanes, sums_[i]);
  }

 private:
  V sums_[Rows * Vectors];
};

/// The sums for one row: a whole panel, or the eight vectors that hide the latency of a multiply-add.
template <class T, int Bytes>
using row_accumulators = accumulators<T, Bytes, 1, std::min<int>(8, panel_width * sizeof(T) / Bytes)>;

/// The coordinates that a panel stores: line k of the panel pairs with element offsets[k] of a row.
template <class T>
struct panel_view {
  strided<const T> lines;
  slice<int> offsets;
  const T* next = nullptr;  ///< a panel of this size, to fetch meanwhile
};

/// Fetches a run of memory into the cache, a little at each `advance`.
struct read_ahead {
  const char* place;
  Index step;  ///< in bytes

  RBFSVM_INLINE void advance() {
    __builtin_prefetch(place, 0, 2);
    place += step;
  }
};

template <int Rows, class Sums, class T>
RBFSVM_INLINE inline void multiply_block(const T* const* rows, const panel_view<T>& panel, strided<T> out,
                                         read_ahead& ahead) {
  for (Index column = 0; column < panel_width; column += Sums::width) {
    Sums sums;
    const T* line = panel.lines.data + column;
    for (const int offset : panel.offsets) {
      sums.add(line, [&](int r) RBFSVM_INLINE { return rows[r][offset]; });
      // A block that reads one cache line in a stride outruns the processor's own fetching.
      if constexpr (Sums::width * sizeof(T) == 64) __builtin_prefetch(line + 8 * panel.lines.stride);
      line += panel.lines.stride;
      ahead.advance();
    }
    sums.write(out.from(0, column));
  }
}

/// out[r][j] = sum over k of rows[r][offsets[k]] * lines[k][j], for the 64 columns j of a panel.
/// Each sum runs over k in order, so its bits do not depend on its place in the tile.
template <class T>
void dense_tile(slice<const T*> rows, panel_view<T> panel, strided<T> out) {
  vectorised([=]<int Bytes>() RBFSVM_INLINE {
    // Six rows of sums, one line of the panel and a broadcast fill 32 registers at 64 bytes, and 16 below.
    constexpr int height = 6;
    using block = accumulators<T, Bytes, height, Bytes == 64 ? 4 : 2>;
    // A last block of half the height or more is moved up, and computes some rows again.
    const Index blocks = rows.size() < height ? 0 : (rows.size() + height / 2) / height;
    read_ahead ahead{reinterpret_cast<const char*>(panel.next != nullptr ? panel.next : panel.lines.data),
                     panel.next != nullptr && blocks > 0 ? block::width * Index{sizeof(T)} / blocks : 0};
    for (Index k = 0; k < blocks; ++k) {
      const Index r = std::min(k * height, rows.size() - height);
      multiply_block<height, block>(&rows[r], panel, out.from(r, 0), ahead);
    }
    ahead.step = 0;
    for (Index r = blocks * height; r < rows.size(); ++r)
      multiply_block<1, row_accumulators<T, Bytes>>(&rows[r], panel, out.from(r, 0), ahead);
  });
}

/// out[r][j] = sum over the entries e of rows[r] of e.value * lines[e.key][j], for 64 columns j.
template <class T>
void sparse_tile(slice<slice<entry<T>>> rows, strided<const T> lines, strided<T> out) {
  vectorised([=]<int Bytes>() RBFSVM_INLINE {
    using sums_type = accumulators<T, Bytes, 1, 4>;
    for (Index r = 0; r < rows.size(); ++r) {
      for (Index column = 0; column < panel_width; column += sums_type::width) {
        // Odd and even entries have their own sums, or each multiply-add would wait for the one before.
        sums_type sums;
        sums_type odd;
        const entry<T>* e = rows[r].begin();
        for (; rows[r].end() - e > 1; e += 2) {
          sums.add(lines[e[0].key] + column, [&](int) RBFSVM_INLINE { return e[0].value; });
          odd.add(lines[e[1].key] + column, [&](int) RBFSVM_INLINE { return e[1].value; });
        }
        if (e != rows[r].end()) sums.add(lines[e->key] + column, [&](int) RBFSVM_INLINE { return e->value; });
        sums.add(odd);
        sums.write(out.from(r, column));
      }
    }
  });
}

}  // namespace rbfsvm::detail
