#pragma once

// What the gradient says about a point: its KKT gap, the multipliers and the objective.

#include "../base/simd.hpp"
#include "cluster.hpp"
#include "problem.hpp"

namespace rbfsvm::detail {

/// In one group, the largest gradient of a variable that can rise, and the least of one that can fall.
struct extremes {
  double up = -HUGE_VAL;
  double low = HUGE_VAL;

  [[nodiscard]] double gap() const { return std::max(0.0, up - low); }
  [[nodiscard]] double middle() const {
    if (std::isinf(up)) return std::isinf(low) ? 0 : low;
    return std::isinf(low) ? up : (up + low) / 2;
  }
};

struct violations {
  extremes group[max_groups];

  [[nodiscard]] double gap() const { return std::max(group[0].gap(), group[1].gap()); }

  [[nodiscard]] violations across(const cluster& ranks) const {
    double all[] = {group[0].up, -group[0].low, group[1].up, -group[1].low};
    ranks.largest(all, 4);
    return {{{all[0], -all[1]}, {all[2], -all[3]}}};
  }
};

/// The gradients of the variables from i on: `rising` where they can rise and `falling` where they can fall.
/// Elsewhere the first is -absent and the second +absent.
template <class V>
RBFSVM_INLINE inline void load_gradients(V& rising, V& falling, const variables& v, Index i, double absent) {
  V now;
  V bound;
  load(now, v.value.data() + i);
  load(rising, v.gradient.data() + i);
  load(bound, v.lower.data() + i);
  falling = now > bound ? rising : V{} + absent;
  load(bound, v.upper.data() + i);
  rising = now < bound ? rising : V{} - absent;
}

inline violations measure(const variables& v) {
  return vectorised([&]<int Bytes>() RBFSVM_INLINE {
    violations result;
    for (int group = 0; group < max_groups; ++group) {
      using wide = typename simd<double, Bytes>::vector;
      extremes& e = result.group[group];
      wide up = wide{} - HUGE_VAL;
      wide low = wide{} + HUGE_VAL;
      for_lanes<double, Bytes>(v.begin(group), v.end(group), [&]<class V>(Index i) RBFSVM_INLINE {
        V rising;
        V falling;
        load_gradients(rising, falling, v, i, HUGE_VAL);
        if constexpr (sizeof(V) == Bytes) {
          raise_to(up, rising);
          lower_to(low, falling);
        } else {
          e = {std::max<double>(e.up, +rising[0]), std::min<double>(e.low, +falling[0])};
        }
      });
      low = -low;
      e = {std::max(e.up, largest_lane(up)), std::min(e.low, -largest_lane(low))};
    }
    return result;
  });
}

/// The solution at v, for a problem whose gradient at 0 is `p`.
inline solution conclude(const variables& v, const list<double>& p, const cluster& ranks = {}) {
  const violations found = measure(v).across(ranks);
  solution result;
  result.value = v.value;
  result.gap = found.gap();
  result.highest_rising = found.group[0].up;
  for (int group = 0; group < max_groups; ++group) {
    double sum = 0;
    double count = 0;
    for (Index i = v.begin(group); i < v.end(group); ++i) {
      if (v.value[i] == 0) continue;
      result.quadratic += v.value[i] * (p[i] - v.gradient[i]);
      result.linear += v.value[i] * p[i];
      if (!v.is_free(i)) continue;
      sum += v.gradient[i];
      ++count;
    }
    count = ranks.total(count);
    result.multiplier[static_cast<std::size_t>(group)] =
        count > 0 ? ranks.total(sum) / count : found.group[group].middle();
  }
  result.quadratic = ranks.total(result.quadratic);
  result.linear = ranks.total(result.linear);
  return result;
}

[[noreturn]] inline void fail_to_converge(double gap, double tolerance, std::string_view because) {
  fail<convergence_error>(
      {"training stopped at a KKT gap of ", gap, ", for a tolerance of ", tolerance, ": ", because,
       ". The likely cause is unscaled features, or a C that is very large for this kernel; "
       "scale the features, lower C, or raise gamma or the tolerance"});
}

}  // namespace rbfsvm::detail
