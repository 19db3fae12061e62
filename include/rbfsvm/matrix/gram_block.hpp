#pragma once

// The Gram matrix of a working set. It is either filled beforehand, or computes a row when first asked.

#include "kernel_matrix.hpp"

namespace rbfsvm::detail {

/// 4 MiB of floats, which stay in the processor's caches.
inline constexpr Index max_working_set = 1024;
/// The last variables of a hard problem become one block, once they are this few.
inline constexpr Index max_block_size = 2048;

/// A small problem is one block, of which only the rows that are touched get computed. Very dear entries are
/// better computed many at a time, on all threads.
inline bool is_one_block(Index variables, double entry_cost) { return variables <= 400 && entry_cost < 400; }

/// Its rows are finite up to whole vectors, so a vectorised loop needs no tail.
template <class T>
class gram_block {
 public:
  /// Room for `size` variables, which the caller fills.
  strided<T> blank(Index size) {
    const strided<T> all = make_room(size);
    for (Index i = 0; i < size; ++i) rows_[i] = all[i];
    return all;
  }

  /// The rows will come from `matrix`.
  void defer(const kernel_matrix<T>& matrix, slice<int> samples) {
    matrix_ = &matrix;
    samples_ = samples;
    unused_ = make_room(samples.size());
  }

  [[nodiscard]] bool is_deferred() const { return matrix_ != nullptr; }
  [[nodiscard]] tally evaluations() const { return evaluations_; }
  /// Null if it is yet to be computed.
  const T* operator[](Index i) const { return rows_[i]; }

  /// Several rows at once cost less each.
  [[gnu::noinline]] void compute(slice<int> wanted) {
    int missing[tile_height];
    for (Index next = 0; next < wanted.size();) {
      Index count = 0;
      for (; next < wanted.size() && count < tile_height; ++next) {
        if (rows_[wanted[next]] != nullptr) continue;
        rows_[wanted[next]] = unused_[count];
        missing[count++] = samples_[wanted[next]];
      }
      if (count == 0) return;
      if (!columns_) columns_ = matrix_->columns(samples_);
      columns_->tile({missing, count}, 0, samples_.size(), unused_);
      unused_ = unused_.from(count, 0);
      evaluations_ += count * samples_.size();
    }
  }

  /// sums[j] += the sum over r of factors[r] * the entry (places[r], j).
  void add_rows(slice<int> places, slice<double> factors, double* sums) {
    compute(places);
    for (Index r = 0; r < places.size(); ++r) add_scaled(sums, factors[r], rows_[places[r]], rows_.size());
  }

 private:
  strided<T> make_room(Index size) {
    const Index stride = round_up(size, panel_width) + 16;  // not a power of two, for the cache's sake
    if (size * stride > capacity_) values_ = buffer<T>(capacity_ = size * stride);
    rows_.resize(size);
    return {values_.data(), stride};
  }

  buffer<T> values_;
  Index capacity_ = 0;
  list<T*> rows_;
  const kernel_matrix<T>* matrix_ = nullptr;
  slice<int> samples_{};
  std::unique_ptr<column_set<T>> columns_;
  strided<T> unused_{};
  tally evaluations_ = 0;
};

}  // namespace rbfsvm::detail
