#pragma once

// The threaded loops over a kernel matrix: writing its rows, and adding multiples of them to sums.

#include "../data/repeats.hpp"
#include "kernel_matrix.hpp"

namespace rbfsvm::detail {

/// The rows of a tile that is this wide.
inline Index height_for(Index width) { return std::min(tile_height, tile_size / width); }

/// Calls `use(first_row, rows, tile)` on the tiles of `count` columns, from the top down.
template <class T, class Use>
void for_each_tile(const column_set<T>& columns, slice<int> rows, Index first, Index count, const Use& use) {
  alignas(64) T values[tile_size];
  const strided<T> tile{values, round_up(count, panel_width)};
  const Index height = height_for(tile.stride);
  for (Index top = 0; top < rows.size(); top += height) {
    checkpoint();
    const slice<int> part = rows.part(top, height);
    columns.tile(part, first, count, tile);
    use(top, part.size(), tile);
  }
}

template <class T>
double work_of(const column_set<T>& columns, slice<int> rows) {
  return times(rows.size(), columns.size()) * columns.cost();
}

/// line_of(r)[j] = k(rows[r], column j)
template <class T, class LineOf>
void fill(const column_set<T>& columns, slice<int> rows, const LineOf& line_of) {
  // Long runs are written faster, but a task's panels must stay in the second-level cache, and its rows in
  // the third.
  const Index width = std::max(columns.strip(), (columns.cost() > 200 ? 1 : 2) * panel_width);
  // With few rows a task takes several strips, since each fetches the next.
  const Index run = (rows.size() <= 2 * tile_height && columns.size() >= 64 * width ? 4 : 1) * width;
  const Index across = divide_up(columns.size(), run);
  const Index height = (across >= 8 ? 20 : 2) * tile_height;
  parallel_for(across * divide_up(rows.size(), height), work_of(columns, rows), [&](Index task) {
    const Index start = task % across * run;
    const Index offset = task / across * height;
    for (Index first = start; first < std::min(start + run, columns.size()); first += width) {
      const Index count = std::min(width, columns.size() - first);
      for_each_tile(columns, rows.part(offset, height), first, count,
                    [&](Index top, Index size, strided<T> tile) {
                      for (Index r = 0; r < size; ++r)
                        std::copy_n(tile[r], count, line_of(offset + top + r) + first);
                    });
    }
  });
}

/// sums[r] += tile[r] . factors, over whole panels.
template <class T>
void add_row_sums(strided<const T> tile, Index height, const T* factors, double* sums) {
  vectorised([=]<int Bytes>() RBFSVM_INLINE {
    for (Index r = 0; r < height; ++r) {
      typename simd<T, Bytes>::vector sum{};
      for (Index j = 0; j < tile.stride; j += simd<T, Bytes>::lanes) {
        typename simd<T, Bytes>::vector value;
        typename simd<T, Bytes>::vector factor;
        load(value, tile[r] + j);
        load(factor, factors + j);
        sum += value * factor;
      }
      sums[r] += static_cast<double>(sum_of_lanes(sum));
    }
  });
}

/// With `mirrored`, the rows before `first` also get there the sums of their own entries times the factors.
template <class T>
[[gnu::noinline]] void accumulate_strip(const column_set<T>& columns, slice<int> rows, const T* factors,
                                        Index first, double* sums, double* mirrored = nullptr) {
  const Index count = std::min(columns.strip(), columns.size() - first);
  for_each_tile(columns, rows, first, count, [&](Index top, Index height, strided<T> tile) {
    if (mirrored != nullptr)
      add_row_sums<T>(tile, std::min(height, first - top), factors + first, mirrored + top);
    const T* own = factors + top;
    for (Index j = 0; j < count; j += panel_width) {
      alignas(64) T partial[panel_width];
      dense_tile<T>({&own, 1}, {tile.from(0, j), tile_lines(height)}, {partial, 0});
      add_scaled(sums + first + j, 1.0, partial, std::min(panel_width, count - j));
    }
  });
}

/// `accumulate` on the tiles that are not negligible. Rows are tried against groups of strips, and then
/// against the strips of those that they are near.
template <class T>
void accumulate_near(const column_set<T>& columns, slice<int> rows, const list<T>& factors, double* sums) {
  constexpr double usual_share = 0.125;  // of the entries, that are not skipped
  const double work = usual_share * work_of(columns, rows);
  const Index group_size = bundle_size * columns.strip();
  list<list<box_mask>> groups(divide_up(columns.size(), bundle_size * group_size),
                              list<box_mask>(rows.size()));
  parallel_blocks(rows.size(), 64, work / 64, [&](Index first, Index count) {
    for (Index bundle = 0; bundle < groups.size(); ++bundle) {
      for (Index r = first; r < first + count; ++r)
        groups[bundle][r] = columns.boxes_near(rows[r], bundle, true);
    }
  });
  parallel_for(divide_up(columns.size(), group_size), work, [&](Index group) {
    const list<int> close =
        where(rows.size(), [&](int r) { return holds_box(groups[group / bundle_size][r], group); });
    list<box_mask> strips(close.size());
    for (Index k = 0; k < close.size(); ++k) strips[k] = columns.boxes_near(rows[close[k]], group, false);
    for (Index strip = group * bundle_size;
         strip < std::min((group + 1) * bundle_size, divide_up(columns.size(), columns.strip())); ++strip) {
      const list<int> closer =
          gather(close, where(close.size(), [&](int k) { return holds_box(strips[k], strip); }));
      accumulate_strip(columns, gather(rows, closer), gather(factors, closer).data(), strip * columns.strip(),
                       sums);
    }
  });
}

/// sums[j] += the sum over r of factors[r] * k(rows[r], column j). Only the sum within a tile is taken in T.
template <class T>
[[gnu::noinline]] void accumulate(const column_set<T>& columns, slice<int> rows, slice<double> factors,
                                  double* sums) {
  const list<T> in_t(factors.begin(), factors.end());
  const double work = work_of(columns, rows);
  if (columns.skips()) return accumulate_near(columns, rows, in_t, sums);
  constexpr double task_work = 1e5;  // enough to repay taking a task
  const double strip_work = times(rows.size(), columns.strip()) * columns.cost();
  const auto strips = static_cast<Index>(std::clamp(task_work / (strip_work + 1), 1.0, 64.0));
  parallel_blocks(columns.size(), strips * columns.strip(), work, [&](Index start, Index width) {
    for (Index first = start; first < start + width; first += columns.strip())
      accumulate_strip(columns, rows, in_t.data(), first, sums);
  });
}

/// The same from half the entries, where the columns are the rows: one above the diagonal also serves for its
/// mirror image. A fixed number of tasks keep their own sums, so that threads do not change the result.
template <class T>
void accumulate_square(const column_set<T>& columns, slice<int> rows, slice<double> factors, double* sums) {
  const Index size = rows.size();
  list<T> in_t(factors.begin(), factors.end());
  in_t.resize(round_up(size, panel_width));
  const Index strips = divide_up(size, columns.strip());
  const Index tasks = std::min<Index>(strips, 64);
  list<double> mirrored(area(tasks, size));
  parallel_for(tasks, work_of(columns, rows) / 2, [&](Index task) {
    for (Index strip = strips - 1 - task; strip >= 0; strip -= tasks) {
      const Index first = strip * columns.strip();
      accumulate_strip(columns, rows.part(0, first + columns.strip()), in_t.data(), first, sums,
                       &mirrored[task * size]);
    }
  });
  for (Index task = 0; task < tasks; ++task) add_scaled(sums, 1.0, &mirrored[task * size], size);
}

/// `accumulate` with compensated sums (Knuth's two-sum), so that large terms which cancel leave no more than
/// their own rounding.
inline void accumulate_compensated(const column_set<double>& columns, slice<int> rows, slice<double> factors,
                                   double* sums) {
  parallel_blocks(columns.size(), columns.strip(), work_of(columns, rows), [&](Index first, Index count) {
    list<double> lost(count);
    for_each_tile(columns, rows, first, count, [&](Index top, Index height, strided<double> tile) {
      for (Index r = 0; r < height; ++r) {
        for (Index j = 0; j < count; ++j) {
          const double term = factors[top + r] * tile[r][j];
          const double before = std::exchange(sums[first + j], sums[first + j] + term);
          const double taken = sums[first + j] - before;
          lost[j] += (before - (sums[first + j] - taken)) + (term - taken);
        }
      }
    });
    add_scaled(sums + first, 1.0, lost.data(), count);
  });
}

/// sums[j] += the sum over r of factors[r] * k(samples[r], chosen[j]). Adding the terms up may cost `slack`,
/// beside their own rounding. Returns the entries that it asked for.
inline tally add_rows(const kernel_matrix<double>& matrix, const list<int>& samples, slice<double> factors,
                      const list<int>& chosen, double slack, double* sums) {
  if (samples.empty() || chosen.empty()) return 0;
  const distinct_numbers rows(samples);
  const list<double> totals = rows.totals(factors);
  double largest_sum = 0;
  for (const double factor : totals) largest_sum += std::abs(factor) * matrix.magnitude();
  const bool compensated = largest_sum * std::numeric_limits<double>::epsilon() > slack;
  distinct_numbers columns(chosen);
  // If the rows are among the columns, they go first and make a square.
  list<int> both = rows.items;
  both.append(chosen);
  distinct_numbers joined(both);
  const Index square = joined.items.size() == columns.items.size() && !compensated &&
                               !matrix.is_local(2 * columns.items.size())
                           ? rows.items.size()
                           : 0;
  if (square > 0) {
    joined.places.erase(joined.places.begin(), joined.places.begin() + square);
    columns = std::move(joined);
  }
  list<double> found(columns.items.size());
  if (square > 0) accumulate_square(*matrix.columns(rows.items), rows.items, totals, found.data());
  const slice<int> rest = slice<int>(columns.items).part(square, max_index);
  (compensated ? accumulate_compensated : accumulate<double>)(*matrix.columns(rest), rows.items, totals,
                                                              found.data() + square);
  columns.add_to_each(found, sums);
  return tally{rows.items.size()} * (rest.size() + square / 2);
}

}  // namespace rbfsvm::detail
