#pragma once

#include "../tiles/panels.hpp"

// The narrow interface through which solvers and models see any kernel, and the threaded loops over it.

namespace rbfsvm::detail {

/// Rows are tested against this many strips at once before they are tested against each.
inline constexpr Index strips_in_group = 16;

/// Some columns of a kernel matrix, ready to be evaluated against any of its rows.
template <class T>
class column_set {
 public:
  /// `cost` is that of one entry, in dense multiply-adds.
  column_set(Index size, Index strip, double cost) : size_(size), strip_(strip), cost_(cost) {}
  virtual ~column_set() = default;

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index strip() const { return strip_; }
  [[nodiscard]] double cost() const { return cost_; }

  /// out[r][j] = k(rows[r], column first + j). `first` is a multiple of the strip, there are at most
  /// `tile_height` rows, and the rows of `out` are written up to a whole number of panels.
  virtual void tile(slice<int> rows, Index first, Index count, strided<T> out) const = 0;

  /// Whether `keep_near` can do anything.
  [[nodiscard]] virtual bool skips() const { return false; }
  /// Drops the `places` of rows whose entries are negligible in the strip, or the group of strips, at
  /// `first`.
  virtual void keep_near(slice<int> /*rows*/, Index /*first*/, bool /*group*/, list<int>& /*places*/) const {}

 private:
  Index size_;
  Index strip_;
  double cost_;
};

/// The kernel values between two sets of samples, in the precision T.
template <class T>
class kernel_matrix {
 public:
  virtual ~kernel_matrix() = default;

