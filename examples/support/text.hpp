#pragma once

// Numbers to text and back, whatever the locale.

#include <array>
#include <charconv>
#include <rbfsvm/io/numbers.hpp>
#include <string>

namespace support {

/// By default the shortest text that reads back as the same number. `format` goes to std::to_chars.
template <class T, class... Format>
std::string to_text(T number, Format... format) {
  std::array<char, 400> digits;  // the largest double, written out
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number, format...).ptr};
}

inline std::string fixed(double value, int decimals) {
  return to_text(value, std::chars_format::fixed, decimals);
}

using rbfsvm::to_number;

/// Words, or a number to six digits.
struct phrase {
  // NOLINTBEGIN(google-explicit-constructor)
  phrase(const std::convertible_to<std::string_view> auto& words) : text(std::string_view(words)) {}
  phrase(std::integral auto whole) : text(to_text(whole)) {}
  phrase(std::floating_point auto number) : text(to_text(number, std::chars_format::general, 6)) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text;
};

inline std::string sentence(std::initializer_list<phrase> parts) {
  std::string text;
  for (const phrase& part : parts) text += part.text;
  return text;
}

/// A user's text for a terminal: in quotes, and without control characters.
inline std::string quote(std::string text) {
  for (char& c : text) c = static_cast<unsigned char>(c) < ' ' || c == 127 ? '?' : c;
  return "'" + text + "'";
}

}  // namespace support
