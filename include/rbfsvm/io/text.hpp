#pragma once

#include <optional>

#include "../base/threads.hpp"
#include "files.hpp"

// Lines, words and numbers, whatever the locale.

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
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 127; }, '?');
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
  const auto* first = std::find_if_not(line.begin(), line.end(), is_blank);
  const auto* last = std::find_if(first, line.end(), is_blank);
  line = {last, line.end()};
  return {first, last};
}

/// Reads a number from the start of [first, last). Returns its end, or null if there is none that T can hold.
template <class T>
const char* read_number(const char* first, const char* last, T& value) {
  if (last - first > 1 && *first == '+' && first[1] != '-') ++first;
  if constexpr (std::floating_point<T>) {
    double wide = 0;
    const auto [end, error] = std::from_chars(first, last, wide);
    if (error != std::errc() || !(std::abs(wide) <= std::numeric_limits<T>::max())) return nullptr;
    value = static_cast<T>(wide);
    return end;
  } else {
    const auto [end, error] = std::from_chars(first, last, value);
    return error == std::errc() ? end : nullptr;
  }
}

/// The finite number that is the whole of `word`.
template <class T = double>
std::optional<T> to_number(std::string_view word) {
  T value{};
  const char* last = word.data() + word.size();
  if (word.empty() || read_number(word.data(), last, value) != last) return std::nullopt;
  return value;
}

/// The shortest text that reads back as the same number.
template <class T>
void append_number(std::string& text, T value) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

/// How people and programs write that a value is unknown.
inline bool means_missing(std::string_view word) {
  if (word.size() > 9) return false;
  const std::string lower =
      lower_case(word.starts_with('-') || word.starts_with('+') ? word.substr(1) : word);
  constexpr std::string_view marks[] = {"?", "na", "n/a", "#n/a", "nan", "null", "inf", "infinity"};
  return word.empty() || std::find(std::begin(marks), std::end(marks), lower) != std::end(marks);
}

/// Whole lines of a file.
struct text_block {
  std::string text;
  Index first_line = 1;
};

/// Reads a text stream a block of lines at a time.
class line_blocks {
 public:
  /// With `quotes`, a block does not end inside double quotes.
  line_blocks(std::istream& in, std::string_view name, bool quotes) : in_(in), name_(name), quotes_(quotes) {
    more_ = read_more(in_, name_, pending_, 4096);
    check_is_text();
    if (pending_.starts_with("\xef\xbb\xbf")) pending_.erase(0, 3);
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Empty text at the end.
  text_block next() {
    std::size_t end = 0;
    for (std::size_t size = block_bytes; end == 0; size *= 2) {
      if (more_) more_ = read_more(in_, name_, pending_, size);
      if (line_ == 1 && pending_.find('\n') == std::string::npos)
        bare_returns_ = pending_.find('\r') < pending_.size() - 1;
      if (bare_returns_) std::replace(pending_.begin(), pending_.end(), '\r', '\n');
      end = more_ ? last_boundary() : pending_.size();
      if (!more_) break;
      if (size > max_line_bytes)
        file_place{name_, line_}.fail(
            {"a line, or a quoted cell, is longer than ", max_line_bytes, " bytes"});
    }
    text_block block{std::move(pending_), line_};
    pending_ = block.text.substr(end);
    block.text.resize(end);
    for (std::string_view rest = block.text; !rest.empty(); ++line_) take_line(rest);
    return block;
  }

  /// Calls `parse(block)` on several threads, and `use` on the results in order, from `first` to the end.
  template <class Parse, class Use>
  void parse_all(text_block first, const Parse& parse, const Use& use) {
    const Index batch = 8 * Index{thread_count()};
    list<text_block> blocks{std::move(first)};
    while (!blocks.empty()) {
      while (blocks.size() < batch && (more_ || !pending_.empty())) blocks.push_back(next());
      list<decltype(parse(blocks[0]))> results(blocks.size());
      parallel_for(blocks.size(), heavy_work, [&](Index k) { results[k] = parse(blocks[k]); });
      for (auto& result : results) use(result);
      blocks.clear();
      if (more_ || !pending_.empty()) blocks.push_back(next());
    }
  }

 private:
  static constexpr std::size_t block_bytes = 65'000;
  static constexpr std::size_t max_line_bytes = std::size_t{1} << 29;

  void check_is_text() const {
    const auto refuse = [&](std::string_view cause) { file_place{name_, 1}.fail({cause}); };
    const std::string_view start = pending_;
    for (const std::string_view magic : {"\x1f\x8b", "BZh9",
                                         "\xfd"
                                         "7zXZ",
                                         "PK\x03\x04", "\x28\xb5\x2f\xfd"}) {
      if (start.starts_with(magic))
        refuse("this is a compressed file or a spreadsheet; unpack it, or save it as CSV");
    }
    if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") ||
        start.find('\0') != std::string_view::npos) {
      refuse("this is UTF-16 or binary, from column 1 on; save it as UTF-8 text");
    }
  }

  /// The end of the last whole line, or 0.
  [[nodiscard]] std::size_t last_boundary() const {
    std::size_t end = pending_.rfind('\n') + 1;
    if (!quotes_ || pending_.find('"') == std::string::npos) return end;
    const auto quotes_between = [&](std::size_t first, std::size_t last) {
      return std::count(pending_.data() + first, pending_.data() + last, '"');
    };
    for (auto open = quotes_between(0, end); open % 2 == 1;) {
      const std::size_t earlier = end < 2 ? 0 : pending_.rfind('\n', end - 2) + 1;
      open -= quotes_between(earlier, end);
      end = earlier;
    }
    return end;
  }

  std::istream& in_;
  std::string name_;
  bool quotes_;
  std::string pending_;
  Index line_ = 1;
  bool more_ = true;
  bool bare_returns_ = false;  ///< the line ends of classic Mac OS
};

/// A small text file, whole.
inline std::string read_text(std::istream& in, std::string_view name) {
  line_blocks blocks(in, name, false);
  std::string text;
  for (text_block block = blocks.next(); !block.text.empty(); block = blocks.next()) text += block.text;
  return text;
}

}  // namespace rbfsvm::detail
