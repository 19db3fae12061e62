#pragma once

// Reads a text stream a block of lines at a time, and parses the blocks on several threads.

#include "../base/threads.hpp"
#include "text.hpp"

namespace rbfsvm::detail {

/// Whole lines of a file.
struct text_block {
  std::string text;
  Index first_line = 1;
};

class line_blocks {
 public:
  line_blocks(std::istream& in, std::string_view name) : in_(in), name_(name) {
    check_is_text();
    if (pending_.starts_with("\xef\xbb\xbf")) pending_.erase(0, 3);
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  /// From now on, a block does not end inside double quotes.
  void mind_quotes() { quotes_ = true; }

  /// The first lines, or the start of a very long one. They are not taken.
  std::string_view peek() {
    if (more_ && pending_.size() < block_bytes) more_ = read_more(in_, name_, pending_, block_bytes);
    const std::string_view start = pending_;
    return more_ ? start.substr(0, start.find_last_of("\r\n")) : start;
  }

  /// Empty text at the end.
  text_block next() {
    std::size_t end = 0;
    for (std::size_t size = block_bytes; end == 0; size *= 2) {
      // What is pending holds no whole line, unless it is the start of the file.
      if (more_ && !(line_ == 1 && size == block_bytes))  // the constructor has read the first block
        more_ = read_more(in_, name_, pending_, std::min(size, max_line_bytes + 1 - pending_.size()));
      if (line_ == 1 && !pending_.contains('\n')) bare_returns_ = pending_.find('\r') < pending_.size() - 1;
      if (bare_returns_) std::replace(pending_.begin(), pending_.end(), '\r', '\n');
      end = more_ ? last_boundary() : pending_.size();
      if (!more_) break;
      if (end == 0 && pending_.size() > max_line_bytes)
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

  void check_is_text() {
    const auto refuse = [&](std::string_view cause) { file_place{name_, 1}.fail({cause}); };
    peek();
    const std::string_view start = pending_;
    constexpr std::string_view archives[][2] = {
        {"\x1f\x8b", "gzip"}, {"BZh", "bzip2"}, {"\3757zXZ", "xz"}, {"\x28\xb5\x2f\xfd", "zstd"}};
    for (const auto& [magic, program] : archives) {
      if (start.starts_with(magic) && (magic != "BZh" || start.find("1AY&SY") == 4))
        refuse(
            sentence({"this file is compressed by ", program, "; unpack it first, with ", program, " -d"}));
    }
    if (start.starts_with("PK\x03\x04") || start.starts_with("\xd0\xcf\x11\xe0"))
      refuse("this is a compressed zip archive or a spreadsheet; unpack it, or save it as CSV");
    std::string_view line;
    for (std::string_view rest = start; !rest.empty() && (line.empty() || line[0] == '%');)
      line = trim(take_line(rest));
    if (lower_case(line.substr(0, 9)) == "@relation")
      refuse("this is an ARFF file, which is not read; the lines after @data are CSV, so save those alone");
    if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") ||
        start.substr(0, 4096).contains('\0')) {
      refuse("this is UTF-16 or binary, from column 1 on; save it as UTF-8 text");
    }
  }

  /// The end of the last whole line, or 0.
  [[nodiscard]] std::size_t last_boundary() const {
    std::size_t end = pending_.rfind('\n') + 1;
    if (!quotes_ || !pending_.contains('"')) return end;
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
  bool quotes_ = false;
  std::string pending_;
  Index line_ = 1;
  bool more_ = true;
  bool bare_returns_ = false;  ///< the line ends of classic Mac OS
};

/// A small text file, whole.
inline std::string read_text(std::istream& in, std::string_view name) {
  line_blocks blocks(in, name);
  std::string text;
  for (text_block block = blocks.next(); !block.text.empty(); block = blocks.next()) text += block.text;
  return text;
}

}  // namespace rbfsvm::detail
