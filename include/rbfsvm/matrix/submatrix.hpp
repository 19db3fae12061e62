#pragma once

// All that the exact solver sees of a kernel matrix: the Gram block of some variables, and sums of multiples
// of their rows. Whether an entry is computed, fetched or skipped is decided here.

#include "gram_block.hpp"
#include "row_cache.hpp"

namespace rbfsvm::detail {

/// The square matrix of a problem's variables, or of some of them. Places count within it. Variables of one
/// sample, such as a regressor's two, share their entries.
template <class T>
class submatrix {
 public:
  /// Variable i stands for row `samples[i]` of the matrix.
  submatrix(const kernel_matrix<T>& matrix, slice<int> samples, double memory_bytes)
      : all_(std::make_shared<shared>(matrix, samples, memory_bytes)),
        variables_(indices(samples.size())),
        columns_(all_->distinct.places) {}

  [[nodiscard]] submatrix subset(slice<int> places) const { return {all_, gather(variables_, places)}; }

  /// The number in the whole problem of the variable at each place.
  [[nodiscard]] const list<int>& variables() const { return variables_; }
  [[nodiscard]] double rounding() const { return all_->cache.matrix().rounding(); }
  [[nodiscard]] double cost() const { return all_->cache.matrix().cost(); }
  /// Those of the whole problem.
  [[nodiscard]] tally evaluations() const { return all_->evaluations + all_->block.evaluations(); }

  /// The entries among `places`, which in a problem of one block are all. It lasts until the next call.
  gram_block<T>& block(slice<int> places) {
    if (all_->block.is_deferred()) return all_->block;
    const strided<T> out = all_->block.blank(places.size());
    const list<int> own = rows_of(places);
    std::unique_ptr<column_set<T>> packed;
    // While most of a block moves, it is cheaper to keep its rows first than to compute it on its own.
    if (4 * all_->last_moves > 3 * places.size()) all_->evaluations += all_->cache.keep(own);
    with_rows(own, own, packed, [&](const column_set<T>& columns, slice<int> rows) {
      const Index down = divide_up(rows.size(), tile_height);
      parallel_for(down * divide_up(columns.size(), columns.strip()), work_of(columns, rows),
                   [&](Index task) {
                     const Index top = task % down * tile_height;
                     const Index first = task / down * columns.strip();
                     columns.tile(rows.part(top, tile_height), first,
                                  std::min(columns.strip(), columns.size() - first), out.from(top, first));
                   });
    });
    return all_->block;
  }

  /// Says that the rows at `places` are about to be needed. If a few must be computed, those of the most
  /// `urgency(place)` fill up their batch.
  void expect(slice<int> places, function_ref<double(Index)> urgency) {
    row_cache<T>& cache = all_->cache;
    if (cache.batch() == 0) return;
    list<int> rows = rows_of(places);
    const Index missing = misses(rows);
    if (missing == 0 || missing >= cache.batch()) return;
    list<std::pair<double, int>> others;
    for (Index k = 0; k < variables_.size(); ++k) {
      const int row = all_->distinct.places[variables_[k]];
      if (cache[row] == nullptr) others.emplace_back(-urgency(k), row);
    }
    const Index count = std::min(others.size(), cache.batch() - missing);
    std::ranges::nth_element(others, others.begin() + count);
    for (Index k = 0; k < count; ++k) rows.push_back(others[k].second);
    all_->evaluations += cache.keep(rows);
  }

  /// sums[j] += the sum over r of factors[r] * the entry (places[r], j).
  [[gnu::noinline]] void add_rows(slice<int> places, slice<double> factors, double* sums) {
    if (all_->block.is_deferred()) return all_->block.add_rows(places, factors, sums);
    all_->last_moves = places.size() <= max_working_set ? places.size() : 0;
    if (places.empty()) return;
    // A row that a subset needs will be needed whole when the subset is done.
    const distinct_numbers moved(rows_of(places));
    const list<double> totals = moved.totals(factors);
    all_->evaluations += all_->cache.keep(moved.items);
    list<double> found(columns_.items.size());
    with_rows(moved.items, columns_.items, packed_, [&](const column_set<T>& columns, slice<int> rows) {
      accumulate(columns, rows, totals, found.data());
    });
    columns_.add_to_each(found, sums);
  }

