#pragma once

// Arithmetic on two samples, in double. O(stored values), no allocation.

#include "one_sample.hpp"

namespace rbfsvm::detail {

template <class A, class B>
void check_pair([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  if constexpr (eigen_matrix<A> && eigen_matrix<B>) {
    if (a.rows() == 1 && b.rows() == 1 && a.size() == b.size()) return;
    check_is_vector(a);
    check_is_vector(b);
    check_width(sparse_eigen<A> || sparse_eigen<B>, b.size(), a.size(), "the second sample");
  }
}

/// Calls `use(column, a[column], b[column])` for each column that a or b stores, in order.
template <class A, class B, class Use>
void for_each_pair(const A& a, const B& b, const Use& use) {
  check_pair(a, b);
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

/// The values of a dense sample that lies in memory, `stride` apart. Null for any other.
template <class X>
auto values_of(const X& x) {
  if constexpr (!eigen_matrix<X>) {
    return strided<std::remove_pointer_t<decltype(x.values)>>{x.sparse ? nullptr : x.values, 1};
  } else if constexpr (!sparse_eigen<X> && (X::Flags & Eigen::DirectAccessBit) != 0 &&
                       requires { x.data(); }) {
    return strided<const typename X::Scalar>{x.data(), x.rows() == 1 ? x.colStride() : x.rowStride()};
  } else {
    return strided<const double>{nullptr, 1};
  }
}

/// `pair_sum` on such values.
template <class A, class B, class Add>
double dense_sum(strided<const A> a, strided<const B> b, Index size, const Add& add) {
  constexpr Index worth_a_call = 48;
  if (size >= worth_a_call && a.stride == 1 && b.stride == 1)
    return vectorised([=]<int Bytes>() RBFSVM_INLINE { return sum_over<Bytes>(a.data, b.data, size, add); });
  double sums[2] = {};
  const auto add_column = [&](double& sum, Index j) {
    add(sum, static_cast<double>(*a[j]), static_cast<double>(*b[j]));
  };
  for (Index j = 1; j < size; j += 2) {
    add_column(sums[0], j - 1);
    add_column(sums[1], j);
  }
  if (size % 2 == 1) add_column(sums[0], size - 1);
  return sums[0] + sums[1];
}

/// What `add(sum, a[column], b[column])` makes of 0 over the columns. It must add nothing where both are 0.
template <class A, class B, class Add>
[[gnu::noinline]] double pair_sum(const A& a, const B& b, const Add& add) {
  const auto size = [](const auto& x) -> Index {
    if constexpr (requires { x.size(); }) {
      return x.size();
    } else {
      return x.size;
    }
  };
  check_pair(a, b);
  double sum = 0;
  if (values_of(a).data != nullptr && values_of(b).data != nullptr && size(a) == size(b)) {
    sum = dense_sum(values_of(a), values_of(b), size(a), add);
  } else {
    for_each_pair(a, b, [&](Index, double left, double right) { add(sum, left, right); });
  }
  if (!std::isfinite(sum)) fail({"a sample holds NaN, infinity or a value whose square overflows"});
  return sum;
}

inline constexpr auto add_squared_difference = [](auto& sum, const auto& a, const auto& b)
                                                   RBFSVM_INLINE { sum += (a - b) * (a - b); };

template <class A, class B>
double squared_distance(const A& a, const B& b) {
  return pair_sum(a, b, add_squared_difference);
}

template <class A, class B>
double dot(const A& a, const B& b) {
  return pair_sum(a, b, add_product_of);
}

/// `pair_sum` in T and without a call, for a functor that returns T. It is 0 where only the sum in double
/// will do: on rows that are long, or are not dense rows of T in memory, and near the ends of T's range.
template <class T, class A, class B, class Add>
RBFSVM_INLINE inline T quick_sum(const A& a, const B& b, [[maybe_unused]] const Add& add) {
  using row = strided<const T>;
  if constexpr (eigen_matrix<A> && eigen_matrix<B> && std::same_as<decltype(values_of(a)), row> &&
                std::same_as<decltype(values_of(b)), row>) {
    constexpr Index longest = 256;  // whose rounding in float is within 1e-5
    const row left = values_of(a);
    const row right = values_of(b);
    const Index size = a.size();
    if (left.data == nullptr || right.data == nullptr || size > longest ||
        std::max(a.rows(), a.cols()) != size || std::max(b.rows(), b.cols()) != size || b.size() != size)
      return 0;
    using V = typename simd<T, 16>::vector;
    constexpr Index lanes = simd<T, 16>::lanes;
    V sums[2] = {};
    Index j = 0;
    for (; left.stride == 1 && right.stride == 1 && j + 2 * lanes <= size; j += 2 * lanes) {
#pragma GCC unroll 2
      for (Index k = 0; k < 2; ++k) {
        V first;
        V second;
        load(first, left.data + j + k * lanes);
        load(second, right.data + j + k * lanes);
        add(sums[k], first, second);
      }
    }
    T sum = sum_of_lanes(sums[0] + sums[1]);
    for (; j < size; ++j) add(sum, *left[j], *right[j]);
    if (std::abs(sum) > T{1e-30F} && std::abs(sum) < T{1e30F}) return sum;
  }
  return 0;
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
