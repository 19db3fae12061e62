#pragma once

// A classifier has an output for each pair of classes i < j, in the order (0, 1), (0, 2), ..., (1, 2), ...
// Its scores are positive for j.

#include "../data/samples.hpp"

namespace rbfsvm::detail {

constexpr Index pair_number(Index i, Index j, Index classes) {
  return i * (2 * classes - i - 1) / 2 + j - i - 1;
}
constexpr Index pair_count(Index classes) { return classes * (classes - 1) / 2; }

/// Calls `use(pair, i, j)` for each pair, in order.
template <class Use>
void for_each_class_pair(Index classes, const Use& use) {
  for (Index i = 0, pair = 0; i < classes; ++i) {
    for (Index j = i + 1; j < classes; ++j) use(pair++, i, j);
  }
}

struct class_pair {
  int negative = 0;
  int positive = 0;
};

inline list<class_pair> class_pairs(Index classes) {
  list<class_pair> pairs(pair_count(classes));
  for_each_class_pair(classes, [&](Index pair, Index i, Index j) {
    pairs[pair] = {static_cast<int>(i), static_cast<int>(j)};
  });
  return pairs;
}

/// The class of the support vector that has these coefficients: a sign tells on which side of its pair it is.
inline int class_of(const row_view<double>& coefficients, const list<class_pair>& pairs) {
  if (coefficients.size == 0) return 0;
  const class_pair& pair = pairs[coefficients.columns[0]];
  return coefficients.values[0] > 0 ? pair.positive : pair.negative;
}

}  // namespace rbfsvm::detail
