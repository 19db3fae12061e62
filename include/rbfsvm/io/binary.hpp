#pragma once

// Numbers as little-endian bytes.

#include <bit>
#include <cstring>

#include "files.hpp"

namespace rbfsvm::detail {

static_assert(std::numeric_limits<double>::is_iec559 && std::endian::native == std::endian::little,
              "model files need IEEE 754 numbers and a little-endian processor");

/// 64-bit FNV-1a, taken over 8-byte words; the last is padded with zeros.
inline std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (std::size_t k = 0; k < bytes.size(); k += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + k, std::min<std::size_t>(8, bytes.size() - k));
    hash = (hash ^ word) * 0x100000001b3;
  }
  return hash;
}

class byte_writer {
 public:
  std::string bytes;

  template <class T>
  void items(const T* values, Index count) {
    if (count > 0)
      bytes.append(reinterpret_cast<const char*>(values), static_cast<std::size_t>(count) * sizeof(T));
  }
  void whole(std::int64_t value) { items(&value, 1); }
  void number(double value) { items(&value, 1); }

  /// A count, then the items.
  template <class Items>
  void array(const Items& values) {
    whole(size_of(values));
    items(values.data(), size_of(values));
  }

  void texts(const std::vector<std::string>& all) {
    whole(size_of(all));
    for (const std::string& text : all) array(text);
  }
};

/// Throws std::invalid_argument where the bytes cannot be what is asked for. No count is believed beyond the
/// bytes that are left.
class byte_reader {
 public:
  explicit byte_reader(std::string_view bytes) : bytes_(bytes) {
    require_range("its size", std::ssize(bytes), 0, std::numeric_limits<Index>::max());
  }

  [[nodiscard]] Index left() const { return size_of(bytes_); }

  template <class T>
  list<T> items(tally count) {
    if (count < 0 || count > left() / Index{sizeof(T)}) fail({"a count is larger than the rest of the file"});
    list<T> values(static_cast<Index>(count));
    if (count > 0) std::memcpy(values.data(), bytes_.data(), static_cast<std::size_t>(count) * sizeof(T));
    bytes_.remove_prefix(static_cast<std::size_t>(count) * sizeof(T));
    if constexpr (std::floating_point<T>) {
      for (const T value : values) require_finite("every number", static_cast<double>(value));
    }
    return values;
  }

  Index whole(std::string_view name, Index least, Index most) {
    return static_cast<Index>(require_range(name, items<std::int64_t>(1)[0], least, most));
  }
  bool flag(std::string_view name) { return whole(name, 0, 1) == 1; }
  double number() { return items<double>(1)[0]; }

  template <class T>
  list<T> array() {
    return items<T>(whole("a count", 0, left()));
  }

  std::string text() {
    const list<char> letters = array<char>();
    return {letters.begin(), letters.end()};
  }

  std::vector<std::string> texts() {
    std::vector<std::string> all;
    for (Index count = whole("a count", 0, left()); count > 0; --count) all.push_back(text());
    return all;
  }

 private:
  std::string_view bytes_;
};

}  // namespace rbfsvm::detail
