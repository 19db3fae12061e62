#pragma once

// The limits of size, and arithmetic on sizes. Eigen's Index may have as few as 32 bits.

#include <algorithm>
#include <cstdint>

#include "build_checks.hpp"

namespace rbfsvm {

/// Rows, columns and sparse non-zeros are indexed by int, as in Eigen's sparse matrices.
inline constexpr Index max_index = std::numeric_limits<int>::max();

/// The most values that one Gram or feature matrix may store: 32 GiB of doubles, if an Index counts that far.
inline constexpr Index max_matrix_values =
    static_cast<Index>(std::min<std::int64_t>(std::int64_t{1} << 32, std::numeric_limits<Index>::max()));

namespace detail {

/// A count of bytes, entries or steps, which may pass the largest Index.
using tally = std::int64_t;

template <class T>
constexpr tally bytes_of(tally count) {
  return count * tally{sizeof(T)};
}

/// For estimates of work.
constexpr double times(Index a, Index b) { return static_cast<double>(a) * static_cast<double>(b); }

/// The number of values in a matrix that is about to be stored.
inline Index area(Index rows, Index cols) {
  if (tally{rows} * cols <= std::numeric_limits<Index>::max()) return rows * cols;
  fail({"a matrix of ", rows, " by ", cols, " is too large for a 32-bit Eigen::Index"});
}

/// The size of a standard container.
template <class Items>
constexpr Index size_of(const Items& items) {
  return static_cast<Index>(std::size(items));
}

/// How many of the ascending items are below `value`. If it is among them, that is its place.
template <class Items, class T>
Index count_below(const Items& items, const T& value) {
  return static_cast<Index>(std::lower_bound(items.begin(), items.end(), value) - items.begin());
}

constexpr Index divide_up(Index count, Index size) { return count == 0 ? 0 : (count - 1) / size + 1; }
constexpr Index round_up(Index count, Index size) { return divide_up(count, size) * size; }

}  // namespace detail
}  // namespace rbfsvm
