#pragma once

// From the caller's matrices and ranges of rows to checked `samples`, and back.

#include "../base/vectors.hpp"
#include "labels.hpp"
#include "samples.hpp"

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

/// An index that a sparse matrix stores, in a row or column of this length.
inline int checked_index(Index index, Index length, std::string_view name, Index line) {
  if (index >= 0 && index < std::min(length, max_index)) return static_cast<int>(index);
  fail({name, " has the sparse index ", index, " in row ", line, ", outside the range from 0 to ",
        std::min(length, max_index) - 1});
}

/// The rows of a row-major sparse expression, or the columns of a column-major one. Eigen's own copy believes
/// the indices, and reserves memory in proportion to the width.
template <class X>
samples<typename X::Scalar> inner_vectors(const X& x) {
  const Index length = X::IsRowMajor ? x.cols() : x.rows();
  sparse_builder<typename X::Scalar> copy;
  const Eigen::internal::evaluator<X> values(x);
  for (Index i = 0; i < (X::IsRowMajor ? x.rows() : x.cols()); ++i) {
    for (typename Eigen::internal::evaluator<X>::InnerIterator entry(values, i); entry; ++entry)
      copy.add(checked_index(entry.index(), length, X::IsRowMajor ? "x" : "the transpose of x", i),
               entry.value());
    copy.end_row();
  }
  return copy.finish(length);
}

template <sample_matrix X>
Index height_of(const X& x) {
  if constexpr (row_range<X>) {
    return static_cast<Index>(require_range("the number of rows", std::ssize(x), 0, max_index));
  } else {
    return x.rows();
  }
}

template <sample_matrix X>
Index width_of(const X& x) {
  if constexpr (row_range<X>) {
    return std::size(x) > 0 ? size_of(*std::begin(x)) : 0;
  } else {
    return x.cols();
  }
}

template <class T, class X>
samples<T> copy_of_rows(const X& x) {
  const Index cols = width_of(x);
  auto copy = large_matrix<dense_matrix<T>>(height_of(x), cols);
  T* next = copy.data();
  Index i = 0;
  for (const auto& row : x) {
    if (size_of(row) != cols)
      fail({"x has ", size_of(row), " values in row ", i, ", but ", cols,
            " in row 0; every row needs as many"});
    for (const auto value : row) *next++ = static_cast<T>(value);
    ++i;
  }
  return samples<T>(std::move(copy));
}

/// `x` as samples: a view where it is already stored row after row, and otherwise a copy.
template <eigen_matrix X>
samples<typename X::Scalar> to_samples(const X& x) {
  using T = typename X::Scalar;
  require_range("the number of rows", x.rows(), 0, max_index);
  require_range("the number of columns", x.cols(), 0, max_index);
  if constexpr (std::same_as<X, samples<T>>) {
    return x;
  } else if constexpr (sparse_eigen<X>) {
    if constexpr (std::same_as<X, sparse_matrix<T>> || std::same_as<X, sparse_view<T>>) {
      if (x.isCompressed()) return {x.rows(), x.cols(), x.outerIndexPtr(), x.innerIndexPtr(), x.valuePtr()};
    }
    if constexpr (X::IsRowMajor) {
      return inner_vectors(x);
    } else {
      return samples<T>(sparse_matrix<T>(inner_vectors(x).sparse().transpose()));
    }
  } else {
    if constexpr ((X::Flags & Eigen::DirectAccessBit) != 0 &&
                  requires { x.data(); }) {  // Eigen 3.4.0 flags views that have none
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

/// The same for any samples, in the scalar T.
template <class T, sample_matrix X>
samples<T> to_samples_of(const X& x) {
  if constexpr (row_range<X>) {
    return copy_of_rows<T>(x);
  } else if constexpr (std::is_integral_v<typename X::Scalar>) {
    return to_samples(x.template cast<T>());
  } else {
    static_assert(std::same_as<typename X::Scalar, T>,
                  "the samples must have the scalar type of the model or map");
    return to_samples(x);
  }
}

/// Throws unless every value is finite and small enough to be squared and summed in double.
template <class T>
[[gnu::noinline]] void check_row(const row_view<T>& row, std::string_view name, Index i) {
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
  require_sound_build();
  for (Index i = 0; i < x.rows() && x.is_sparse(); ++i) {
    if (x.row(i).size < 0) fail({name, " has a sparse row that ends before it starts, row ", first_row + i});
  }
  parallel_blocks(x.rows(), 1024, 8.0 * static_cast<double>(x.stored()), [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      const row_view<T> row = x.row(i);
      check_row(row, name, first_row + i);
      if (!row.sparse || row.size == 0) continue;
      for (const int column : {row.columns[0], row.columns[row.size - 1]})
        checked_index(column, x.cols(), name, first_row + i);
    }
  });
}

/// In the scalar T, or by default in their own.
template <class T = void, sample_matrix X>
auto checked_samples(const X& x, std::string_view name = "x") {
  auto result = to_samples_of<std::conditional_t<real<T>, T, scalar_of<X>>>(x);
  check_rows(result, name, 0);
  return result;
}

/// Dense input must have the expected width. Sparse input may have any: absent columns are zero.
inline void check_width(bool sparse, Index width, Index expected, std::string_view name = "x") {
  if (sparse || width == expected) return;
  fail({name, " has ", width, " columns, but ", expected, " are expected; pass one sample a row"});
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
template <class X, class K = void>
using matrix_like = std::conditional_t<
    std::same_as<X, samples<scalar_of<X>>>, X,
    std::conditional_t<sparse_eigen<X>, sparse_matrix<scalar_of<X, K>>, dense_matrix<scalar_of<X, K>>>>;

/// One row as samples that refer to it. `starts` must outlive them.
template <class T>
samples<T> as_samples(const row_view<T>& row, Index width, std::array<int, 2>& starts) {
  if (!row.sparse) return samples<T>(dense_view<T>(row.values, 1, row.size));
  starts = {0, static_cast<int>(row.size)};
  return {1, std::max<Index>(width, row.size > 0 ? row.columns[row.size - 1] + 1 : 0), starts.data(),
          row.columns, row.values};
}

}  // namespace rbfsvm::detail
