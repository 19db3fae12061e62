#pragma once

// Numbers from text and back, whatever the locale.

#include <charconv>
#include <optional>
#include <version>

#ifndef __cpp_lib_to_chars
#include <cerrno>
#include <clocale>
#include <cstdlib>
#if __has_include(<xlocale.h>)
#include <xlocale.h>
#endif
#endif

#include "../base/sizes.hpp"

namespace rbfsvm {
namespace detail {

/// As std::from_chars, which Emscripten's libc++ has for integers only. Null if there is no number that
/// double can hold.
inline const char* read_double(const char* first, const char* last, double& value) {
#ifdef __cpp_lib_to_chars
  const auto [end, error] = std::from_chars(first, last, value);
  return error == std::errc() ? end : nullptr;
#else
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string_view text(first, last);
  const std::string digits(text.substr(0, text.find_first_not_of("0123456789+-.eE")));
  char* end = nullptr;
  errno = 0;
  value = strtod_l(digits.c_str(), &end, plain);
  const bool underflow = errno == ERANGE && value == 0;
  return end == digits.c_str() || underflow || *first == '+' ? nullptr : first + (end - digits.c_str());
#endif
}

/// Reads a number from the start of [first, last). Returns its end, or null if there is none that T can hold.
template <class T>
const char* read_number(const char* first, const char* last, T& value) {
  if (last - first > 1 && *first == '+' && first[1] != '-') ++first;
  if constexpr (std::floating_point<T>) {
    double wide = 0;
    const char* end = read_double(first, last, wide);
    if (end == nullptr || !(std::abs(wide) <= std::numeric_limits<T>::max())) return nullptr;
    value = static_cast<T>(wide);
    return end;
  } else {
    const auto [end, error] = std::from_chars(first, last, value);
    return error == std::errc() ? end : nullptr;
  }
}

/// The shortest text that reads back as the same number.
template <class T>
void append_number(std::string& text, T value) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

}  // namespace detail

/// The finite number that is the whole of `word`, as the file readers take it.
template <class T = double>
std::optional<T> to_number(std::string_view word) {
  T value{};
  const char* last = word.data() + word.size();
  if (word.empty() || detail::read_number(word.data(), last, value) != last) return std::nullopt;
  return value;
}

}  // namespace rbfsvm
