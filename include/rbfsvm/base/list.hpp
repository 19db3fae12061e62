#pragma once

// Sequences with Eigen's signed sizes and subscripts, and the ways to pick items from them.

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <numeric>
#include <vector>

#include "../concepts.hpp"

namespace rbfsvm::detail {

/// Subscripts are checked in unoptimised builds, and wherever RBFSVM_CHECK_BOUNDS is defined. NDEBUG alone
/// cannot decide, because a plain -O2 must have full speed.
constexpr void check_bounds([[maybe_unused]] Index i, [[maybe_unused]] Index size) {
#if !defined(__OPTIMIZE__) || defined(RBFSVM_CHECK_BOUNDS)
  assert(0 <= i && i < size);
#endif
}

template <class T>
class list : public std::vector<T> {
  using base = std::vector<T>;

 public:
  list() = default;
  explicit list(Index size) : base(static_cast<std::size_t>(size)) {}
  list(Index size, const T& item) : base(static_cast<std::size_t>(size), item) {}
  template <std::forward_iterator Iterator>
  list(Iterator first, Iterator last) : list(std::distance(first, last)) {
    std::transform(first, last, this->begin(), [](const auto& item) { return static_cast<T>(item); });
  }
  list(std::initializer_list<T> items) : base(items) {}

  [[nodiscard]] Index size() const { return static_cast<Index>(base::size()); }
  T& operator[](Index i) { return check_bounds(i, size()), this->data()[i]; }
  const T& operator[](Index i) const { return check_bounds(i, size()), this->data()[i]; }

  void resize(Index count) { base::resize(static_cast<std::size_t>(count)); }
  T& push_back(T item) { return this->emplace_back(std::move(item)); }
  void append(const list& items) { this->insert(this->end(), items.begin(), items.end()); }

  template <class Holds>
  void erase_if(const Holds& holds) {
    std::erase_if(*this, holds);
  }
};

/// Some adjacent items, read-only.
template <class T>
class slice {
 public:
  slice() = default;  // `slice{}` is empty; a tile's arrays of them are left uninitialised
  slice(const T* data, Index size) : data_(data), size_(size) {}
  // NOLINTNEXTLINE(google-explicit-constructor)
  slice(const std::vector<T>& items) : slice(items.data(), std::ssize(items)) {}

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  const T& operator[](Index i) const { return check_bounds(i, size_), data_[i]; }
  /// At most `count` items from `first` on.
  [[nodiscard]] slice part(Index first, Index count) const {
    return {data_ + first, std::min(count, size_ - first)};
  }

 private:
  const T* data_;
  Index size_;
};

/// Sorts the items, and keeps one of each.
template <class T>
void sort_distinct(list<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

/// 0, 1, ..., count - 1.
inline list<int> indices(Index count) {
  list<int> result(count);
  std::iota(result.begin(), result.end(), 0);
  return result;
}

/// The numbers below `count` for which `holds` is true. It has no branch, which would be a guess.
template <class Holds>
list<int> where(Index count, const Holds& holds) {
  list<int> result(count);
  Index found = 0;
  for (int i = 0; i < count; ++i) {
    result[found] = i;
    found += static_cast<Index>(holds(i));
  }
  result.resize(found);
  return result;
}

/// The place of each of 0, 1, ... in `order`.
inline list<int> places_in(slice<int> order) {
  list<int> places(order.size());
  for (int k = 0; k < order.size(); ++k) places[order[k]] = k;
  return places;
}

/// Up to `most` evenly spaced numbers below `total`.
inline list<int> spread_over(Index total, Index most) {
  list<int> result(std::min(total, most));
  for (Index k = 0; k < result.size(); ++k) result[k] = static_cast<int>(k * total / result.size());
  return result;
}

/// items[chosen[0]], items[chosen[1]], ...
template <class Items>
auto gather(const Items& items, slice<int> chosen) {
  list<std::remove_cvref_t<decltype(items[0])>> result(chosen.size());
  for (Index i = 0; i < chosen.size(); ++i) result[i] = items[chosen[i]];
  return result;
}

/// The reverse: to[chosen[k]] = items[k].
template <class T>
void scatter(const list<T>& items, slice<int> chosen, list<T>& to) {
  for (Index k = 0; k < chosen.size(); ++k) to[chosen[k]] = items[k];
}

}  // namespace rbfsvm::detail
