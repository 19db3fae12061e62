#pragma once

// Finds the items and the rows that repeat earlier ones, in linear time.

#include <bit>
#include <functional>

#include "samples.hpp"

namespace rbfsvm::detail {

/// For each i below `count`, the first j for which `same(j, i)`. Those must have the same `hash`.
template <class Hash, class Same>
list<int> first_of_each(Index count, const Hash& hash, const Same& same) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))) + 1;
  std::vector<int> table(std::size_t{1} << bits, -1);
  list<int> firsts(count);
  for (int i = 0; i < count; ++i) {
    auto slot = static_cast<std::size_t>(hash(i) * 0x9e3779b97f4a7c15 >> (64 - bits));
    while (table[slot] >= 0 && !same(table[slot], i)) slot = (slot + 1) & (table.size() - 1);
    firsts[i] = table[slot] = table[slot] >= 0 ? table[slot] : i;
  }
  return firsts;
}

/// For each row, the first that stores the same values in the same places.
template <class T>
list<int> first_copies(const samples<T>& x) {
  list<std::uint64_t> hashes(x.rows());
  parallel_blocks(x.rows(), 1024, times(32, x.stored()), [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      const row_view<T> row = x.row(i);
      std::uint64_t hash = 0;
      for (Index k = 0; k < row.size; ++k) {
        const auto value =
            std::bit_cast<std::uint64_t>(static_cast<double>(row.values[k]) + 0.0);  // never -0
        const std::uint64_t mixed =
            (value ^ (value >> 32) ^ static_cast<unsigned>(row.column(k))) * 0xbf58476d1ce4e5b9;
        hash += (mixed ^ (mixed >> 29)) * static_cast<std::uint64_t>(2 * k + 1);
      }
      hashes[i] = hash;
    }
  });
  return first_of_each(
      x.rows(), [&](int i) { return hashes[i]; },
      [&](int i, int j) { return hashes[i] == hashes[j] && identical(x.row(i), x.row(j)); });
}

/// Numbers without their repeats, in the order in which they first appear.
struct distinct_numbers {
  list<int> items;
  list<int> places;  ///< in `items`, of each number that was given

  [[gnu::noinline]] explicit distinct_numbers(slice<int> numbers) : items(numbers.begin(), numbers.end()) {
    if (std::adjacent_find(numbers.begin(), numbers.end(), std::greater_equal<>()) == numbers.end()) {
      places = indices(numbers.size());
      return;
    }
    places = first_of_each(
        numbers.size(), [&](int i) { return static_cast<std::uint64_t>(numbers[i]); },
        [&](int i, int j) { return numbers[i] == numbers[j]; });
    int count = 0;
    for (int i = 0; i < numbers.size(); ++i) {
      items[count] = numbers[i];
      places[i] = places[i] == i ? count++ : places[places[i]];
    }
    items.resize(count);
  }

  /// For each item, the sum of the values that go with its repeats.
  [[nodiscard]] list<double> totals(slice<double> values) const {
    list<double> sums(items.size());
    for (Index i = 0; i < values.size(); ++i) sums[places[i]] += values[i];
    return sums;
  }

  /// The reverse: each repeat's sum gets the value of its item.
  void add_to_each(const list<double>& values, double* sums) const {
    for (Index i = 0; i < places.size(); ++i) sums[i] += values[places[i]];
  }
};

}  // namespace rbfsvm::detail
