#pragma once

// Arithmetic on two samples, in double. O(stored values), no allocation.

#include "one_sample.hpp"

namespace rbfsvm::detail {

/// Calls `use(column, a[column], b[column])` for each column that a or b stores, in order.
template <class A, class B, class Use>
void for_each_pair(const A& a, const B& b, const Use& use) {
  if constexpr (eigen_matrix<A> && eigen_matrix<B>) {
    check_is_vector(a);
    check_is_vector(b);
    check_width(sparse_eigen<A> || sparse_eigen<B>, b.size(), a.size(), "the second sample");
  }
  cursor<A> left(a);
  cursor<B> right(b);
  while (left || right) {
    const bool from_left = left && (!right || left.index() <= right.index());
    const bool from_right = right && (!left || right.index() <= left.index());
    use(from_left ? left.index() : right.index(), from_left ? static_cast<double>(left.value()) : 0.0,
        from_right ? static_cast<double>(right.value()) : 0.0);
    if (from_left) ++left;
    if (from_right) ++right;
  }
}

/// The sum over the columns of `term(a[column], b[column])`, which must be 0 where both are.
template <class A, class B, class Term>
double pair_sum(const A& a, const B& b, const Term& term) {
  double sum = 0;
  for_each_pair(a, b, [&](Index, double left, double right) { sum += term(left, right); });
  if (!std::isfinite(sum)) fail({"a sample holds NaN, infinity or a value whose square overflows"});
  return sum;
}

template <class A, class B>
double squared_distance(const A& a, const B& b) {
  return pair_sum(a, b, [](double left, double right) { return (left - right) * (left - right); });
}

template <class A, class B>
double dot(const A& a, const B& b) {
  return pair_sum(a, b, [](double left, double right) { return left * right; });
}

template <class T>
double value_at(const row_view<T>& row, Index column) {
  if (!row.sparse) return static_cast<double>(row.values[require_range("a column", column, 0, row.size - 1)]);
  const Index k = count_below(slice<int>(row.columns, row.size), column);
  return k < row.size && row.columns[k] == column ? static_cast<double>(row.values[k]) : 0;
}

template <eigen_matrix X>
double value_at(const X& sample, Index column) {
  scratch memory;
  return value_at(to_row<scalar_of<X>>(sample, memory), column);
}

/// z.w
template <class Scalar>
double row_product(const row_view<Scalar>& z, const double* w) {
  if (!z.sparse) return inner_product(z.values, w, z.size);
  double sums[4] = {};
  Index k = 0;
  for (; k + 4 <= z.size; k += 4) {
#pragma GCC unroll 4
    for (Index j = 0; j < 4; ++j) sums[j] += static_cast<double>(z.values[k + j]) * w[z.columns[k + j]];
  }
  for (; k < z.size; ++k) sums[0] += static_cast<double>(z.values[k]) * w[z.columns[k]];
  return sums[0] + sums[1] + sums[2] + sums[3];
}

/// sum += factor * z
template <class Scalar>
void add_row(double* sum, double factor, const row_view<Scalar>& z) {
  if (!z.sparse) return add_scaled(sum, factor, z.values, z.size);
  for (Index k = 0; k < z.size; ++k) sum[z.columns[k]] += factor * static_cast<double>(z.values[k]);
}

}  // namespace rbfsvm::detail