 private:
  struct shared {
    distinct_numbers distinct;
    row_cache<T> cache;  ///< of those
    gram_block<T> block;
    Index last_moves = 0;
    tally evaluations = 0;

    shared(const kernel_matrix<T>& matrix, slice<int> samples, double memory_bytes)
        : distinct(is_one_block(samples.size(), matrix.cost()) ? slice<int>{} : samples),
          cache(matrix, distinct.items, memory_bytes) {
      if (distinct.items.empty()) block.defer(matrix, samples);
    }
  };

  /// Columns against rows of which some are in the cache. Its tiles are as tall as those of `computed`, so
  /// sums over them round alike.
  class partly_kept final : public column_set<T> {
   public:
    partly_kept(row_cache<T>& cache, slice<int> columns, const column_set<T>* computed)
        : column_set<T>(columns.size(), std::max(2 * panel_width, cache.all_columns().strip()),
                        computed != nullptr ? computed->cost() : fetch_cost),
          cache_(cache),
          columns_(columns),
          computed_(computed) {}

    void tile(slice<int> rows, Index first, Index count, strided<T> out) const override {
      int missing[tile_height];
      Index misses = 0;
      for (const int i : rows) {
        if (cache_[i] == nullptr) missing[misses++] = cache_.samples()[i];
      }
      if (misses > 0) computed_->tile({missing, misses}, first, count, out);
      const int* columns = &columns_[first];
      const bool adjacent = std::adjacent_find(columns, columns + count,
                                               [](int a, int b) { return a + 1 != b; }) == columns + count;
      for (Index r = rows.size() - 1; r >= misses; --r) {  // from the bottom, to spread the computed rows
        // Kept rows are far apart in memory, where the processor cannot guess the next.
        if (const T* later = r >= rows_ahead ? cache_[rows[r - rows_ahead]] : nullptr) {
          for (Index j = 0; j < count; j += adjacent ? 16 : 4) __builtin_prefetch(later + columns[j]);
        }
        const T* kept = cache_[rows[r]];
        T* line = out[r];
        if (kept == nullptr) {
          std::copy_n(out[--misses], count, line);
        } else if (adjacent) {
          std::copy_n(kept + *columns, count, line);
        } else {
#pragma GCC unroll 4
          for (Index j = 0; j < count; ++j) line[j] = kept[columns[j]];
        }
        std::fill(line + count, line + round_up(count, panel_width), T{0});
      }
    }

   private:
    static constexpr Index rows_ahead = 4;

    const row_cache<T>& cache_;
    slice<int> columns_;
    const column_set<T>* computed_;
  };

  submatrix(std::shared_ptr<shared> all, list<int> variables)
      : all_(std::move(all)),
        variables_(std::move(variables)),
        columns_(gather(all_->distinct.places, variables_)) {}

  /// In the cache's numbers.
  [[nodiscard]] list<int> rows_of(slice<int> places) const {
    return gather(all_->distinct.places, gather(variables_, places));
  }

  [[nodiscard]] Index misses(const list<int>& rows) const {
    return static_cast<Index>(
        std::count_if(rows.begin(), rows.end(), [&](int i) { return all_->cache[i] == nullptr; }));
  }

  /// Calls `use` with the `columns`, and the numbers by which they know the `rows`. If it must pack them, it
  /// leaves them in `packed`.
  void with_rows(const list<int>& rows, const list<int>& columns, std::unique_ptr<column_set<T>>& packed,
                 function_ref<void(const column_set<T>&, slice<int>)> use) {
    row_cache<T>& cache = all_->cache;
    const Index missing = misses(rows);
    all_->evaluations += tally{missing} * columns.size();
    if (missing == 0) return use(partly_kept(cache, columns, nullptr), rows);
    const bool whole = &columns == &columns_.items && variables_.size() == all_->distinct.places.size();
    if (!whole && !packed) packed = cache.matrix().columns(gather(cache.samples(), columns));
    const column_set<T>& computed = whole ? cache.all_columns() : *packed;
    missing == rows.size() ? use(computed, gather(cache.samples(), rows))
                           : use(partly_kept(cache, columns, &computed), rows);
  }

  std::shared_ptr<shared> all_;
  list<int> variables_;
  distinct_numbers columns_;
  std::unique_ptr<column_set<T>> packed_;
};

}  // namespace rbfsvm::detail
