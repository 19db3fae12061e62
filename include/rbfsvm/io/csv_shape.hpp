#pragma once

// Works out a CSV file's separator, header and decimal mark from its first rows, and refuses to guess where
// they leave it open.

#include "csv_columns.hpp"

namespace rbfsvm {

namespace detail {

class csv_shape : public csv_columns {
 public:
  char separator = 0;
  char decimal_mark = '.';

  text_block body;  ///< the first block, from its first row of data on

  csv_shape(const text_block& first, std::string_view file, const csv_options& options) {
    place_ = {file, first.first_line};
    std::string_view text = first.text;
    separator = options.separator;
    if (std::string_view rest = text;
        lower_case(text.substr(0, 4)) == "sep=" && text.size() > 4) {  // Excel's hint
      separator = separator == 0 ? text[4] : separator;
      take_line(rest);
      text = rest;
      ++place_.line;
    }
    if (separator == 0) separator = find_separator(text);
    rows_ = first_records(text, place_.line, separator, 200);
    if (rows_.empty()) fail<file_error>({file, " has no rows of data"});
    find_width();
    find_numeric(options, true);
    skip_to_data(options);
    find_numeric(options, false);
    body = {std::string(rows_[0].rest), rows_[0].line};
    place_.line = rows_[0].line;
    decimal_mark = options.decimal_mark != 0 ? options.decimal_mark : find_decimal_mark();
  }

 private:
  /// The commonest.
  void find_width() {
    std::map<Index, Index> counts;
    for (const csv_record& row : rows_) counts[row.cells.size()] += row.numbers > 0 ? 1000 : 1;
    for (const auto& [cells, count] : counts) width = width == 0 || count >= counts[width] ? cells : width;
  }

  /// A column holds numbers if most of its cells are, or if they vary far more than its words, which are then
  /// strays. While titles and the header are `among` the rows, only full ones with some number count.
  void find_numeric(const csv_options& options, bool among) {
    numeric_ = list<char>(width);
    const bool any =
        std::any_of(rows_.begin(), rows_.end(), [](const csv_record& row) { return row.numbers > 0; });
    for (Index j = 0; j < width && any; ++j) {
      list<std::string_view> numbers;
      list<std::string_view> words;
      for (const csv_record& row : rows_) {
        if ((among && (row.cells.size() != width || row.numbers == 0)) || options.is_missing(row[j]))
          continue;
        (any_number(row[j]) || means_infinity(row[j]) ? numbers : words).push_back(row[j]);
      }
      numeric_[j] = static_cast<char>(numbers.size() >= words.size());
      if (numeric_[j] != 0) continue;
      sort_distinct(numbers);
      sort_distinct(words);
      numeric_[j] = static_cast<char>(numbers.size() > 10 * words.size());
    }
  }

  /// In a table of words alone, a header is a first row of which no cell stands again below it.
  [[nodiscard]] bool is_header_of_words(Index start) const {
    if (std::ranges::contains(numeric_, 1) || rows_.size() < start + 3) return false;
    for (Index i = start + 1; i < rows_.size(); ++i) {
      for (Index j = 0; j < width; ++j) {
        if (rows_[i][j] == rows_[start][j]) return false;
      }
    }
    return true;
  }

  /// Names where the data has numbers. They may be numbers themselves, such as years, beside a label's name.
  [[nodiscard]] bool looks_like_header(const csv_record& row, bool may_be_short = false) const {
    Index words = 0;
    Index numbers = 0;
    for (Index j = 0; j < width; ++j) {
      if (is_label_name(row[j]) && row.cells.size() >= width) return true;
      if (numeric_[j] == 0 || means_missing(row[j]) || means_infinity(row[j])) continue;
      ++(any_number(row[j]) ? numbers : words);
    }
    return (may_be_short || row.cells.size() >= width) && words > 0 && numbers == 0;
  }

