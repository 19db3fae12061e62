#pragma once

// Which variables are worth working on: the active set for shrinking, and the next working set.

#include "../../matrix/submatrix.hpp"
#include "../kkt.hpp"

namespace rbfsvm::detail {

/// The variables that have moved, and how far each has fallen. Adding those multiples of their rows to the
/// gradient brings it up to date.
struct moves {
  list<int> places;
  list<double> falls;

  /// `before[k]` was the value of variable `chosen[k]`.
  [[gnu::noinline]] moves(const variables& v, slice<int> chosen, const list<double>& before)
      : places(where(chosen.size(), [&](int k) { return before[k] != v.value[chosen[k]]; })),
        falls(places.size()) {
    for (Index k = 0; k < places.size(); ++k) {
      falls[k] = before[places[k]] - v.value[chosen[places[k]]];
      places[k] = chosen[places[k]];
    }
  }
};

/// The variables that are part of a violating pair, or would be if their gradient changed by `slack`. Every
/// free one is among them. The others can be shrunk.
inline list<int> active_set(const variables& v, const violations& found, double slack) {
  list<int> chosen(v.size());
  Index count = 0;
  for (int group = 0; group < max_groups; ++group) {
    const extremes& e = found.group[group];
    const double low = std::min(e.low, e.middle()) - slack;
    const double high = std::max(e.up, e.middle()) + slack;
    for (Index i = v.begin(group); i < v.end(group); ++i) {
      chosen[count] = static_cast<int>(i);
      count += (static_cast<int>(v.value[i] < v.upper[i]) & static_cast<int>(v.gradient[i] >= low)) |
               (static_cast<int>(v.value[i] > v.lower[i]) & static_cast<int>(v.gradient[i] <= high));
    }
  }
  chosen.resize(count);
  return chosen;
}

/// How far a variable's gradient is past the middle of its group's gap, in a direction that is open to it.
inline double wish_to_move(const variables& v, const violations& found, Index i) {
  const double excess = v.gradient[i] - found.group[v.group_of(i)].middle();
  return std::max(v.value[i] < v.upper[i] ? excess : -HUGE_VAL,
                  v.value[i] > v.lower[i] ? -excess : -HUGE_VAL);
}

/// Appends a group's worst violators. Its variables are dealt into `buckets`, and each gives the one that
/// most wants to rise and the one that most wants to fall. That takes one pass and no sorting.
inline void add_violators(const variables& v, const violations& found, int group, Index buckets,
                          list<int>& chosen) {
  constexpr int bits = 31;  // enough for any position
  constexpr double absent = 1e300;
  const double middle = found.group[group].middle();
  const double reach = found.group[group].gap() / 2;
  list<double> best(2 * buckets, -absent);
  vectorised([&]<int Bytes>() RBFSVM_INLINE {
    for (Index first = v.begin(group); first < v.end(group); first += buckets) {
      double* leaders = best.data();
      for_lanes<double, Bytes>(first, std::min(first + buckets, v.end(group)),
                               [&]<class V>(Index i) RBFSVM_INLINE {
                                 V wishes[2];
                                 load_gradients(wishes[0], wishes[1], v, i, absent);
                                 wishes[0] -= middle;
                                 wishes[1] = middle - wishes[1];
#pragma GCC unroll 2
                                 for (Index side = 0; side < 2; ++side) {
                                   V leader;
                                   load(leader, leaders + side * buckets + i - first);
                                   tag_with_position<bits>(wishes[side], i);
                                   raise_to(leader, wishes[side]);
                                   store(leaders + side * buckets + i - first, leader);
                                 }
                               });
    }
  });
  for (const double wish : best) {
    if (wish > -reach) chosen.push_back(tagged_position<bits>(wish));
  }
}

/// A round costs a kernel entry for each pair in its working set, and one for each variable and each move.
/// Larger sets make better moves, and repay their cost where the variables are many. Where entries are dear,
/// the cost is the rows of variables that move and move back, and small sets have fewer of those.
inline Index working_set_size(Index variables, double entry_cost) {
  constexpr double dear = 250;
  if (is_one_block(variables, entry_cost)) return variables;
  if (entry_cost > dear) return variables > 40'000 ? 512 : variables > 10'000 ? 256 : 128;
  return variables > 12'000 ? max_working_set : variables > 2500 ? 512 : 256;
}

/// About `size` variables, ascending: the free ones of the last working set, up to half, and violators.
inline list<int> next_working_set(const variables& v, const violations& found, const list<int>& last,
                                  Index size) {
  if (v.size() <= size) return indices(v.size());
  list<int> chosen = last;
  chosen.erase_if([&](int i) { return !v.is_free(i); });
  if (const Index count = chosen.size(); count > size / 2) {
    for (Index k = 0; k < size / 2; ++k) chosen[k] = chosen[k * count / (size / 2)];
    chosen.resize(size / 2);
  }
  const Index groups = v.groups();
  const Index buckets = (size - chosen.size()) / (2 * groups) / 8 * 8;  // whole vectors
  for (int group = 0; group < groups; ++group) {
    if (found.group[group].gap() > 0) add_violators(v, found, group, buckets, chosen);
  }
  sort_distinct(chosen);
  return chosen;
}

}  // namespace rbfsvm::detail
