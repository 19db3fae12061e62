#pragma once

// Several numbers at once, with the arithmetic of one, so that a user's formula can run on vectors.

#include <numbers>

#include "vector_math.hpp"

namespace rbfsvm::detail {

template <class V>
class lanes {
  using T = lane_of<V>;

 public:
  // NOLINTNEXTLINE(google-explicit-constructor)
  RBFSVM_INLINE lanes(double number) { broadcast(values, static_cast<T>(number)); }
  RBFSVM_INLINE explicit lanes(const V& numbers) : values(numbers) {}
  /// Being user-provided, this makes every instruction set pass the class through memory.
  RBFSVM_INLINE lanes(const lanes& other) : values(other.values) {}
  lanes& operator=(const lanes&) = default;

  RBFSVM_INLINE friend lanes operator+(const lanes& a, const lanes& b) { return lanes(a.values + b.values); }
  RBFSVM_INLINE friend lanes operator-(const lanes& a, const lanes& b) { return lanes(a.values - b.values); }
  RBFSVM_INLINE friend lanes operator*(const lanes& a, const lanes& b) { return lanes(a.values * b.values); }
  RBFSVM_INLINE friend lanes operator/(const lanes& a, const lanes& b) { return lanes(a.values / b.values); }
  RBFSVM_INLINE friend lanes operator-(const lanes& a) { return lanes(-a.values); }
  RBFSVM_INLINE friend lanes fmax(lanes a, const lanes& b) { return raise_to(a.values, b.values), a; }
  RBFSVM_INLINE friend lanes fmin(lanes a, const lanes& b) { return lower_to(a.values, b.values), a; }
  RBFSVM_INLINE friend lanes sqrt(lanes a) { return square_root(a.values), a; }

  RBFSVM_INLINE friend lanes exp(const lanes& a) {
    lanes power = a * std::numbers::log2e;
    exp2_up_to<exponent_bias<T>>(power.values);
    return power;
  }

  V values;
};

}  // namespace rbfsvm::detail
