#pragma once

// The one form of the samples inside the library: rows, dense or sparse, that are cheap to copy.

#include <limits>
#include <memory>
#include <string_view>

#include "../base/memory.hpp"
#include "../base/threads.hpp"

namespace rbfsvm {

namespace detail {

inline int checked_nonzeros(tally count) {
  return static_cast<int>(require_range("the number of non-zeros", count, 0, max_index));
}

/// One sample: `size` stored values, in the columns `columns` if it is sparse.
template <class Scalar>
struct row_view {
  const Scalar* values = nullptr;
  const int* columns = nullptr;
  Index size = 0;
  bool sparse = false;

  [[nodiscard]] int column(Index k) const { return sparse ? columns[k] : static_cast<int>(k); }
};

}  // namespace detail

/// An immutable matrix of samples, one a row, that is dense or sparse at run time. Copies share their data.
/// Public functions convert their input to this once, so that nothing below them is templated on Eigen's
/// expressions. Those that the library returns own their data.
template <real T>
class samples {
 public:
  using Scalar = T;
  using StorageKind = void;  ///< not known when compiling; a functor is passed dense rows

  samples() = default;
  // Out of line, as those of `list` are.
  [[gnu::noinline]] samples(const samples&) = default;
  samples(samples&&) noexcept = default;
  [[gnu::noinline]] samples& operator=(const samples&) = default;
  [[gnu::noinline]] samples& operator=(samples&&) noexcept = default;
  [[gnu::noinline]] ~samples() = default;

  explicit samples(dense_matrix<T>&& x) {
    const auto owner = std::make_shared<dense_matrix<T>>(std::move(x));
    *this = samples(dense_view<T>(owner->data(), owner->rows(), owner->cols()), owner);
  }

  explicit samples(sparse_matrix<T>&& x) {
    const auto owner = std::make_shared<sparse_matrix<T>>();
    owner->swap(x);
    owner->makeCompressed();
    *this = samples(owner->rows(), owner->cols(), owner->outerIndexPtr(), owner->innerIndexPtr(),
                    owner->valuePtr(), owner);
  }

  /// These two refer to the caller's memory, which `owner` may keep alive. Without `starts` it is dense.
  explicit samples(const dense_view<T>& x, std::shared_ptr<const void> owner = nullptr)
      : rows_(x.rows()), cols_(x.cols()), values_(x.data()), owner_(std::move(owner)) {}
  samples(Index rows, Index cols, const int* starts, const int* columns, const T* values,
          std::shared_ptr<const void> owner = nullptr)
      : rows_(rows),
        cols_(cols),
        values_(values),
        columns_(columns),
        starts_(starts),
        owner_(std::move(owner)) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] bool is_sparse() const { return starts_ != nullptr; }
  /// The number of stored values, zero or not.
  [[nodiscard]] Index stored() const { return is_sparse() ? starts_[rows_] - starts_[0] : rows_ * cols_; }
  [[nodiscard]] std::int64_t bytes() const {
    return detail::bytes_of<T>(stored()) +
           (is_sparse() ? detail::bytes_of<int>(stored()) + detail::bytes_of<int>(rows_) : 0);
  }

  [[nodiscard]] detail::row_view<T> row(Index i) const {
    if (!is_sparse()) return {values_ + i * cols_, nullptr, cols_, false};
    return {values_ + starts_[i], columns_ + starts_[i], starts_[i + 1] - starts_[i], true};
  }

  /// Consecutive rows, without a copy.
  [[nodiscard]] samples middle_rows(Index first, Index count) const {
    samples result = *this;
    result.rows_ = count;
    if (is_sparse()) {
      result.starts_ += first;
    } else {
      result.values_ += first * cols_;
    }
    return result;
  }

  /// A copy of the chosen rows, in the same storage.
  [[nodiscard]] samples select(detail::slice<int> chosen) const {
    detail::tally total = 0;
    for (const int i : chosen) total += row(i).size;
    const Index count = is_sparse() ? detail::checked_nonzeros(total) : detail::area(chosen.size(), cols_);
    struct storage {
      detail::buffer<T> values;
      detail::buffer<int> indices;  ///< the start of each row, then the columns
    };
    const auto copy = std::make_shared<storage>(
        storage{detail::buffer<T>(count), detail::buffer<int>(is_sparse() ? chosen.size() + 1 + count : 0)});
    int* starts = is_sparse() ? copy->indices.data() : nullptr;
    int* columns = is_sparse() ? starts + chosen.size() + 1 : nullptr;
    Index next = 0;
    for (Index k = 0; k <= chosen.size(); ++k) {
      if (is_sparse()) starts[k] = static_cast<int>(next);
      if (k == chosen.size()) break;
      const auto from = row(chosen[k]);
      std::copy_n(from.values, from.size, &copy->values[next]);
      if (is_sparse()) std::copy_n(from.columns, from.size, columns + next);
      next += from.size;
    }
    return {chosen.size(), cols_, starts, columns, copy->values.data(), copy};
  }

  /// The same samples, no longer referring to the caller's memory.
  [[nodiscard]] samples owned() const { return owner_ ? *this : select(detail::indices(rows_)); }

