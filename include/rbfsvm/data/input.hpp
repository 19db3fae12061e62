#pragma once

#include <memory_resource>

#include "../base/vectors.hpp"
#include "samples.hpp"

// From the caller's Eigen objects to checked `samples`, and back.

namespace rbfsvm::detail {

/// Samples from a matrix that is stored column after column.
template <class T>
samples<T> transposed(strided<const T> columns, Index rows, Index cols) {
  auto copy = large_matrix<dense_matrix<T>>(rows, cols);
  parallel_blocks(rows, 256, 16.0 * static_cast<double>(copy.size()), [&](Index first, Index count) {
    transpose<T>(columns.from(0, first), cols, count, {copy.data() + first * cols, cols});
  });
  return samples<T>(std::move(copy));
}

/// `x` as samples: a view where it is already stored row after row, and otherwise a copy.
template <sample_matrix X>
samples<typename X::Scalar> to_samples(const X& x) {
  using T = typename X::Scalar;
  if constexpr (std::same_as<X, samples<T>>) {
    return x;
  } else if constexpr (sparse_eigen<X>) {
    if constexpr (std::same_as<X, sparse_matrix<T>> || std::same_as<X, sparse_view<T>>) {
      if (x.isCompressed()) return {x.rows(), x.cols(), x.outerIndexPtr(), x.innerIndexPtr(), x.valuePtr()};
    }
    if constexpr (X::IsRowMajor) {  // Eigen's own copy reserves memory in proportion to the width
      sparse_builder<T> copy;
      const Eigen::internal::evaluator<X> values(x);
      for (Index i = 0; i < x.rows(); ++i) {
        for (typename Eigen::internal::evaluator<X>::InnerIterator entry(values, i); entry; ++entry) {
          copy.add(static_cast<int>(entry.index()), entry.value());
        }
        copy.end_row();
      }
      return copy.finish(x.cols());
    } else {
      return samples<T>(sparse_matrix<T>(x));
    }
  } else {
    if constexpr ((X::Flags & Eigen::DirectAccessBit) != 0) {
      if ((x.colStride() == 1 || x.cols() == 1) && (x.rowStride() == x.cols() || x.rows() == 1)) {
        return samples<T>(dense_view<T>(x.data(), x.rows(), x.cols()));
      }
      if (x.rowStride() == 1) return transposed<T>({x.data(), x.colStride()}, x.rows(), x.cols());
    }
    auto copy = large_matrix<dense_matrix<T>>(x.rows(), x.cols());
    copy = x;
    return samples<T>(std::move(copy));
  }
}

/// Throws unless every value is finite and small enough to be squared and summed in double.
template <class T>
void check_row(const row_view<T>& row, std::string_view name, Index i) {
  const T* values = row.values;
  if (row.size < 8 || !(inner_product(values, values, row.size) <= 1e280)) {
    for (Index k = 0; k < row.size; ++k) {
      if (std::abs(static_cast<double>(values[k])) <= 1e140) continue;
      fail({name, " has ", values[k], " in row ", i, ", column ", row.column(k),
            std::isfinite(values[k]) ? "; scale the features" : "; remove the row or fill in the value"});
    }
  }
  if (row.sparse && std::adjacent_find(row.columns, row.columns + row.size, std::greater_equal<>()) !=
                        row.columns + row.size) {
    fail({name, " has unsorted or repeated sparse indices in row ", i, "; build it with setFromTriplets"});
  }
}

/// `first_row` is the number by which messages call the first row.
template <class T>
void check_rows(const samples<T>& x, std::string_view name, Index first_row = 0) {
  require_range("the number of rows", x.rows(), 0, max_index);
  require_range("the number of columns", x.cols(), 0, max_index);
  parallel_blocks(x.rows(), 1024, 8.0 * static_cast<double>(x.stored()), [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) check_row(x.row(i), name, first_row + i);
  });
}

template <sample_matrix X>
samples<typename X::Scalar> checked_samples(const X& x, std::string_view name = "x") {
  auto result = to_samples(x);
  check_rows(result, name, 0);
  return result;
}

/// Dense input must have the expected width. Sparse input may have any: absent columns are zero.
inline void check_width(bool sparse, Index width, Index expected, std::string_view name = "x") {
  if (sparse || width == expected) return;
  fail({name, " has ", width, " columns, but ", expected, " are expected; pass one sample a row"});
}

/// A row or column of any arithmetic type, checked, in double.
template <class Y>
Eigen::VectorXd finite_vector(const Eigen::DenseBase<Y>& y, std::string_view name) {
  if (y.rows() > 1 && y.cols() > 1)
    fail({name, " must be one row or column, but is ", y.rows(), " by ", y.cols()});
  const auto& given = y.derived().eval();
  Eigen::VectorXd values(y.size());
  for (Index i = 0; i < y.size(); ++i) {
    values[i] = static_cast<double>(given.data()[i]);
    if (!std::isfinite(values[i])) fail({name, " has ", values[i], " in row ", i, "; remove the row"});
  }
  return values;
}

