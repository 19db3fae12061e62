#pragma once

// What a matrix of samples, a kernel and a feature map have to offer.

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <concepts>
#include <type_traits>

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

template <class X>
using row_of =
    std::conditional_t<sparse_eigen<X>, sparse_row<typename X::Scalar>, dense_row<typename X::Scalar>>;
template <class X>
using view_of =
    std::conditional_t<sparse_eigen<X>, sparse_view<typename X::Scalar>, dense_view<typename X::Scalar>>;

/// The data that a kernel is checked against when none is named: dense, in its own `Scalar` or in double.
template <class K>
struct usual_data {
  using type = dense_matrix<double>;
};
template <class K>
requires real<typename K::Scalar>
struct usual_data<K> {
  using type = dense_matrix<typename K::Scalar>;
};

}  // namespace detail

/// Samples, one a row: any dense or sparse Eigen matrix or expression of float or double.
template <class X>
concept sample_matrix = real<typename X::Scalar> && requires(const X& x) {
  x.rows();
  x.cols();
};

/// A copyable functor of two rows of the matrix type `X`.
/// Laws: k(a, b) = k(b, a), the same rows give the same value, and calls may run on several threads at once.
template <class K, class X = typename detail::usual_data<K>::type>
concept kernel = std::copy_constructible<std::decay_t<K>> &&
    requires(const K& k, const detail::row_of<X>& row) {
  { k(row, row) } -> std::convertible_to<double>;
};

/// A kernel with explicit features. `transform(x)` is a dense or sparse Eigen matrix with a row for each row
/// of x and `features()` columns. Law: k(a, b) = transform(a) . transform(b).
template <class K, class X = typename detail::usual_data<K>::type>
concept feature_map = kernel<K, X> && requires(const K& k, const detail::view_of<X>& x) {
  { k.features() } -> std::convertible_to<Index>;
  k.transform(x);
};

}  // namespace rbfsvm
