#pragma once

// Random draws.

#include <cmath>
#include <cstdint>
#include <numbers>

#include "../errors.hpp"
#include "list.hpp"

namespace rbfsvm {

/// Seeded draws that are the same with every standard library, which those of <random>'s distributions are
/// not. The bits come from SplitMix64 (Steele, Lea and Flood, 2014).
class random_source {
 public:
  explicit random_source(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  /// Uniform in [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  /// Uniform in {0, ..., count - 1}.
  Index below(Index count) { return static_cast<Index>(bits() % static_cast<std::uint64_t>(count)); }

  /// Standard normal, by the Box-Muller transform.
  double normal() {
    has_spare_ = !has_spare_;
    if (!has_spare_) return spare_;
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    const double angle = 2 * std::numbers::pi * uniform();
    spare_ = radius * std::sin(angle);
    return radius * std::cos(angle);
  }

  /// `count` distinct numbers below `total`, in random order.
  detail::list<int> choose(Index count, Index total) {
    detail::require_range("count", count, 0, total);
    detail::list<int> chosen = detail::indices(total);
    for (Index i = 0; i < count; ++i) std::swap(chosen[i], chosen[i + below(total - i)]);
    chosen.resize(count);
    return chosen;
  }

 private:
  std::uint64_t state_;
  double spare_ = 0;
  bool has_spare_ = false;
};

}  // namespace rbfsvm