/// The checked weight of each row.
inline list<double> checked_weights(const Eigen::VectorXd& given, Index rows) {
  if (given.size() == 0) return list<double>(rows, 1.0);
  if (given.size() != rows)
    fail({"sample_weights has ", given.size(), " entries, but x has ", rows, " rows"});
  for (Index i = 0; i < rows; ++i) {
    if (given[i] >= 0 && std::isfinite(given[i])) continue;
    fail({"sample_weights has ", given[i], " in row ", i, "; a weight must be finite and not negative"});
  }
  return {given.data(), given.data() + rows};
}

/// `x` as the type `Matrix`.
template <class Matrix, class T>
Matrix to_matrix(const samples<T>& x) {
  if constexpr (std::same_as<Matrix, samples<T>>) {
    return x;
  } else if constexpr (sparse_eigen<Matrix>) {
    return x.sparse();
  } else {
    return x.dense();
  }
}

/// The library's own layout with the scalar and the storage of X.
template <class X>
using matrix_like = std::conditional_t<
    std::same_as<X, samples<typename X::Scalar>>, X,
    std::conditional_t<sparse_eigen<X>, sparse_matrix<typename X::Scalar>, dense_matrix<typename X::Scalar>>>;

/// Memory for the work on one sample. It lies on the stack, and only what does not fit is allocated.
class scratch {
 public:
  scratch() : memory_(stack_, sizeof(stack_), std::pmr::new_delete_resource()) {}

  template <class T>
  T* get(Index count) {
    return static_cast<T*>(memory_.allocate(static_cast<std::size_t>(count) * sizeof(T), 64));
  }

 private:
  alignas(64) std::byte stack_[std::size_t{1} << 16];
  std::pmr::monotonic_buffer_resource memory_;
};

/// Walks the stored entries of an Eigen row or column vector, dense or sparse, in order.
template <class X>
class cursor {
 public:
  explicit cursor(const X& x) : x_(x) {}
  explicit operator bool() const { return next_ < x_.size(); }
  [[nodiscard]] Index index() const { return next_; }
  [[nodiscard]] auto value() const { return x_.rows() == 1 ? x_.coeff(0, next_) : x_.coeff(next_, 0); }
  void operator++() { ++next_; }

 private:
  const X& x_;
  Index next_ = 0;
};

template <sparse_eigen X>
class cursor<X> : public Eigen::InnerIterator<X> {
 public:
  explicit cursor(const X& x) : Eigen::InnerIterator<X>(x, 0) {
    if (x.outerSize() != 1) fail({"a sparse sample must be one row; pass x.row(i)"});
  }
};

template <class T>
class cursor<row_view<T>> {
 public:
  explicit cursor(const row_view<T>& row) : row_(row) {}
  explicit operator bool() const { return next_ < row_.size; }
  [[nodiscard]] Index index() const { return row_.column(next_); }
  [[nodiscard]] T value() const { return row_.values[next_]; }
  void operator++() { ++next_; }

 private:
  row_view<T> row_;
  Index next_ = 0;
};

template <class X>
void check_is_vector(const X& x) {
  if (x.rows() == 1 || x.cols() == 1) return;
  fail({"a sample must be one row, but is ", x.rows(), " by ", x.cols(), "; pass x.row(i)"});
}

/// One Eigen vector as a checked row, copied into `memory`.
template <class X>
row_view<typename X::Scalar> to_row(const X& x, scratch& memory) {
  using T = typename X::Scalar;
  check_is_vector(x);
  Index size = x.size();
  if constexpr (sparse_eigen<X>) {
    size = 0;
    for (cursor<X> entry(x); entry; ++entry) ++size;
  }
  T* values = memory.get<T>(size);
  int* columns = sparse_eigen<X> ? memory.get<int>(size) : nullptr;
  Index k = 0;
  for (cursor<X> entry(x); entry; ++entry, ++k) {
    values[k] = entry.value();
    if constexpr (sparse_eigen<X>) columns[k] = static_cast<int>(entry.index());
  }
  const row_view<T> row{values, columns, size, sparse_eigen<X>};
  check_row(row, "the sample", 0);
  return row;
}

/// One row as samples that refer to it. `starts` must outlive them.
template <class T>
samples<T> as_samples(const row_view<T>& row, Index width, std::array<int, 2>& starts) {
  if (!row.sparse) return samples<T>(dense_view<T>(row.values, 1, row.size));
  starts = {0, static_cast<int>(row.size)};
  return {1, std::max<Index>(width, row.size > 0 ? row.columns[row.size - 1] + 1 : 0), starts.data(),
          row.columns, row.values};
}

}  // namespace rbfsvm::detail
