#pragma once

// Elementary functions on vectors. Each polynomial interpolates its function at the Chebyshev nodes of the
// reduced range.

#include <array>
#include <bit>
#include <limits>

#include "simd.hpp"

namespace rbfsvm::detail {

/// out = c[0] + c[1] x + c[2] x^2 + ...
template <class V, std::size_t N>
RBFSVM_INLINE inline void polynomial(V& out, const V& x, const std::array<double, N>& c) {
  broadcast(out, static_cast<lane_of<V>>(c[N - 1]));
#pragma GCC unroll 16
  for (std::size_t i = 2; i <= N; ++i) out = out * x + static_cast<lane_of<V>>(c[N - i]);
}

/// Leaves x - n in x, for the nearest integer n, and n + offset in the low bits of `whole`.
template <class V>
RBFSVM_INLINE inline void split_integer(V& x, typename simd_of<V>::bits& whole, int offset) {
  using T = lane_of<V>;
  // Adding 1.5 * 2^(mantissa bits) pushes the fraction out of the mantissa.
  const T shifter = T{1.5} / std::numeric_limits<T>::epsilon() + static_cast<T>(offset);
  const V shifted = x + shifter;
  x -= shifted - shifter;
  copy_bits(whole, shifted);
}

template <class T>
inline constexpr int exponent_bias = std::numeric_limits<T>::max_exponent - 1;

/// x = 2^x, to a relative error of 2e-7 or 5e-16, for x up to the exponent's bias in size. Exactly 1 at 0,
/// and 0 where the result would be subnormal.
template <class V>
RBFSVM_INLINE inline void exp2_in_range(V& x) {
  using T = lane_of<V>;
  typename simd_of<V>::bits exponent;
  split_integer(x, exponent, exponent_bias<T>);
  exponent <<= std::numeric_limits<T>::digits - 1;
  V power;
  copy_bits(power, exponent);
  V slope;  // (2^x - 1) / x
  if constexpr (sizeof(T) == 4) {
    polynomial(slope, x,
               std::array{0.6931471805599453, 0.2402234903802036, 0.05550381013796457, 0.009666368515385448,
                          0.0013381302537320797});
  } else {
    polynomial(slope, x,
               std::array{0.6931471805599462, 0.24022650695910075, 0.05550410866465167, 0.009618129107618665,
                          0.0013333558200794592, 0.00015403530424776529, 1.5252672924850737e-05,
                          1.3215451633221434e-06, 1.0205905413765595e-07, 7.070977866508139e-09});
  }
  x = (slope * x + T{1}) * power;
}

/// A whole vector of one number. It is not const, because GCC makes one instruction of a limit only if it
/// does not know its value.
template <class T, int Value>
alignas(64) inline constinit std::array<T, 16> limit_of = [] {
  std::array<T, 16> all{};
  all.fill(Value);
  return all;
}();

/// x = 2^min(x, Highest)
template <int Highest, class V>
RBFSVM_INLINE inline void exp2_up_to(V& x) {
  V limit;
  load(limit, limit_of<lane_of<V>, -exponent_bias<lane_of<V>>>.data());
  raise_to(x, limit);
  load(limit, limit_of<lane_of<V>, Highest>.data());
  lower_to(x, limit);
  exp2_in_range(x);
}

/// 1 / sqrt(x) within 4%, for x that is not negative: halving the bits halves the exponent.
template <class V>
RBFSVM_INLINE inline void rough_inverse_root(V& out, const V& x) {
  using bits = typename simd_of<V>::bits;
  constexpr auto start =
      static_cast<lane_of<bits>>(sizeof(lane_of<V>) == 4 ? 0x5f376000 : 0x5fe6ec0000000000);
  bits own;
  copy_bits(own, x);
  own = start - (own >> 1);
  copy_bits(out, own);
}

/// x = sqrt(max(x, 0)), to a few units in the last place. Each of Goldschmidt's steps squares the error.
template <class V>
RBFSVM_INLINE inline void square_root(V& x) {
  using T = lane_of<V>;
  V half_inverse;
  load(half_inverse, limit_of<T, 0>.data());
  raise_to(x, half_inverse);
  rough_inverse_root(half_inverse, x);
  x *= half_inverse;
  half_inverse *= T{0.5};
#pragma GCC unroll 4
  for (int step = 0; step < (sizeof(T) == 4 ? 3 : 4); ++step) {
    const V error = T{0.5} - x * half_inverse;
    x += x * error;
    half_inverse += half_inverse * error;
  }
}

/// The sine and cosine of pi * angle, to an absolute error of a few units in the last place.
template <class V>
RBFSVM_INLINE inline void sin_cos_pi(V& sine, V& cosine, const V& angle) {
  using T = lane_of<V>;
  V x = angle;
  typename simd_of<V>::bits odd;
  split_integer(x, odd, 0);
  raise_to(x, V{} - T{0.5});  // only an angle too large to have a fraction is outside
  lower_to(x, V{} + T{0.5});
  const V square = x * x;
  if constexpr (sizeof(T) == 4) {
    polynomial(sine, square,
               std::array{3.1415926400772034, -5.167710076668315, 2.550077386528912, -0.5982904112834275,
                          0.07765591227601387});
    polynomial(cosine, square,
               std::array{1.0, -4.934802196986985, 4.0587114146834375, -1.3352399607008951,
                          0.23507436832239592, -0.024627111595228457});
  } else {
    polynomial(sine, square,
               std::array{3.1415926535897927, -5.1677127800497855, 2.5501640398618677, -0.599264528825224,
                          0.08214587881631043, -0.0073703643265304155, 0.0004659870158043378,
                          -2.113362735205297e-05});
    polynomial(cosine, square,
               std::array{1.0, -4.934802200544679, 4.058712126416736, -1.3352627688518803, 0.2353306302721577,
                          -0.02580689002587539, 0.001929562652479866, -0.00010458286368326585,
                          4.166399462726949e-06});
  }
  V sign = V{} + T{1};
  typename simd_of<V>::bits sign_bits;
  copy_bits(sign_bits, sign);
  sign_bits |= odd << (8 * sizeof(T) - 1);
  copy_bits(sign, sign_bits);
  sine *= x * sign;
  cosine *= sign;
}

}  // namespace rbfsvm::detail
