#pragma once

// All that the exact solver sees of a kernel matrix: the Gram block of some variables, and sums of multiples
// of their rows. Whether an entry is computed, fetched or skipped is decided here.

#include "gram_block.hpp"
#include "row_cache.hpp"

namespace rbfsvm::detail {

/// The square matrix of a problem's variables, or of some of them. Places count within it.
template <class T>
class submatrix {
 public:
  /// Variable i stands for row `samples[i]` of the matrix.
  submatrix(const kernel_matrix<T>& matrix, slice<int> samples, double memory_bytes)
      : submatrix(std::make_shared<shared>(shared{{matrix, samples, memory_bytes}}),
                  indices(samples.size())) {
    if (is_one_block(samples.size(), matrix.cost())) all_->block.defer(matrix, samples);
  }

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
    submatrix square = subset(places);
    // While most of a block moves, it is cheaper to keep its rows first than to compute it on its own.
    if (4 * all_->last_moves > 3 * places.size()) all_->evaluations += all_->cache.keep(square.variables_);
    square.with_rows(square.variables_, [&](const column_set<T>& columns, slice<int> rows) {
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

  /// sums[j] += the sum over r of factors[r] * the entry (places[r], j).
  [[gnu::noinline]] void add_rows(slice<int> places, slice<double> factors, double* sums) {
    if (all_->block.is_deferred()) return all_->block.add_rows(places, factors, sums);
    all_->last_moves = places.size() <= max_block_size ? places.size() : 0;
    if (places.empty()) return;
    // A row that a subset needs will be needed whole when the subset is done.
    const list<int> chosen = gather(variables_, places);
    all_->evaluations += all_->cache.keep(chosen);
    with_rows(chosen, [&](const column_set<T>& columns, slice<int> rows) {
      accumulate(columns, rows, factors, sums);
    });
  }

 private:
  struct shared {
    row_cache<T> cache;
    gram_block<T> block = {};
    Index last_moves = 0;
    tally evaluations = 0;
  };

  /// These columns against variables of which some have their rows in the cache. Its tiles are as tall as
  /// those of `computed`, so sums over them round alike.
  class partly_kept final : public column_set<T> {
   public:
    partly_kept(const submatrix& matrix, const column_set<T>* computed)
        : column_set<T>(matrix.variables_.size(),
                        std::max(2 * panel_width, matrix.all_->cache.all_columns().strip()),
                        computed != nullptr ? computed->cost() : fetch_cost),
          matrix_(matrix),
          computed_(computed) {}

    void tile(slice<int> variables, Index first, Index count, strided<T> out) const override {
      const row_cache<T>& cache = matrix_.all_->cache;
      int missing[tile_height];
      Index misses = 0;
      for (const int i : variables) {
        if (cache[i] == nullptr) missing[misses++] = cache.samples()[i];
      }
      if (misses > 0) computed_->tile({missing, misses}, first, count, out);
      const int* columns = &matrix_.variables_[first];
      for (Index r = variables.size() - 1; r >= misses;
           --r) {  // from the bottom, to spread the computed rows
        const T* kept = cache[variables[r]];
        T* line = out[r];
        if (kept == nullptr) {
          std::copy_n(out[--misses], count, line);
        } else if (matrix_.is_whole()) {
          std::copy_n(kept + first, count, line);
        } else {
#pragma GCC unroll 4
          for (Index j = 0; j < count; ++j) line[j] = kept[columns[j]];
        }
        std::fill(line + count, line + round_up(count, panel_width), T{0});
      }
    }

   private:
    const submatrix& matrix_;
    const column_set<T>* computed_;
  };

  submatrix(std::shared_ptr<shared> all, list<int> variables)
      : all_(std::move(all)), variables_(std::move(variables)) {}

  /// Places ascend, so a subset of all of them is the whole.
  [[nodiscard]] bool is_whole() const { return variables_.size() == all_->cache.samples().size(); }

  const column_set<T>& computed_columns() {
    if (is_whole()) return all_->cache.all_columns();
    if (!columns_) columns_ = all_->cache.matrix().columns(gather(all_->cache.samples(), variables_));
    return *columns_;
  }

  /// Calls `use` with these columns, and the numbers by which they know the rows of the `chosen` variables.
  void with_rows(const list<int>& chosen, function_ref<void(const column_set<T>&, slice<int>)> use) {
    const auto misses =
        std::count_if(chosen.begin(), chosen.end(), [&](int i) { return all_->cache[i] == nullptr; });
    all_->evaluations += tally{misses} * variables_.size();
    if (misses == chosen.size()) return use(computed_columns(), gather(all_->cache.samples(), chosen));
    use(partly_kept(*this, misses > 0 ? &computed_columns() : nullptr), chosen);
  }

  std::shared_ptr<shared> all_;
  list<int> variables_;
  std::unique_ptr<column_set<T>> columns_;
};

}  // namespace rbfsvm::detail
