#pragma once

// Lines, words and numbers, whatever the locale.

#include <optional>

#include "files.hpp"
#include "numbers.hpp"

namespace rbfsvm::detail {

/// A place in a file, for messages.
struct file_place {
  std::string_view file;
  Index line = 0;

  [[noreturn]] void fail(std::initializer_list<phrase> cause) const {
    detail::fail<file_error>({file, ", line ", line, ": ", sentence(cause)});
  }
};

/// A user's text for a message: in quotes, short, and without control characters.
inline std::string quote(std::string_view text) {
  std::string shown(text.substr(0, 40));
  std::replace_if(shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 127; }, '?');
  return "'" + shown + (text.size() > 40 ? "...'" : "'");
}

inline std::size_t count_of(char wanted, std::string_view text) {
  return static_cast<std::size_t>(std::count(text.begin(), text.end(), wanted));
}

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

/// Takes the first line off `text`.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

/// Takes the first word off `line`. It is empty at the end.
inline std::string_view take_word(std::string_view& line) {
  const std::string_view::iterator first = std::find_if_not(line.begin(), line.end(), is_blank);
  const std::string_view::iterator last = std::find_if(first, line.end(), is_blank);
  line = {last, line.end()};
  return {first, last};
}

inline bool means_infinity(std::string_view word) {
  const std::string lower =
      lower_case(word.substr(word.starts_with('-') || word.starts_with('+') ? 1 : 0, 9));
  return lower == "inf" || lower == "infinity";
}

/// How people and programs write that a value is unknown.
inline bool means_missing(std::string_view word) {
  if (word.size() > 5 || (!word.empty() && word[0] >= '0' && word[0] <= '9')) return false;
  const std::string lower = lower_case(word);
  constexpr std::string_view marks[] = {"?", "na", "n/a", "#n/a", "nan", "-nan", "null"};
  return word.empty() || std::ranges::contains(marks, lower);
}

}  // namespace rbfsvm::detail
