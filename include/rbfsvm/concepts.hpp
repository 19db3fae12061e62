#pragma once

// What a matrix of samples, a kernel and a feature map have to offer.

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <concepts>
#include <iterator>
#include <type_traits>

#if __cplusplus <= 202002L
#error "rbfsvm needs C++23. Add -std=c++23."
#endif

namespace rbfsvm {

using Eigen::Index;

/// The two layouts in which the library holds samples, one sample a row.
template <class Scalar>
using dense_matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class Scalar>
using sparse_matrix = Eigen::SparseMatrix<Scalar, Eigen::RowMajor>;

/// The layout of most results: Eigen's usual one, whatever EIGEN_DEFAULT_TO_ROW_MAJOR says.
template <class Scalar>
using column_matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

/// What a feature map's `transform` is passed.
template <class Scalar>
using dense_view = Eigen::Map<const dense_matrix<Scalar>>;
template <class Scalar>
using sparse_view = Eigen::Map<const sparse_matrix<Scalar>>;

/// What a kernel is passed.
template <class Scalar>
using dense_row = Eigen::Map<const Eigen::RowVectorX<Scalar>>;
template <class Scalar>
using sparse_row = typename sparse_view<Scalar>::ConstRowXpr;

template <class T>
concept real = std::same_as<T, float> || std::same_as<T, double>;

namespace detail {

template <class X>
concept sparse_eigen = std::same_as<typename X::StorageKind, Eigen::Sparse>;

/// An Eigen matrix or expression, or `samples`.
template <class X>
concept eigen_matrix = std::is_arithmetic_v<typename X::Scalar> && requires(const X& x) {
  x.rows();
  x.cols();
};

template <class Range>
using item_of = std::iter_value_t<decltype(std::begin(std::declval<const Range&>()))>;

template <class Range>
concept number_range =
    std::is_arithmetic_v<item_of<Range>> && requires(const Range& range) { std::size(range); };

template <class X>
concept row_range = !eigen_matrix<X> && number_range<item_of<X>> && requires(const X& x) { std::size(x); };

template <class X>
struct stored_number {};

template <eigen_matrix X>
struct stored_number<X> {
  using type = typename X::Scalar;
};

template <row_range X>
struct stored_number<X> {
  using type = item_of<item_of<X>>;
};

/// The scalar of a kernel, or double if it names none.
template <class K>
struct kernel_scalar {
  using type = double;
};

template <class K>
  requires real<typename K::Scalar>
struct kernel_scalar<K> {
  using type = typename K::Scalar;
};

/// The scalar in which samples X are taken: their own, or for integers that of the kernel K.
template <class X, class K = void>
using scalar_of = std::conditional_t<real<typename stored_number<X>::type>, typename stored_number<X>::type,
                                     typename kernel_scalar<K>::type>;

template <class X, class K>
using row_of = std::conditional_t<sparse_eigen<X>, sparse_row<scalar_of<X, K>>, dense_row<scalar_of<X, K>>>;

template <class X, class K>
using view_of =
    std::conditional_t<sparse_eigen<X>, sparse_view<scalar_of<X, K>>, dense_view<scalar_of<X, K>>>;

/// The data that a kernel is checked against when none is named.
template <class K>
using usual_data = dense_matrix<typename kernel_scalar<K>::type>;

}  // namespace detail

/// Samples, one a row: any dense or sparse Eigen matrix or expression, or a range of ranges of numbers, such
/// as a std::vector of std::array. They hold float, double or integers.
template <class X>
concept sample_matrix = detail::eigen_matrix<X> || detail::row_range<X>;

/// One sample: an Eigen row or column, or a range of numbers.
template <class X>
concept sample_row = detail::eigen_matrix<X> || detail::number_range<X>;

/// A copyable functor of two rows of the matrix type `X`.
/// Laws: k(a, b) = k(b, a), the same rows give the same value, and calls may run on several threads at once.
template <class K, class X = detail::usual_data<K>>
concept kernel =
    std::copy_constructible<std::decay_t<K>> && requires(const K& k, const detail::row_of<X, K>& row) {
      { k(row, row) } -> std::convertible_to<double>;
    };

/// A kernel with explicit features. `transform(x)` is a dense or sparse Eigen matrix with a row for each row
/// of x and `features()` columns. Law: k(a, b) = transform(a) . transform(b).
template <class K, class X = detail::usual_data<K>>
concept feature_map = kernel<K, X> && requires(const K& k, const detail::view_of<X, K>& x) {
  { k.features() } -> std::convertible_to<Index>;
  k.transform(x);
};

}  // namespace rbfsvm
