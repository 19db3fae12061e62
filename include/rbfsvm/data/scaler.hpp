#pragma once

// Rescales each column. A model can carry a scaler, and then takes raw samples.

#include "../base/access.hpp"
#include "column_summary.hpp"

namespace rbfsvm {

/// One column's map: (value - from) * factor + to.
struct column_scale {
  int column = 0;
  double from = 0;
  double factor = 1;
  double to = 0;

  [[nodiscard]] double operator()(double value) const { return (value - from) * factor + to; }
};

/// What becomes of the columns that a scaler does not list, and of sparse columns past its dimension.
enum class other_columns {
  erased,  ///< they become 0, as under svm-scale
  unseen,  ///< the same, and they are known to have been 0 in training
  kept,    ///< they pass unchanged
};

/// Sparse data stays sparse: fitted on sparse samples that are less than a quarter full, a scaler only
/// multiplies the columns that are mostly zero, and does not shift them. The RBF kernel cannot tell.
/// A column that is constant in training has the factor 0.
class scaler {
 public:
  /// `columns` ascend.
  scaler(Index dimension, std::vector<column_scale> columns, other_columns others = other_columns::erased)
      : dimension_(dimension), columns_(std::move(columns)), others_(others) {
    int least = 0;
    for (const column_scale& scale : columns_) {
      least =
          detail::require_range("a scaled column", scale.column, least, std::min(dimension, max_index) - 1) +
          1;
      detail::require_finite("a column's scale", scale(0) + scale(1));
      numbers_.add(scale.column);
      if (scale(0) != 0) shifted_.push_back(scale);
    }
  }

  /// Mean 0 and variance 1.
  template <sample_matrix X>
  static scaler standard(const X& x, const weight_vector& sample_weights = {}) {
    return standard(column_summary::of(x, sample_weights));
  }

  static scaler standard(const column_summary& x) {
    return fitted(x, [](const detail::column_spread& spread) {
      return column_scale{spread.column, spread.mean, 1 / std::sqrt(spread.variance), 0};
    });
  }

  /// Each column's range becomes [lower, upper].
  template <sample_matrix X>
  static scaler min_max(const X& x, double lower = -1, double upper = 1,
                        const weight_vector& sample_weights = {}) {
    return min_max(column_summary::of(x, sample_weights), lower, upper);
  }

  template <sample_matrix X>
  static scaler min_max(const X& x, const weight_vector& sample_weights) {
    return min_max(column_summary::of(x, sample_weights));
  }

  static scaler min_max(const column_summary& x, double lower = -1, double upper = 1) {
    detail::require_positive("upper - lower", upper - lower);
    return fitted(x, [&](const detail::column_spread& spread) {
      return column_scale{spread.column, spread.least, (upper - lower) / (spread.most - spread.least), lower};
    });
  }

  [[nodiscard]] Index dimension() const { return dimension_; }
  [[nodiscard]] const std::vector<column_scale>& columns() const { return columns_; }
  [[nodiscard]] other_columns others() const { return others_; }

  /// The same for samples of this many columns, if that is more.
  [[nodiscard]] scaler widened(Index dimension) const {
    return {std::max(dimension, dimension_), columns_, others_};
  }

  /// The same on the training rows, but a column that was constant there shows when it changes: by 1 for each
  /// thousandth of its value, or if it was 0, as it is. That is what novelty detection needs.
  [[nodiscard]] scaler keeping_constants() const {
    std::vector<column_scale> columns = columns_;
    for (column_scale& scale : columns) {
      if (scale.factor == 0 && others_ == other_columns::unseen)
        scale.factor = 1e3 / std::max(std::abs(scale.from), 1e-200);
    }
    return {dimension_, std::move(columns), others_ == other_columns::erased ? others_ : other_columns::kept};
  }

  /// How many values of x are erased though they are not the training rows' constant.
  template <sample_matrix X>
  [[nodiscard]] Index ignored_values(const X& x) const {
    const detail::thread_limit serial(1);
    const auto data = detail::checked_samples(x);
    Index count = 0;
    for (Index i = 0; i < data.rows(); ++i) {
      const auto row = data.row(i);
      for (Index k = 0; k < row.size; ++k)
        count += static_cast<Index>(ignores(row.column(k), static_cast<double>(row.values[k])));
    }
    return count;
  }

