#pragma once

// CSV as in RFC 4180, with any separator and decimal mark.

#include <map>

#include "text.hpp"

namespace rbfsvm::detail {

/// Takes one record off `text`, as trimmed cells without their outer quotes. Returns the lines that it took,
/// or 0 if a quote is not closed properly. A space as the separator stands for any run of blanks.
inline Index take_record(std::string_view& text, char separator, list<std::string_view>& cells) {
  cells.clear();
  Index lines = 1;
  const char* next = text.data();
  const char* last = next + text.size();
  const auto is_padding = [&](char c) { return is_blank(c) && (c != separator || c == ' '); };
  const auto ends_cell = [&](char c) {
    return c == separator || c == '\n' || (separator == ' ' && c == '\t');
  };
  for (bool more = true; more;) {
    next = std::find_if_not(next, last, is_padding);
    const char* start = next;
    if (next != last && *next == '"') {
      do {
        next = std::find(next + 1, last, '"');
        if (next == last) return 0;
        ++next;
      } while (next != last && *next == '"');
      lines += static_cast<Index>(count_of('\n', {start, next}));
      cells.push_back(trim({start + 1, next - 1}));
      while (next != last && !ends_cell(*next)) {
        if (!is_blank(*next++)) return 0;
      }
    } else {
      next = std::find_if(next, last, ends_cell);
      cells.push_back(trim({start, next}));
    }
    more = next != last && *next != '\n';
    if (next != last) ++next;
  }
  text = {next, last};
  if (separator == ' ' && cells.back().empty()) cells.resize(cells.size() - 1);
  return lines;
}

/// Spreadsheets pad their rows with empty cells.
inline void drop_padding(list<std::string_view>& cells) {
  while (!cells.empty() && cells.back().empty()) cells.resize(cells.size() - 1);
}

template <class T = double>
std::optional<T> cell_number(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.') return to_number<T>(cell);
  if (cell.contains('.')) return std::nullopt;
  std::string copy(cell);
  std::replace(copy.begin(), copy.end(), decimal_mark, '.');
  return to_number<T>(copy);
}

/// A number under either decimal mark.
inline std::optional<double> any_number(std::string_view cell) {
  if (const auto number = to_number(cell)) return number;
  return cell.size() < 40 && cell.contains(',') ? cell_number(cell, ',') : std::nullopt;
}

struct csv_record {
  list<std::string_view> cells;
  Index line = 0;
  std::string_view rest;  ///< the text from this record on
  Index numbers = 0;      ///< of the cells

  [[nodiscard]] std::string_view operator[](Index column) const {
    return column < cells.size() ? cells[column] : "";
  }
};

/// The first records that are not empty. A badly quoted line counts as one cell.
inline list<csv_record> first_records(std::string_view text, Index line, char separator, Index most) {
  list<csv_record> records;
  while (!text.empty() && records.size() < most) {
    csv_record record{{}, line, text};
    const Index lines = take_record(text, separator, record.cells);
    if (lines == 0) record.cells = {take_line(text)};
    drop_padding(record.cells);
    line += std::max<Index>(lines, 1);
    for (const std::string_view cell : record.cells)
      record.numbers += static_cast<Index>(any_number(cell).has_value());
    if (!record.cells.empty()) records.push_back(std::move(record));
  }
  return records;
}

/// The separator under which the most rows with numbers are equally long, and then mostly numbers. The comma
/// comes late, because it is also a decimal mark. Blanks also stand inside cells, so they never beat a
/// separator that fits a header and every row.
inline char find_separator(std::string_view text) {
  char best = ',';
  bool fits_header = false;
  std::array<Index, 3> most{};
  std::pair<Index, char> among_words{1, ','};  // for a table without any number
  for (const char candidate : {'\t', ';', '|', ',', ' '}) {
    const list<csv_record> rows = first_records(text, 1, candidate, 30);
    std::map<Index, Index> of_width;
    Index even_rows = 0;
    std::array<Index, 3> score{};  // rows of the commonest width; rows of mostly numbers; rows with any
    for (const csv_record& row : rows) {
      if (row.cells.size() > 1 && row.cells.size() == rows.back().cells.size() && candidate != ' ')
        ++even_rows;
      if (row.cells.size() < 2 || row.numbers == 0) continue;
      score = {std::max(score[0], ++of_width[row.cells.size()]),
               score[1] + static_cast<Index>(row.numbers + 1 >= row.cells.size()), score[2] + 1};
    }
    among_words = std::max(among_words, {even_rows, candidate});
    if (candidate == ' ' && ((score[0] <= most[0] && fits_header) || score[0] < among_words.first)) break;
    if (score <= most) continue;
    most = score;
    best = candidate;
    fits_header = std::any_of(rows.begin(), rows.end(), [&](const csv_record& row) {
      return row.numbers == 0 && of_width[row.cells.size()] == score[0];
    });
  }
  return most[0] > 0 ? best : among_words.second;
}

}  // namespace rbfsvm::detail