  /// How well a row names the columns, beside a title above it or a row of units below.
  static std::pair<bool, std::size_t> naming(const csv_record& row) {
    std::set<std::string_view> distinct(row.cells.begin(), row.cells.end());
    distinct.erase("");
    return {std::any_of(distinct.begin(), distinct.end(), is_label_name), distinct.size()};
  }

  /// Drops titles and the header. A row that may be damaged data stays, and is reported when it is read.
  void skip_to_data(const csv_options& options) {
    const std::optional<bool> header = options.header;
    const auto is_data = [&](const csv_record& row) {
      Index numbers = 0;
      for (Index j = 0; j < width; ++j) numbers += static_cast<Index>(numeric_[j] != 0 && any_number(row[j]));
      return row.cells.size() >= width && 2 * numbers > std::count(numeric_.begin(), numeric_.end(), 1);
    };
    const auto is_title = [&](const csv_record& row) {
      return row[0].starts_with('#') || (row.numbers == 0 && row.cells.size() < width);
    };
    Index start = 0;
    while (start < rows_.size() && is_title(rows_[start]) && !is_data(rows_[start]) &&
           !looks_like_header(rows_[start]))
      ++start;
    Index names_row = -1;
    Index data_row = start + 1;
    for (Index i = start; i < rows_.size() && header.value_or(true); ++i) {
      if (looks_like_header(rows_[i], names_row >= 0)) {  // a row of units may end early
        if (names_row < 0 || naming(rows_[i]) >= naming(rows_[names_row])) names_row = i;
        data_row = i + 1;
      }
      if (is_data(rows_[i]) || !std::ranges::contains(numeric_, 1)) break;
    }
    if (names_row < 0 && start < rows_.size()) {
      if (header ? *header : is_header_of_words(start)) names_row = start;
      if (!header) refuse_numbered_header(start);
    }
    if (names_row >= 0) {
      for (const std::string_view cell : rows_[names_row].cells) names.push_back(unescape(cell));
      if (names[0].starts_with("# ")) names[0].erase(0, 2);  // NumPy's header
      width = size_of(names);

      start = data_row;
      index_names();
    }
    rows_ = {rows_.begin() + start, rows_.end()};
    if (rows_.empty()) fail<file_error>({place_.file, " has no rows of data"});
  }

  /// 0, 1, 2, ... above fractions is what pandas writes for unnamed columns, but it could be data.
  void refuse_numbered_header(Index start) const {
    bool numbered = width > 2 && start + 1 < rows_.size();
    for (Index j = 0; j < width && numbered; ++j) {
      numbered = rows_[start][j] == std::to_string(j) &&
                 (j > 1 || rows_[start + 1][j].find_first_of(".,") != std::string_view::npos);
    }
    if (numbered)
      file_place{place_.file, rows_[start].line}.fail(
          {"0, 1, 2, ... may be a header or data; set header (--header or --no-header)"});
  }

  /// 1,234 is a thousand and more to some, and one and a bit to others. Only other cells can tell.
  [[nodiscard]] char find_decimal_mark() const {
    const csv_record* doubtful = nullptr;
    Index doubtful_column = 0;
    for (const csv_record& row : rows_) {
      for (Index j = 0; j < std::min(width, row.cells.size()); ++j) {
        const std::size_t mark = row[j].find_first_of(".,");
        if (mark == std::string_view::npos || !any_number(row[j])) continue;
        const double size = std::abs(any_number(row[j]).value_or(0));
        if (row[j].size() != mark + 4 || size < 1 || size >= 1000) return row[j][mark];
        if (doubtful != nullptr || row[j][mark] == '.') continue;
        doubtful = &row;
        doubtful_column = j;
      }
    }
    if (doubtful == nullptr) return '.';
    file_place{place_.file, doubtful->line}.fail(
        {describe(doubtful_column), " holds ", quote((*doubtful)[doubtful_column]),
         ", whose comma may mark decimals or thousands; set decimal_mark (--decimal-comma), or "
         "remove thousands separators"});
  }
};

}  // namespace detail
}  // namespace rbfsvm
