#pragma once

// Numbers, names and paths as text, whatever the locale.

#include <array>
#include <charconv>
#include <format>
#include <iomanip>
#include <rbfsvm/rbfsvm.hpp>
#include <sstream>
#include <string>

namespace support {

/// The shortest text that reads back as the same number.
template <class T>
std::string to_text(T number) {
  std::array<char, 32> digits;
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

using rbfsvm::to_number;

/// Words, or a number to six digits.
struct phrase {
  // NOLINTBEGIN(google-explicit-constructor)
  phrase(const std::convertible_to<std::string_view> auto& words) : text(std::string_view(words)) {}
  phrase(std::integral auto whole) : text(to_text(whole)) {}
  phrase(std::floating_point auto number) : text(std::format("{:.6g}", number)) {}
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

/// For a CSV file. A spreadsheet would run text that starts like a formula, unless an apostrophe marks it.
inline std::string csv_cell(const std::string& text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0 && !to_number(text);
  if (!formula && text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  std::ostringstream cell;
  cell << std::quoted((formula ? "'" : "") + text, '"', '"');
  return cell.str();
}

/// One word for a POSIX shell.
inline std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_./:=,+-").contains(static_cast<char>(c));
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

/// Names are UTF-8, which Windows would not assume.
inline std::filesystem::path path_of(const std::string& name) {
  return std::u8string(name.begin(), name.end());
}

inline std::string name_of(const std::filesystem::path& path) {
  const std::u8string name = path.u8string();
  return {name.begin(), name.end()};
}

/// Rows of cells in columns, of which the first is flush left.
inline std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t j = 0; j < row.size(); ++j) widths[j] = std::max(widths[j], row[j].size());
  }
  std::string text;
  for (const auto& row : rows) {
    text += row[0] + std::string(widths[0] - row[0].size(), ' ');
    for (std::size_t j = 1; j < row.size(); ++j)
      text += std::string(widths[j] + 2 - row[j].size(), ' ') + row[j];
    text += '\n';
  }
  return text;
}

}  // namespace support