  [[nodiscard]] virtual std::unique_ptr<column_set<T>> columns(slice<int> chosen) const = 0;
  /// A generous estimate of an entry's absolute error.
  [[nodiscard]] virtual double rounding() const = 0;
  /// The cost of one entry, in dense multiply-adds.
  [[nodiscard]] virtual double cost() const = 0;
  /// Whether most entries can be skipped, if near columns are adjacent.
  [[nodiscard]] virtual bool is_local() const { return false; }
  /// Sorts places in `chosen` into such an order.
  virtual void sort_by_position(slice<int> /*chosen*/, int* /*first*/, int* /*last*/) const {}
};

/// Calls `body(first, count)` on each strip of columns, for a job on `rows` rows.
template <class T>
void for_each_strip(const column_set<T>& columns, Index rows, function_ref<void(Index, Index)> body) {
  const double strip_work = static_cast<double>(rows * columns.strip()) * columns.cost();
  const Index strips = divide_up(columns.size(), columns.strip());
  const auto task = columns.strip() * static_cast<Index>(std::clamp(1e5 / (strip_work + 1), 1.0, 64.0));
  parallel_blocks(columns.size(), task, strip_work * static_cast<double>(strips),
                  [&](Index first, Index count) {
                    for (Index j = first; j < first + count; j += columns.strip()) {
                      body(j, std::min(columns.strip(), first + count - j));
                    }
                  });
}

/// Calls `use(first_row, rows, tile)` on the tiles of `count` columns, from the top down.
template <class T, class Use>
void for_each_tile(const column_set<T>& columns, slice<int> rows, Index first, Index count, const Use& use) {
  alignas(64) T values[tile_size];
  const strided<T> tile{values, round_up(count, panel_width)};
  const Index height = std::min(tile_height, tile_size / tile.stride);
  for (Index top = 0; top < rows.size(); top += height) {
    const slice<int> part = rows.part(top, height);
    columns.tile(part, first, count, tile);
    use(top, part.size(), tile);
  }
}

/// line_of(r)[j] = k(rows[r], column j)
template <class T, class LineOf>
void fill(const column_set<T>& columns, slice<int> rows, const LineOf& line_of) {
  // Long runs are written faster, but a task's panels must stay in the second-level cache, and its rows in
  // the third.
  const Index width = std::max(columns.strip(), (columns.cost() > 200 ? 1 : 2) * panel_width);
  const Index across = divide_up(columns.size(), width);
  const Index height = (across >= 8 ? 20 : 2) * tile_height;
  const Index down = divide_up(rows.size(), height);
  const double work = static_cast<double>(rows.size() * columns.size()) * columns.cost();
  parallel_for(across * down, work, [&](Index task) {
    const Index first = task % across * width;
    const Index count = std::min(width, columns.size() - first);
    const Index offset = task / across * height;
    for_each_tile(columns, rows.part(offset, height), first, count,
                  [&](Index top, Index size, strided<T> tile) {
                    for (Index r = 0; r < size; ++r)
                      std::copy_n(tile[r], count, line_of(offset + top + r) + first);
                  });
  });
}

/// 0, 1, ..., count - 1, for a count of at most a panel's width.
inline slice<int> tile_lines(Index count) {
  static constexpr auto all = [] {
    std::array<int, panel_width> result{};
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = static_cast<int>(i);
    return result;
  }();
  return {all.data(), count};
}

/// With `mirrored`, the rows before `first` also get there the weighted sums of their own entries.
template <class T>
void accumulate_strip(const column_set<T>& columns, slice<int> rows, const T* weights, Index first,
                      Index count, double* sums, double* mirrored = nullptr) {
  for_each_tile(columns, rows, first, count, [&](Index top, Index height, strided<T> tile) {
    for (Index r = 0; mirrored != nullptr && r < std::min(height, first - top); ++r)
      mirrored[top + r] += inner_product(tile[r], weights + first, count);
    const T* factors = weights + top;
    for (Index j = 0; j < count; j += panel_width) {
      alignas(64) T partial[panel_width];
      dense_tile<T>({&factors, 1}, {tile.from(0, j), tile_lines(height)}, {partial, 0});
      add_scaled(sums + first + j, 1.0, partial, std::min(panel_width, count - j));
    }
  });
}

/// sums[j] += the sum over r of weights[r] * k(rows[r], column j). Only the sum within a tile is taken in T.
template <class T>
void accumulate(const column_set<T>& columns, slice<int> rows, slice<double> weights, double* sums) {
  const list<T> factors(weights.begin(), weights.end());
  if (!columns.skips()) {
    return for_each_strip(columns, rows.size(), [&](Index first, Index count) {
      accumulate_strip(columns, rows, factors.data(), first, count, sums);
    });
  }
  const double work = static_cast<double>(rows.size() * columns.size()) * columns.cost() / 8;
  parallel_blocks(columns.size(), strips_in_group * columns.strip(), work, [&](Index start, Index width) {
    list<int> near_group = indices(rows.size());
    columns.keep_near(rows, start, true, near_group);
    list<int> near;
    for (Index first = start; first < start + width && !near_group.empty(); first += columns.strip()) {
      columns.keep_near(rows, first, false, near = near_group);
      accumulate_strip(columns, gather(rows, near), gather(factors, near).data(), first,
                       std::min(columns.strip(), start + width - first), sums);
    }
  });
}

/// The same from half the entries, where the columns are the rows: one above the diagonal also serves for its
/// mirror image. No tile is skipped. The strips are dealt into hands with their own sums, so that threads do
/// not change the result.
inline void accumulate_square(const column_set<double>& columns, slice<int> rows, slice<double> weights,
                              double* sums) {
  const Index size = rows.size();
  const Index strips = divide_up(size, columns.strip());
  const Index hands = std::min<Index>(strips, 64);
  list<double> mirrored(hands * size);
  parallel_for(hands, static_cast<double>(size * size) * columns.cost() / 2, [&](Index hand) {
    for (Index strip = strips - 1 - hand; strip >= 0; strip -= hands) {
      const Index first = strip * columns.strip();
      const Index count = std::min(columns.strip(), size - first);
      accumulate_strip(columns, rows.part(0, first + count), weights.begin(), first, count, sums,
                       &mirrored[hand * size]);
    }
  });
  for (Index hand = 0; hand < hands; ++hand) add_scaled(sums, 1.0, &mirrored[hand * size], size);
}

}  // namespace rbfsvm::detail
