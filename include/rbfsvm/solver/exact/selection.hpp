#pragma once

#include "../problem.hpp"

// Which variables are worth working on.

namespace rbfsvm::detail {

/// The variables that are part of a violating pair, or would be if their pull changed by `slack`. Every free
/// one is among them. The others are settled.
inline list<int> unsettled(const variables& v, const extremes& e, double slack) {
  list<int> chosen(v.size());
  Index count = 0;
  for (int group = 0; group < max_groups; ++group) {
    const double low = std::min(e.bottom(group), e.middle(group)) - slack;
    const double high = std::max(e.top(group), e.middle(group)) + slack;
    for (Index i = v.begin(group); i < v.end(group); ++i) {
      chosen[count] = static_cast<int>(i);
      count += (static_cast<int>(v.value[i] < v.upper[i]) & static_cast<int>(v.pull[i] >= low)) |
               (static_cast<int>(v.value[i] > v.lower[i]) & static_cast<int>(v.pull[i] <= high));
    }
  }
  chosen.resize(count);
  return chosen;
}

/// Appends a group's worst violators. Its variables are dealt into `hands`, and each hand gives the one that
/// most wants to rise and the one that most wants to fall. That takes one pass and no sorting.
inline void add_violators(const variables& v, const extremes& e, int group, Index hands, list<int>& chosen) {
  constexpr int bits = 31;
  constexpr double absent = 1e300;
  const double middle = e.middle(group);
  const double reach = e.gap(group) / 2;
  list<double> best(2 * hands, -absent);
  vectorised([&]<int Bytes>() RBFSVM_INLINE {
    for (Index first = v.begin(group); first < v.end(group); first += hands) {
      double* leaders = best.data();
      for_lanes<double, Bytes>(first, std::min(first + hands, v.end(group)),
                               [&]<class V>(Index i) RBFSVM_INLINE {
                                 V wishes[2];
                                 v.load_pulls(wishes[0], wishes[1], i, absent);
                                 wishes[0] -= middle;
                                 wishes[1] = middle - wishes[1];
#pragma GCC unroll 2
                                 for (Index side = 0; side < 2; ++side) {
                                   V leader;
                                   load(leader, leaders + side * hands + i - first);
                                   tag_with_position<bits>(wishes[side], i);
                                   raise_to(leader, wishes[side]);
                                   store(leaders + side * hands + i - first, leader);
                                 }
                               });
    }
  });
  for (const double wish : best) {
    if (wish > -reach) chosen.push_back(tagged_position<bits>(wish));
  }
}

/// About `size` variables, ascending: the free ones of the last working set, up to half, and violators.
inline list<int> next_working_set(const variables& v, const extremes& e, const list<int>& last, Index size) {
  if (v.size() <= size) return indices(v.size());
  list<int> chosen = last;
  chosen.erase_if([&](int i) { return !v.is_free(i); });
  if (const Index count = chosen.size(); count > size / 2) {
    for (Index k = 0; k < size / 2; ++k) chosen[k] = chosen[k * count / (size / 2)];
    chosen.resize(size / 2);
  }
  const Index groups = v.split < v.size() ? 2 : 1;
  const Index hands = (size - chosen.size()) / (2 * groups) / 8 * 8;
  for (int group = 0; group < groups; ++group) {
    if (e.gap(group) > 0) add_violators(v, e, group, hands, chosen);
  }
  sort_distinct(chosen);
  return chosen;
}

}  // namespace rbfsvm::detail
