#pragma once

#include "../compute/kernel_matrix.hpp"
#include "class_pairs.hpp"

namespace rbfsvm::detail {

/// The coefficients of a model with several outputs, arranged so that each kernel value is computed once and
/// each sum stays in registers. Support vectors of one class feed the same few outputs, so they are put side
/// by side and cut into blocks. A block has a run of coefficients for each output that it feeds.
template <class T>
class coefficient_blocks {
 public:
  coefficient_blocks() = default;

  /// Block b has the rows order[b * height], order[b * height + 1], ... of `coefficients`.
  coefficient_blocks(const samples<double>& coefficients, slice<int> order, Index height)
      : height_(height), entries_(coefficients.stored()) {
    list<Index> places(coefficients.cols());  // of each output in this block: its count, then its next entry
    Index used = 0;
    for (Index top = 0; top < order.size(); top += height) {
      const slice<int> block = order.part(top, height);
      for (const int i : block) {
        const auto own = coefficients.row(i);
        for (Index k = 0; k < own.size; ++k) {
          if (places[own.columns[k]]++ == 0) outputs_.push_back(own.columns[k]);
        }
      }
      for (Index run = first_runs_.back(); run < outputs_.size(); ++run)
        used += runs_.emplace_back(&entries_[used], std::exchange(places[outputs_[run]], used)).size();
      for (int r = 0; r < block.size(); ++r) {
        const auto own = coefficients.row(block[r]);
        for (Index k = 0; k < own.size; ++k)
          entries_[places[own.columns[k]]++] = {r, static_cast<T>(own.values[k])};
      }
      for (Index run = first_runs_.back(); run < outputs_.size(); ++run) places[outputs_[run]] = 0;
      first_runs_.push_back(outputs_.size());
    }
  }

  /// sums[output][j] += the sum over r of the coefficient (rows[r], output) * k(rows[r], column j), where
  /// `rows` is the order. Rows of `sums` are whole panels. Only the sum within a block is taken in T.
  void accumulate(const column_set<T>& columns, slice<int> rows, strided<double> sums) const {
    for_each_strip(columns, rows.size(), 1, [&](Index first, Index count) {
      alignas(64) T values[tile_size];
      const strided<T> tile{values, round_up(count, panel_width)};
      for (Index block = 0; block * height_ < rows.size(); ++block) {
        columns.tile(rows.part(block * height_, height_), first, count, tile);
        for (Index j = 0; j < count; j += panel_width)
          add_block(block, tile.from(0, j), sums.from(0, first + j));
      }
    });
  }

  /// The same for one sample. `values` are those of `count` rows from `first` on, which starts a block.
  void accumulate(const T* values, Index first, Index count, double* sums) const {
    for (Index top = 0; top < count; top += height_) {
      const Index block = (first + top) / height_;
      for (Index run = first_runs_[block]; run < first_runs_[block + 1]; ++run) {
        T sum = 0;
        for (const entry<T>& e : runs_[run]) sum += e.value * values[top + e.key];
        sums[outputs_[run]] += static_cast<double>(sum);
      }
    }
  }

 private:
  void add_block(Index block, strided<const T> lines, strided<double> sums) const {
    constexpr Index batch = 16;
    alignas(64) T partial[batch * panel_width];
    for (Index run = first_runs_[block]; run < first_runs_[block + 1]; run += batch) {
      const Index count = std::min(batch, first_runs_[block + 1] - run);
      sparse_tile<T>({&runs_[run], count}, lines, {partial, panel_width});
      vectorised([&]<int Bytes>() RBFSVM_INLINE {
        for (Index k = 0; k < count; ++k)
          add_scaled<Bytes>(sums[outputs_[run + k]], 1.0, partial + k * panel_width, panel_width);
      });
    }
  }

  Index height_ = 1;
  buffer<entry<T>> entries_;  ///< keyed by the row within the block
  list<slice<entry<T>>> runs_;
  list<int> outputs_;          ///< of each run
  list<Index> first_runs_{0};  ///< of each block
};

/// The rows of `coefficients`, with those of one class adjacent. Where rows have no class, any order will do.
inline list<int> order_by_class(const samples<double>& coefficients) {
  if (coefficients.cols() <= 1) return indices(coefficients.rows());
  const auto classes = static_cast<Index>(std::sqrt(2 * coefficients.cols())) + 1;
  const list<class_pair> pairs = class_pairs(classes);
  list<int> starts(classes + 1);
  for (Index i = 0; i < coefficients.rows(); ++i) ++starts[class_of(coefficients.row(i), pairs) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  list<int> order(coefficients.rows());
  for (int i = 0; i < order.size(); ++i) order[starts[class_of(coefficients.row(i), pairs)]++] = i;
  return order;
}

}  // namespace rbfsvm::detail
