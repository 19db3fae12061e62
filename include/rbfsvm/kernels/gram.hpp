#pragma once

// The matrix of kernel values between two sets of samples.

#include "../matrix/erased_map.hpp"
#include "../matrix/kernel_check.hpp"
#include "../matrix/kernel_table.hpp"
#include "linear.hpp"

namespace rbfsvm {
namespace detail {

/// k(a, b) for the rows of a and of b, or of a again if b is null.
template <class Scalar>
column_matrix<Scalar> gram_of(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& a,
                              const samples<Scalar>* b) {
  require_samples(*kernel, "gram");
  // The result is column-major, so the rows of the table are the samples of b.
  const samples<Scalar>& outer = b != nullptr ? *b : a;
  if (outer.rows() > max_matrix_values / std::max<Index>(a.rows(), 1)) {
    fail({"a Gram matrix of ", a.rows(), " by ", outer.rows(), " has more than ", max_matrix_values,
          " entries; compute it in blocks"});
  }
  auto result = large_matrix<column_matrix<Scalar>>(a.rows(), outer.rows());
  if (result.size() == 0) return result;
  if (kernel->kind() == kernel_kind::custom) kernel_sample::of(kernel, a).require_symmetry();
  const auto table = kernel_table<Scalar, Scalar>(kernel, kernel->adapt(outer, a.cols()));
  table.write(b != nullptr ? &a : nullptr, {result.data(), a.rows()});
  const auto geometry = kernel->geometry();
  if (geometry && geometry->radial && b == nullptr) {
    const samples<Scalar> first = kernel->adapt(a.middle_rows(0, 1), a.cols());
    double same = 0;
    kernel->evaluate(first.row(0), first, indices(1), a.cols(), &same);
    result.diagonal().setConstant(static_cast<Scalar>(same));
  }
  if (!(geometry && geometry->bounded) && !result.allFinite()) fail_on_overflow();
  return result;
}

/// Throws if `kernel` was built for dense samples of another width.
template <class K, class Scalar>
void check_dimension(const K& kernel, const samples<Scalar>& x) {
  if constexpr (requires { kernel.dimension(); }) check_width(x.is_sparse(), x.cols(), kernel.dimension());
}

template <class X, class K, class Scalar>
column_matrix<Scalar> gram_of(const K& kernel, const samples<Scalar>& a, const samples<Scalar>* b) {
  check_dimension(kernel, a);
  if (b != nullptr) {
    check_dimension(kernel, *b);
    check_width(a.is_sparse() || b->is_sparse(), b->cols(), a.cols(), "y");
  }
  if constexpr (feature_map<K, X> && !has_dot_form<K>) {
    const auto map =
        erase_map<X>(kernel, b != nullptr && sparse_eigen<X> ? std::max(a.cols(), b->cols()) : a.cols());
    const samples<Scalar> other = b != nullptr ? map->transform(*b) : samples<Scalar>();
    return gram_of(erase_kernel<X>(linear_kernel<Scalar>()), map->transform(a),
                   b != nullptr ? &other : nullptr);
  } else {
    return gram_of(erase_kernel<X>(kernel), a, b);
  }
}

}  // namespace detail

/// The matrix of k(row i of x, row j of y).
template <sample_matrix X, sample_matrix Y, kernel<X> K>
  requires std::same_as<detail::scalar_of<X, K>, detail::scalar_of<Y, K>>
column_matrix<detail::scalar_of<X, K>> gram(const K& kernel, const X& x, const Y& y, int threads = 0) {
  const detail::thread_limit limit(threads);

  const auto other = detail::checked_samples<detail::scalar_of<X, K>>(y, "y");
  return detail::gram_of<X>(kernel, detail::checked_samples<detail::scalar_of<X, K>>(x), &other);
}

/// The matrix of k(row i of x, row j of x).
template <sample_matrix X, kernel<X> K>
column_matrix<detail::scalar_of<X, K>> gram(const K& kernel, const X& x, int threads = 0) {
  const detail::thread_limit limit(threads);

  const samples<detail::scalar_of<X, K>>* same = nullptr;
  return detail::gram_of<X>(kernel, detail::checked_samples<detail::scalar_of<X, K>>(x), same);
}

}  // namespace rbfsvm
