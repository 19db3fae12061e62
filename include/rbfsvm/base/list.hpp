#pragma once

// Sequences with Eigen's signed sizes and subscripts, and the ways to pick items from them.

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <numeric>
#include <vector>

#include "sizes.hpp"

namespace rbfsvm::detail {

/// Subscripts are checked in unoptimised builds, and wherever RBFSVM_CHECK_BOUNDS is defined. NDEBUG alone
/// cannot decide, because a plain -O2 must have full speed.
constexpr void check_bounds([[maybe_unused]] Index i, [[maybe_unused]] Index size) {
#if !defined(__OPTIMIZE__) || defined(RBFSVM_CHECK_BOUNDS)
  assert(0 <= i && i < size);
#endif
}

/// The members that allocate or free are kept out of line. Inlining them at each use gains nothing, and slows
/// compilation.
template <class T>
class list : public std::vector<T> {
  using base = std::vector<T>;

 public:
  list() = default;
  [[gnu::noinline]] explicit list(Index size) : base(static_cast<std::size_t>(size)) {}
  [[gnu::noinline]] list(Index size, const T& item) : list(size) { std::fill_n(this->data(), size, item); }
  template <std::forward_iterator Iterator>
  [[gnu::noinline]] list(Iterator first, Iterator last)
      : list(static_cast<Index>(std::distance(first, last))) {
    std::transform(first, last, this->data(), [](const auto& item) { return static_cast<T>(item); });
  }
  list(std::initializer_list<T> items) : base(items) {}
  [[gnu::noinline]] list(const list&) = default;
  list(list&&) noexcept = default;
  [[gnu::noinline]] list& operator=(const list&) = default;
  [[gnu::noinline]] list& operator=(list&&) noexcept = default;
  [[gnu::noinline]] ~list() = default;

  [[nodiscard]] Index size() const { return static_cast<Index>(base::size()); }
  T& operator[](Index i) { return check_bounds(i, size()), this->data()[i]; }
  const T& operator[](Index i) const { return check_bounds(i, size()), this->data()[i]; }

  [[gnu::noinline]] void resize(Index count) { base::resize(static_cast<std::size_t>(count)); }
  [[gnu::noinline]] T& push_back(T item) { return this->emplace_back(std::move(item)); }
  [[gnu::noinline]] void append(const list& items) {
    resize(size() + items.size());
    std::copy_backward(items.data(), items.data() + items.size(), this->data() + size());
  }

  template <class Holds>
  void erase_if(const Holds& holds) {
    resize(static_cast<Index>(std::remove_if(this->data(), this->data() + size(), holds) - this->data()));
  }
};

/// Some adjacent items, read-only.
template <class T>
class slice {
 public:
  slice() = default;  // `slice{}` is empty; a tile's arrays of them are left uninitialised
  slice(const T* data, Index size) : data_(data), size_(size) {}
  // NOLINTNEXTLINE(google-explicit-constructor)
  slice(const std::vector<T>& items) : slice(items.data(), size_of(items)) {}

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
[[gnu::noinline]] void sort_distinct(list<T>& items) {
  T* first = items.data();
  std::sort(first, first + items.size());
  items.resize(static_cast<Index>(std::unique(first, first + items.size()) - first));
}

/// 0, 1, ..., count - 1.
[[gnu::noinline]] inline list<int> indices(Index count) {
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
[[gnu::noinline]] inline list<int> places_in(slice<int> order) {
  list<int> places(order.size());
  for (int k = 0; k < order.size(); ++k) places[order[k]] = k;
  return places;
}

/// Up to `most` evenly spaced numbers below `total`.
[[gnu::noinline]] inline list<int> spread_over(Index total, Index most) {
  list<int> result(std::min(total, most));
  for (Index k = 0; k < result.size(); ++k) result[k] = static_cast<int>(tally{k} * total / result.size());
  return result;
}

/// items[chosen[0]], items[chosen[1]], ...
template <class Items>
[[gnu::noinline]] auto gather(const Items& items, slice<int> chosen) {
  list<std::remove_cvref_t<decltype(items[0])>> result(chosen.size());
  for (Index i = 0; i < chosen.size(); ++i) result[i] = items[chosen[i]];
  return result;
}

/// The reverse: to[chosen[k]] = items[k].
template <class T>
[[gnu::noinline]] void scatter(const list<T>& items, slice<int> chosen, list<T>& to) {
  for (Index k = 0; k < chosen.size(); ++k) to[chosen[k]] = items[k];
}

}  // namespace rbfsvm::detail
