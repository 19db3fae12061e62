#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "../concepts.hpp"

namespace rbfsvm::detail {

/// A std::vector with what allocates kept out of line.
template <class Cell>
struct cells : std::vector<Cell> {
  cells() = default;
  [[gnu::noinline]] cells(const cells&) = default;
  cells(cells&&) noexcept = default;
  [[gnu::noinline]] cells& operator=(const cells&) = default;
  [[gnu::noinline]] cells& operator=(cells&&) noexcept = default;
  [[gnu::noinline]] ~cells() = default;

  [[gnu::noinline]] void resize(std::size_t size) { std::vector<Cell>::resize(size); }
};

/// A sequence with Eigen's signed sizes and subscripts. All lists of plain items share one vector of bytes,
/// because a std::vector for each type would take a seventh of a consumer's compile time. So `push_back` is
/// a call, and a parser's inner loop takes a std::vector.
template <class T>
class list {
  static constexpr bool is_plain = std::is_trivially_copyable_v<T>;
  using cell = std::conditional_t<is_plain, std::byte, T>;
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  static constexpr std::size_t cells_in_item = is_plain ? sizeof(T) : 1;

 public:
  using value_type = T;

  list() = default;
  [[gnu::noinline]] explicit list(Index size) { resize(size); }
  [[gnu::noinline]] list(Index size, const T& item) : list(size) { std::fill_n(data(), size, item); }
  template <std::forward_iterator Iterator>
  list(Iterator first, Iterator last) {
    append(first, last);
  }
  list(std::initializer_list<T> items) { append(items); }

  [[nodiscard]] Index size() const { return end() - begin(); }
  [[nodiscard]] bool empty() const { return end() == begin(); }
  [[nodiscard]] T* data() { return reinterpret_cast<T*>(cells_.data()); }
  [[nodiscard]] const T* data() const { return reinterpret_cast<const T*>(cells_.data()); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] T* end() { return reinterpret_cast<T*>(cells_.data() + cells_.size()); }
  [[nodiscard]] const T* end() const { return reinterpret_cast<const T*>(cells_.data() + cells_.size()); }
  [[nodiscard]] T& back() { return end()[-1]; }
  [[nodiscard]] const T& back() const { return end()[-1]; }
  T& operator[](Index i) { return data()[i]; }
  const T& operator[](Index i) const { return data()[i]; }
  bool operator==(const list& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

  void resize(Index count) {
    const Index before = size();
    cells_.resize(static_cast<std::size_t>(count) * cells_in_item);
    if constexpr (is_plain && !std::is_trivial_v<T>) {
      for (Index i = before; i < count; ++i) data()[i] = T{};
    }
  }
  void clear() { resize(0); }

  [[gnu::noinline]] T& push_back(T item) {
    resize(size() + 1);
    return back() = std::move(item);
  }

  template <class Iterator>
  [[gnu::noinline]] void append(Iterator first, Iterator last) {
    const Index before = size();
    resize(before + std::distance(first, last));
    for (T* to = data() + before; first != last; ++first) *to++ = static_cast<T>(*first);
  }
  void append(std::initializer_list<T> items) { append(items.begin(), items.end()); }

  template <class Holds>
  void erase_if(const Holds& holds) {
    resize(std::remove_if(begin(), end(), holds) - begin());
  }

 private:
  cells<cell> cells_;
};

/// A read-only std::span with Eigen's signed sizes and subscripts.
template <class T>
class slice {
 public:
  slice() = default;  // `slice{}` is empty; a tile's arrays of them are left uninitialised
  slice(const T* data, Index size) : data_(data), size_(size) {}
  // NOLINTBEGIN(google-explicit-constructor)
  slice(const list<T>& items) : slice(items.data(), items.size()) {}
  slice(const std::vector<T>& items) : slice(items.data(), std::ssize(items)) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  const T& operator[](Index i) const { return data_[i]; }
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
  std::sort(items.begin(), items.end());
  items.resize(std::unique(items.begin(), items.end()) - items.begin());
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
  for (Index k = 0; k < result.size(); ++k) result[k] = static_cast<int>(k * total / result.size());
  return result;
}

/// items[chosen[0]], items[chosen[1]], ...
template <class Items>
[[gnu::noinline]] auto gather(const Items& items, slice<int> chosen) {
  list<std::remove_cvref_t<decltype(items[0])>> result(chosen.size());
  for (Index i = 0; i < chosen.size(); ++i) result[i] = items[chosen[i]];
  return result;
}

}  // namespace rbfsvm::detail