  /// Copies as Eigen matrices, with `cols()` columns or the given number.
  [[nodiscard]] dense_matrix<T> dense() const { return dense(cols_); }
  [[nodiscard]] sparse_matrix<T> sparse() const { return sparse(cols_); }

  [[nodiscard]] dense_matrix<T> dense(Index cols) const {
    auto result = detail::large_matrix<dense_matrix<T>>(rows_, cols);
    std::fill_n(result.data(), result.size(), T{0});
    for (Index i = 0; i < rows_; ++i) {
      const auto from = row(i);
      for (Index k = 0; k < from.size && from.column(k) < cols; ++k)
        result.data()[i * cols + from.column(k)] = from.values[k];
    }
    return result;
  }

  [[nodiscard]] sparse_matrix<T> sparse(Index cols) const {
    const auto each_nonzero = [&](Index i, const auto& use) {
      const auto from = row(i);
      for (Index k = 0; k < from.size && from.column(k) < cols; ++k) {
        if (from.values[k] != 0) use(from.column(k), from.values[k]);
      }
    };
    Index count = 0;
    for (Index i = 0; i < rows_; ++i) each_nonzero(i, [&](int, T) { ++count; });
    sparse_matrix<T> result(rows_, cols);
    result.resizeNonZeros(detail::checked_nonzeros(count));
    int next = 0;
    for (Index i = 0; i < rows_; ++i) {
      each_nonzero(i, [&](int column, T value) {
        result.innerIndexPtr()[next] = column;
        result.valuePtr()[next++] = value;
      });
      result.outerIndexPtr()[i + 1] = next;
    }
    return result;
  }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  const T* values_ = nullptr;
  const int* columns_ = nullptr;
  const int* starts_ = nullptr;
  std::shared_ptr<const void> owner_;
};

namespace detail {

/// Whether a and b store the same values in the same places.
template <class T>
bool identical(const row_view<T>& a, const row_view<T>& b) {
  return std::equal(a.values, a.values + a.size, b.values, b.values + b.size) &&
         (!a.sparse || std::equal(a.columns, a.columns + a.size, b.columns));
}

template <class T>
bool identical(const samples<T>& a, const samples<T>& b) {
  bool same = a.rows() == b.rows() && a.cols() == b.cols() && a.is_sparse() == b.is_sparse();
  for (Index i = 0; same && i < a.rows(); ++i) same = identical(a.row(i), b.row(i));
  return same;
}

/// The rows of `parts`, one after another. They have the storage of `Matrix`, and if dense its width.
template <class Matrix, class T>
Matrix stack(const list<samples<T>>& parts, Index cols) {
  list<Index> first_row(parts.size() + 1);
  list<tally> first_value(parts.size() + 1);
  for (Index k = 0; k < parts.size(); ++k) {
    first_row[k + 1] = first_row[k] + parts[k].rows();
    first_value[k + 1] = first_value[k] + parts[k].stored();
    cols = std::max(cols, parts[k].cols());
  }
  Matrix result(require_range("the number of rows", first_row.back(), 0, max_index), cols);
  T* values = nullptr;
  if constexpr (sparse_eigen<Matrix>) {
    result.resizeNonZeros(checked_nonzeros(first_value.back()));
    prefer_huge_pages(result.innerIndexPtr(), static_cast<std::size_t>(first_value.back()) * sizeof(int));
    values = result.valuePtr();
  } else {
    values = result.data();
  }
  prefer_huge_pages(values, static_cast<std::size_t>(first_value.back()) * sizeof(T));
  parallel_for(parts.size(), 8 * static_cast<double>(first_value.back()), [&](Index k) {
    auto next = static_cast<Index>(first_value[k]);
    for (Index i = 0; i < parts[k].rows(); ++i) {
      const auto row = parts[k].row(i);
      std::copy_n(row.values, row.size, values + next);
      if constexpr (sparse_eigen<Matrix>) {
        std::copy_n(row.columns, row.size, result.innerIndexPtr() + next);
        result.outerIndexPtr()[first_row[k] + i + 1] = static_cast<int>(next + row.size);
      }
      next += row.size;
    }
  });
  return result;
}

/// Sparse samples, built a value at a time.
template <class T>
class sparse_builder {
 public:
  /// The columns of a row ascend.
  void add(int column, T value) {
    rows_->columns.push_back(column);
    rows_->values.push_back(value);
  }
  void end_row() { rows_->starts.push_back(checked_nonzeros(rows_->values.size())); }
  void reserve(std::size_t values) {
    rows_->columns.reserve(values);
    rows_->values.reserve(values);
  }

  [[nodiscard]] samples<T> finish(Index cols) const {
    return {rows_->starts.size() - 1, cols, rows_->starts.data(), rows_->columns.data(),
            rows_->values.data(),     rows_};
  }

 private:
  struct storage {
    list<int> starts{0};
    list<int> columns;
    list<T> values;
  };
  std::shared_ptr<storage> rows_ = std::make_shared<storage>();
};

}  // namespace detail
}  // namespace rbfsvm
