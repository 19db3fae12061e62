#pragma once

// Sums and products of long runs of numbers.

#include <cmath>
#include <limits>

#include "list.hpp"
#include "simd.hpp"

namespace rbfsvm::detail {

/// sums[j] += factor * row[j], in the precision of the sums, for each j below `count`.
template <int Bytes, class Sum, class T>
RBFSVM_INLINE inline void add_scaled(Sum* sums, std::type_identity_t<Sum> factor, const T* row, Index count) {
  using wide = simd<Sum, Bytes>;
  const Index whole = count & -wide::lanes;
  for (Index j = 0; j < whole; j += wide::lanes) {
    typename wide::vector sum;
    typename wide::vector value;
    load(sum, sums + j);
    load(value, row + j);
    sum += factor * value;
    store(sums + j, sum);
  }
  for (Index j = whole; j < count; ++j) sums[j] += factor * static_cast<Sum>(row[j]);
}

template <class Sum, class T>
void add_scaled(Sum* sums, std::type_identity_t<Sum> factor, const T* row, Index count) {
  vectorised([=]<int Bytes>() RBFSVM_INLINE { add_scaled<Bytes>(sums, factor, row, count); });
}

inline void scale_by(double* values, double factor, Index count) {
  vectorised([=]<int Bytes>() RBFSVM_INLINE {
    for_lanes<double, Bytes>(0, count, [&]<class V>(Index j) RBFSVM_INLINE {
      V value;
      load(value, values + j);
      value *= factor;
      store(values + j, value);
    });
  });
}

/// A share of the largest value that is far below its rounding. Products of such values are still normal
/// numbers.
template <class T>
inline constexpr double negligible_share = static_cast<double>(std::numeric_limits<T>::epsilon()) / 65536;

/// to[j] = from[j], or 0 where that is no larger than `floor`. Zeros can be skipped, and subnormal numbers
/// are slow.
template <class T, class From>
void copy_above(T* to, const From* from, Index count, double floor) {
  vectorised([=, limit = static_cast<From>(floor)]<int Bytes>() RBFSVM_INLINE {
    for_lanes<From, Bytes>(0, count, [&]<class V>(Index j) RBFSVM_INLINE {
      V value;
      load(value, from + j);
      V size = -value;
      raise_to(size, value);
      value = size <= limit ? V{} : value;
      store(to + j, value);
    });
  });
}

inline constexpr auto add_product_of = [](auto& sum, const auto& a, const auto& b)
                                           RBFSVM_INLINE { sum += a * b; };

/// What `add_term(sum, a[j], b[j])` makes of 0 over j below `count`, in double. It gets vectors too.
template <int Bytes, class A, class B, class Add>
RBFSVM_INLINE inline double sum_over(const A* a, const B* b, Index count, const Add& add_term) {
  using wide = simd<double, Bytes>;
  constexpr int chains = 4;
  typename wide::vector sums[chains] = {};
  const auto add = [&](int chain, Index j) RBFSVM_INLINE {
    typename wide::vector left;
    typename wide::vector right;
    load(left, a + j);
    load(right, b + j);
    add_term(sums[chain], left, right);
  };
  Index j = 0;
  for (; j + chains * wide::lanes <= count; j += chains * wide::lanes) {
#pragma GCC unroll 4
    for (int chain = 0; chain < chains; ++chain) add(chain, j + chain * wide::lanes);
  }
  for (; j + wide::lanes <= count; j += wide::lanes) add(0, j);
  sums[0] += sums[1] + (sums[2] + sums[3]);
  double sum = sum_of_lanes(sums[0]);
  for (; j < count; ++j) add_term(sum, static_cast<double>(a[j]), static_cast<double>(b[j]));
  return sum;
}

template <class A, class B>
double inner_product(const A* a, const B* b, Index count) {
  return vectorised([=]<int Bytes>() RBFSVM_INLINE { return sum_over<Bytes>(a, b, count, add_product_of); });
}

/// The largest of `count` values, rounded up to whole vectors.
template <class T>
T largest_value(const T* values, Index count) {
  return vectorised([=]<int Bytes>() RBFSVM_INLINE {
    typename simd<T, Bytes>::vector largest;
    load(largest, values);
    for (Index j = 0; j < count; j += simd<T, Bytes>::lanes) {
      typename simd<T, Bytes>::vector value;
      load(value, values + j);
      raise_to(largest, value);
    }
    return largest_lane(largest);
  });
}

inline double largest_magnitude(const list<double>& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

/// |a - b|
inline double distance(const list<double>& a, const list<double>& b) {
  double sum = 0;
  for (Index i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(sum);
}

}  // namespace rbfsvm::detail