  /// The scaled samples, row-major, and dense or sparse like x.
  template <sample_matrix X>
  [[nodiscard]] detail::matrix_like<X> transform(const X& x, int threads = 0) const {
    const detail::thread_limit limit(threads);

    const auto data = detail::checked_samples(x);
    detail::check_width(data.is_sparse(), data.cols(), dimension_);
    return detail::to_matrix<detail::matrix_like<X>>(scale_rows(data));
  }

 private:
  friend struct detail::access;

  template <class T>
  [[nodiscard]] samples<T> scale_rows(const samples<T>& x) const {
    if (!x.is_sparse()) {
      auto dense = detail::large_matrix<dense_matrix<T>>(x.rows(), x.cols());
      for (Index i = 0; i < x.rows(); ++i) write(x.row(i), dense.data() + i * x.cols(), nullptr);
      return samples<T>(std::move(dense));
    }
    detail::sparse_builder<T> sparse;
    sparse.reserve(static_cast<std::size_t>(x.stored()));
    for (Index i = 0; i < x.rows(); ++i) {
      detail::scratch memory;
      const auto row = scale_rows(x.row(i), memory);
      for (Index k = 0; k < row.size; ++k) sparse.add(row.columns[k], row.values[k]);
      sparse.end_row();
    }
    return sparse.finish(others_ == other_columns::kept ? std::max(dimension_, x.cols()) : dimension_);
  }

  template <class T>
  detail::row_view<T> scale_rows(const detail::row_view<T>& row, detail::scratch& memory) const {
    const Index room = row.size + (row.sparse ? shifted_.size() : 0);
    return write(row, memory.get<T>(room), memory.get<int>(row.sparse ? room : 0));
  }

  template <class Rule>
  static scaler fitted(const column_summary& x, const Rule& rule) {
    if (x.rows == 0) detail::fail({"x has no rows to fit a scaler to"});
    detail::tally nonzeros = 0;
    for (const auto& spread : x.spreads) nonzeros += spread.nonzeros;
    const bool keep_zeros = x.sparse && 4 * nonzeros / x.rows < x.cols;
    std::vector<column_scale> columns;
    for (const auto& spread : x.spreads) {
      columns.push_back(spread.variance > 0 ? rule(spread) : column_scale{spread.column, spread.least, 0, 0});
      if (keep_zeros && 2 * spread.nonzeros < x.rows) columns.back().from = columns.back().to = 0;
    }
    return {x.cols, std::move(columns), other_columns::unseen};
  }

  [[nodiscard]] bool ignores(int column, double value) const {
    const int number = numbers_.find(column);
    if (number < 0) return value != 0 && others_ == other_columns::unseen;
    const column_scale& scale = columns_[static_cast<std::size_t>(number)];
    constexpr double as_printed = 1e-5;  // with six digits
    return scale.factor == 0 && std::abs(value - scale.from) > as_printed * std::abs(scale.from);
  }

  template <class T>
  detail::row_view<T> write(const detail::row_view<T>& row, T* values, int* columns) const {
    Index size = 0;
    const auto add = [&](const column_scale& scale, T value) {
      const auto scaled = static_cast<T>(scale(static_cast<double>(value)));
      if (!std::isfinite(scaled))
        detail::fail({"the value ", value, " in column ", scale.column, " overflows when it is scaled"});
      if (row.sparse && scale.factor == 0 && scaled == 0) return;
      if (row.sparse) columns[size] = scale.column;
      values[row.sparse ? size++ : scale.column] = scaled;
    };
    if (!row.sparse) {
      for (Index j = 0; j < row.size; ++j) values[j] = others_ == other_columns::kept ? row.values[j] : 0;
      for (const column_scale& scale : columns_) add(scale, row.values[scale.column]);
      return {values, nullptr, row.size, false};
    }
    Index next = 0;
    for (Index k = 0; k < row.size; ++k) {
      for (; next < shifted_.size() && shifted_[next].column <= row.columns[k]; ++next) {
        if (shifted_[next].column < row.columns[k]) add(shifted_[next], 0);
      }
      const int number = numbers_.find(row.columns[k]);
      if (number >= 0) add(columns_[static_cast<std::size_t>(number)], row.values[k]);
      if (number < 0 && others_ == other_columns::kept) add({row.columns[k]}, row.values[k]);
    }
    for (; next < shifted_.size(); ++next) add(shifted_[next], 0);
    return {values, columns, size, true};
  }

  Index dimension_;
  std::vector<column_scale> columns_;
  other_columns others_;
  detail::list<column_scale> shifted_;  ///< those in which 0 does not stay 0
  detail::column_numbers numbers_;
};

}  // namespace rbfsvm
