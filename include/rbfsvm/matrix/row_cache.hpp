#pragma once

// The kernel cache: whole rows of one problem's matrix, kept until its memory is full.

#include "products.hpp"

namespace rbfsvm::detail {

/// What fetching a kept entry costs, in dense multiply-adds.
inline constexpr double fetch_cost = 40;

/// A kept entry has the bits of a computed one, so results do not depend on the memory.
template <class T>
class row_cache {
 public:
  /// Its rows and columns are numbered by their places in `samples`.
  row_cache(const kernel_matrix<T>& matrix, slice<int> samples, double memory_bytes)
      : matrix_(matrix), samples_(samples), stride_(round_up(samples.size(), 16)) {
    if (matrix.cost() < (samples.size() <= few_rows ? cost_worth_keeping_few : cost_worth_keeping)) return;
    rows_.resize(samples.size());
    room_ = static_cast<Index>(std::min(memory_bytes / row_bytes(), static_cast<double>(samples.size())));
  }

  [[nodiscard]] const kernel_matrix<T>& matrix() const { return matrix_; }
  [[nodiscard]] slice<int> samples() const { return samples_; }
  /// Null unless it is kept.
  const T* operator[](int row) const { return rows_.empty() ? nullptr : rows_[row]; }

  /// How many rows cost little more to keep than one, because the time goes to reading the columns from
  /// memory.
  [[nodiscard]] Index batch() const {
    constexpr double cached_work = 2e6;
    return static_cast<double>(samples_.size()) * matrix_.cost() > cached_work
               ? std::min(room_, tile_height / 2)
               : 0;
  }

  const column_set<T>& all_columns() {
    if (!columns_) columns_ = matrix_.columns(samples_);
    return *columns_;
  }

  /// Keeps these rows while there is room. Returns the entries that it computed.
  tally keep(slice<int> rows) {
    list<int> fresh;
    list<T*> lines;
    for (Index k = 0; k < rows.size() && room_ > 0; ++k) {
      if (rows_[rows[k]] != nullptr) continue;
      rows_[rows[k]] = lines.push_back(new_row());
      fresh.push_back(samples_[rows[k]]);
    }
    if (!fresh.empty()) fill(all_columns(), fresh, [&](Index r) { return lines[r]; });
    return tally{fresh.size()} * samples_.size();
  }

 private:
  /// Keeping must also repay the first touch of the memory.
  static constexpr double cost_worth_keeping = 150;
  /// A matrix of few rows stays in the processor's last cache, and repays keeping sooner.
  static constexpr Index few_rows = 2048;
  static constexpr double cost_worth_keeping_few = 1.5 * fetch_cost;
  /// Memory is taken in chunks that huge pages can back.
  static constexpr double chunk_bytes = 24 << 20;

  [[nodiscard]] double row_bytes() const { return static_cast<double>(bytes_of<T>(stride_)); }

  T* new_row() {
    if (unused_ == 0) {
      unused_ = std::clamp<Index>(static_cast<Index>(chunk_bytes / row_bytes()), 1, room_);
      next_ = chunks_.push_back(buffer<T>(unused_ * stride_)).data();
    }
    --room_;
    --unused_;
    return std::exchange(next_, next_ + stride_);
  }

  const kernel_matrix<T>& matrix_;
  slice<int> samples_;
  Index stride_;
  std::unique_ptr<column_set<T>> columns_;
  list<T*> rows_;
  list<buffer<T>> chunks_;
  Index room_ = 0;    ///< rows that may still be kept
  Index unused_ = 0;  ///< rows left in the last chunk
  T* next_ = nullptr;
};

}  // namespace rbfsvm::detail
