#pragma once

// The coefficients of a kernel expansion, arranged so that the support vectors of one class are summed
// together.

#include "../matrix/products.hpp"
#include "class_pairs.hpp"

namespace rbfsvm::detail {

/// The rows of `coefficients`, with those of one class adjacent. Where rows have no class, any order will do.
inline list<int> order_by_class(const samples<double>& coefficients) {
  if (coefficients.cols() <= 1 || !coefficients.is_sparse()) return indices(coefficients.rows());
  const auto classes = static_cast<Index>(std::sqrt(2 * coefficients.cols())) + 1;
  if (pair_count(classes) != coefficients.cols()) return indices(coefficients.rows());
  const list<class_pair> pairs = class_pairs(classes);
  list<int> starts(classes + 1);
  for (Index i = 0; i < coefficients.rows(); ++i) ++starts[class_of(coefficients.row(i), pairs) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  list<int> order(coefficients.rows());
  for (int i = 0; i < order.size(); ++i) order[starts[class_of(coefficients.row(i), pairs)]++] = i;
  return order;
}

/// A model's coefficients, arranged for multiplying by kernel values of type T.
///
/// With several outputs, each kernel value is computed once and each sum stays in registers. Support vectors
/// of one class feed the same few outputs, so they are put side by side and cut into blocks as tall as a
/// tile. A block has a run of coefficients for each output that it feeds. Only the sum of a run is taken in
/// T. Dense coefficients feed every output, so for them a block is one more tile.
template <class T>
class coefficient_blocks {
 public:
  /// For tiles that are `strip` columns wide.
  coefficient_blocks(const samples<double>& coefficients, Index strip)
      : source_(coefficients), order_(order_by_class(coefficients)), height_(height_for(strip)) {
    if (is_single()) return;
    if (!coefficients.is_sparse()) {
      by_output_ = dense_view<double>(coefficients.row(0).values, coefficients.rows(), coefficients.cols())
                       .transpose()
                       .template cast<T>();
      return;
    }
    entries_ = buffer<entry<T>>(coefficients.stored());
    list<int> places(coefficients.cols());  // of each output in this block: its count, then its next entry
    int used = 0;
    for (Index top = 0; top < order_.size(); top += height_) {
      const auto each_entry = [&](const auto& use) {
        for (int r = 0; r < std::min(height_, order_.size() - top); ++r) {
          const auto own = coefficients.row(order_[top + r]);
          for (Index k = 0; k < own.size; ++k)
            use(own.columns[k], entry<T>{r, static_cast<T>(own.values[k])});
        }
      };
      each_entry([&](int output, entry<T>) {
        if (places[output]++ == 0) outputs_.push_back(output);
      });
      const slice<int> fed = slice<int>(outputs_).part(first_runs_.back(), max_index);
      for (const int output : fed) first_entries_.push_back(used += std::exchange(places[output], used));
      each_entry([&](int output, entry<T> e) { entries_[places[output]++] = e; });
      for (const int output : fed) places[output] = 0;
      first_runs_.push_back(static_cast<int>(outputs_.size()));
    }
  }

  /// The support vectors, in the order in which their kernel values are wanted.
  [[nodiscard]] const list<int>& order() const { return order_; }

  /// sums[output][j] += the score of column j. Rows of `sums` are whole panels.
  void add(const column_set<T>& columns, strided<double> sums) const {
    if (order_.empty()) return;
    if (is_single()) return accumulate(columns, order_, {source_.row(0).values, order_.size()}, sums.data);
    const buffer<T> values(tile_size);
    for (Index first = 0; first < columns.size(); first += columns.strip()) {
      const Index count = std::min(columns.strip(), columns.size() - first);
      const strided<T> tile{values.data(), round_up(count, panel_width)};
      for (Index block = 0; block * height_ < order_.size(); ++block) {
        columns.tile(slice<int>(order_).part(block * height_, height_), first, count, tile);
        for (Index j = 0; j < count; j += panel_width)
          add_block(block, tile.from(0, j), sums.from(0, first + j));
      }
    }
  }

  /// The same for one sample, whose `values` start at place `first` in the order, and with a block.
  void add(slice<T> values, Index first, double* sums) const {
    if (is_single()) {
      *sums += inner_product(values.begin(), source_.row(first).values, values.size());
      return;
    }
    if (!source_.is_sparse()) {
      for (Index k = 0; k < by_output_.rows(); ++k)
        sums[k] += inner_product(values.begin(), &by_output_(k, first), values.size());
      return;
    }
    for (Index top = 0; top < values.size(); top += height_) {
      const Index block = (first + top) / height_;
      for (Index k = first_runs_[block]; k < first_runs_[block + 1]; ++k) {
        T sum = 0;
        for (const entry<T>& e : run(k)) sum += e.value * values[top + e.key];
        sums[outputs_[k]] += static_cast<double>(sum);
      }
    }
  }

 private:
  [[nodiscard]] bool is_single() const { return source_.cols() == 1; }
  [[nodiscard]] slice<entry<T>> run(Index k) const {
    return {&entries_[first_entries_[k]], first_entries_[k + 1] - first_entries_[k]};
  }

  void add_block(Index block, strided<const T> lines, strided<double> sums) const {
    if (!source_.is_sparse()) return add_dense_block(block * height_, lines, sums);
    alignas(64) T partial[panel_width];
    for (Index k = first_runs_[block]; k < first_runs_[block + 1]; ++k) {
      const slice<entry<T>> entries = run(k);
      sparse_tile<T>({&entries, 1}, lines, {partial, 0});
      add_scaled(sums[outputs_[k]], 1.0, partial, panel_width);
    }
  }

  void add_dense_block(Index top, strided<const T> lines, strided<double> sums) const {
    alignas(64) T partial[tile_height * panel_width];
    const T* rows[tile_height];
    for (Index first = 0; first < by_output_.rows(); first += tile_height) {
      const Index count = std::min(tile_height, by_output_.rows() - first);
      for (Index k = 0; k < count; ++k) rows[k] = &by_output_(first + k, top);
      dense_tile<T>({rows, count}, {lines, tile_lines(std::min(height_, order_.size() - top))},
                    {partial, panel_width});
      for (Index k = 0; k < count; ++k)
        add_scaled(sums[first + k], 1.0, partial + k * panel_width, panel_width);
    }
  }

  samples<double> source_;
  dense_matrix<T> by_output_;  ///< the transpose of dense coefficients
  list<int> order_;
  Index height_;
  buffer<entry<T>> entries_;    ///< keyed by the row within the block
  list<int> outputs_;           ///< of each run
  list<int> first_entries_{0};  ///< of each run
  list<int> first_runs_{0};     ///< of each block
};

}  // namespace rbfsvm::detail
