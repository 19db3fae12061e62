#pragma once

// The compiler's vector types, and the choice of their width at run time.

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "../concepts.hpp"
#include "../errors.hpp"

/// Marks every function and lambda that touches a vector, so that it is compiled for the instruction set of
/// the loop that calls it. Such a function takes and returns vectors by reference only: by value, their
/// calling convention depends on the instruction set.
#define RBFSVM_INLINE __attribute__((always_inline))

namespace rbfsvm::detail {

/// The compiler's vector of `Bytes` bytes of T, and the integer vector with the same lanes.
/// Buffers always hold scalars, because a vector's alignment depends on the instruction set.
template <class T, int Bytes>
struct simd {
  using integer = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef T vector __attribute__((vector_size(Bytes)));
  typedef integer bits __attribute__((vector_size(Bytes)));
  // NOLINTEND(modernize-use-using)
  static constexpr int lanes = Bytes / static_cast<int>(sizeof(T));
};

template <class V>
using lane_of = std::remove_cvref_t<decltype(std::declval<V>()[0])>;
template <class V>
using simd_of = simd<lane_of<V>, sizeof(V)>;

/// Loads a vector, converting from float to double or back if the buffer holds the other type.
template <class V, class T>
RBFSVM_INLINE inline void load(V& to, const T* from) {
  typename simd<T, simd_of<V>::lanes * sizeof(T)>::vector stored;
  std::memcpy(&stored, from, sizeof(stored));
  to = __builtin_convertvector(stored, V);
}

template <class T, class V>
RBFSVM_INLINE inline void store(T* to, const V& from) {
  using stored_type = typename simd<T, simd_of<V>::lanes * sizeof(T)>::vector;
  const stored_type stored = __builtin_convertvector(from, stored_type);
  std::memcpy(to, &stored, sizeof(stored));
}

/// Copies the bits of one vector to another of the same size.
template <class To, class From>
RBFSVM_INLINE inline void copy_bits(To& to, const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  std::memcpy(&to, &from, sizeof(To));
}

template <class V>
RBFSVM_INLINE inline void broadcast(V& to, lane_of<V> value) {
  to = V{} + value;
}

template <class V>
RBFSVM_INLINE inline void raise_to(V& x, const V& floor) {
  x = x > floor ? x : floor;
}

template <class V>
RBFSVM_INLINE inline void lower_to(V& x, const V& ceiling) {
  x = x < ceiling ? x : ceiling;
}

/// Folds the lanes of `x` in a fixed tree. `fold(a, b)` leaves its result in a.
template <class V, class Fold>
RBFSVM_INLINE inline lane_of<V> fold_lanes(const V& x, const Fold& fold) {
  if constexpr (simd_of<V>::lanes == 2) {
    lane_of<V> first = x[0];
    const lane_of<V> second = x[1];
    fold(first, second);
    return first;
  } else {
    typename simd<lane_of<V>, sizeof(V) / 2>::vector halves[2];
    copy_bits(halves, x);
    fold(halves[0], halves[1]);
    return fold_lanes(halves[0], fold);
  }
}

template <class V>
RBFSVM_INLINE inline lane_of<V> largest_lane(const V& x) {
  return fold_lanes(x, [](auto& a, const auto& b) RBFSVM_INLINE { raise_to(a, b); });
}

template <class V>
RBFSVM_INLINE inline lane_of<V> sum_of_lanes(const V& x) {
  return fold_lanes(x, [](auto& a, const auto& b) RBFSVM_INLINE { a += b; });
}

/// Calls `body.operator()<V>(i)` on whole vectors of T from `first`, and on vectors of one lane up to `last`.
template <class T, int Bytes, class Body>
RBFSVM_INLINE inline void for_lanes(Index first, Index last, const Body& body) {
  for (; first + simd<T, Bytes>::lanes <= last; first += simd<T, Bytes>::lanes) {
    body.template operator()<typename simd<T, Bytes>::vector>(first);
  }
  for (; first < last; ++first) body.template operator()<typename simd<T, sizeof(T)>::vector>(first);
}

/// Overwrites the low `Bits` of each lane with its position, counted from `first`. The largest such value
/// then tells where it came from, at the price of a little precision.
template <int Bits, class V>
RBFSVM_INLINE inline void tag_with_position(V& x, Index first) {
  using integer = typename simd_of<V>::integer;
  static constexpr integer lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  typename simd_of<V>::bits bits;
  typename simd_of<V>::bits positions;
  copy_bits(bits, x);
  load(positions, lane_numbers);
  bits = (bits & (~integer{0} << Bits)) | (positions + static_cast<integer>(first));
  copy_bits(x, bits);
}

template <int Bits, class T>
int tagged_position(T x) {
  using integer = typename simd<T, 16>::integer;
  return static_cast<int>(std::bit_cast<integer>(x) & ~(~integer{0} << Bits));
}

/// Calls `loop.operator()<Bytes>()` compiled for the baseline instruction set: SSE2 or NEON at 16 bytes.
template <int Bytes, class Loop>
[[gnu::noinline]] auto run_baseline(const Loop& loop) {
  return loop.template operator()<Bytes>();
}

#if defined(__x86_64__) && !defined(RBFSVM_VECTOR_BYTES)

template <class Loop>
[[gnu::target("avx2,fma")]] auto run_avx2(const Loop& loop) {
  return loop.template operator()<32>();
}

template <class Loop>
[[gnu::target("avx2,fma,avx512f,avx512dq,avx512vl")]] auto run_avx512(const Loop& loop) {
  return loop.template operator()<64>();
}

/// Runs `loop`, a lambda `[&]<int Bytes>() RBFSVM_INLINE {...}`, with the widest vectors that this processor
/// has. Start threads outside it: an OpenMP region inside would lose the instruction set.
template <class Loop>
auto vectorised(const Loop& loop) {
#ifndef RBFSVM_NO_AVX512
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) return run_avx512(loop);
#endif
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_avx2(loop);
  return run_baseline<16>(loop);
}

#else

// Defining RBFSVM_VECTOR_BYTES as 16, 32 or 64 in a whole program fixes the width, under the compiler's own
// instruction set. That is how every width is tested on any machine.
#ifndef RBFSVM_VECTOR_BYTES
#define RBFSVM_VECTOR_BYTES 16
#endif

template <class Loop>
auto vectorised(const Loop& loop) {
  return run_baseline<RBFSVM_VECTOR_BYTES>(loop);
}

#endif

}  // namespace rbfsvm::detail
