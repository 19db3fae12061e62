#pragma once

// Works out a CSV file's layout from its first rows, and refuses to guess where they leave it open.

#include "csv_columns.hpp"

namespace rbfsvm {

namespace detail {

class csv_layout : public csv_columns {
 public:
  char separator = 0;
  char decimal_mark = '.';

  list<Index> features;  ///< the column of each feature
  std::optional<Index> label;
  text_block body;  ///< the first block, from its first row of data on

  csv_layout(const text_block& first, std::string_view file, const csv_options& options) {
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
    find_columns();
    skip_to_data(options.header);
    body = {std::string(rows_[0].rest), rows_[0].line};
    place_.line = rows_[0].line;
    choose_columns(options);
    decimal_mark = options.decimal_mark != 0 ? options.decimal_mark : find_decimal_mark();
    rows_.clear();
  }

  [[nodiscard]] schema as_schema(const csv_options& options) const {
    schema found{.label_column = label, .ignored_columns = options.ignored_columns};
    if (names.empty()) return found;
    if (label) found.label_heading = name(*label);
    for (const Index j : features) found.feature_names.push_back(name(j));
    return found;
  }

 private:
  /// The commonest width, and which columns hold numbers.
  void find_columns() {
    std::map<Index, Index> counts;
    for (const csv_record& row : rows_) counts[row.cells.size()] += row.numbers > 0 ? 1000 : 1;
    for (const auto& [cells, count] : counts) width = width == 0 || count >= counts[width] ? cells : width;
    list<Index> votes(width);
    for (const csv_record& row : rows_) {
      if (row.cells.size() != width || row.numbers == 0) continue;
      for (Index j = 0; j < width; ++j) votes[j] += any_number(row[j]) ? 1 : means_missing(row[j]) ? 0 : -1;
    }
    for (const Index vote : votes) numeric_.push_back(static_cast<char>(vote >= 0));
  }

  /// Names where the data has numbers. They may be numbers themselves, such as years, beside a label's name.
  [[nodiscard]] bool looks_like_header(const csv_record& row) const {
    Index words = 0;
    Index numbers = 0;
    for (Index j = 0; j < width; ++j) {
      if (is_label_name(row[j]) && row.cells.size() >= width) return true;
      if (numeric_[j] == 0 || means_missing(row[j])) continue;
      ++(any_number(row[j]) ? numbers : words);
    }
    return row.cells.size() >= width && words > 0 && numbers == 0;
  }

  /// How well a row names the columns, beside a title above it or a row of units below.
  static std::pair<bool, std::size_t> naming(const csv_record& row) {
    std::set<std::string_view> distinct(row.cells.begin(), row.cells.end());
    distinct.erase("");
    return {std::any_of(distinct.begin(), distinct.end(), is_label_name), distinct.size()};
  }

  /// Drops titles and the header. A row that may be damaged data stays, and is reported when it is read.
  void skip_to_data(std::optional<bool> header) {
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
      if (looks_like_header(rows_[i])) {
        if (names_row < 0 || naming(rows_[i]) >= naming(rows_[names_row])) names_row = i;
        data_row = i + 1;
      }
      if (is_data(rows_[i])) break;
    }
    if (names_row < 0 && start < rows_.size()) {
      if (header.value_or(false)) names_row = start;
      if (!header) refuse_numbered_header(start);
    }
    if (names_row >= 0) {
      for (const std::string_view cell : rows_[names_row].cells) names.push_back(unescape(cell));
      if (names[0].starts_with("# ")) names[0].erase(0, 2);  // NumPy's header
      width = size_of(names);
      numeric_.resize(width);
      start = data_row;
      index_names();
    }
    rows_ = {rows_.begin() + start, rows_.end()};
    if (rows_.empty()) fail<file_error>({place_.file, " has no rows of numbers"});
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
          {"0, 1, 2, ... may be a header or data; set the option header (--header or --no-header)"});
  }

  void choose_columns(const csv_options& options) {
    list<char> taken(width);
    // An unnamed first column holds the row numbers of pandas or R.
    taken[0] = static_cast<char>(!names.empty() && names[0].empty());
    for (const std::string& unwanted : options.ignored_columns) {
      const auto column = column_named(unwanted);
      if (column) taken[*column] = 1;
      if (!column && options.features == 0) refuse_name(unwanted);  // a test file need not have it
    }
    const bool by_name = !names.empty() && !options.feature_names.empty();
    for (Index k = 0; by_name && k < size_of(options.feature_names); ++k) {
      const std::string& wanted = slice<std::string>(options.feature_names)[k];
      const auto column = column_named(wanted, taken);
      if (!column)
        fail<file_error>(
            {place_.file, " has no column named ", quote(wanted), ", which the training file had"});
      taken[features.push_back(*column)] = 1;
    }
    const list<int> free = where(width, [&](int j) { return taken[j] == 0; });
    const list<Index> others(free.begin(), free.end());
    const bool unlabelled = others.empty() || options.labels == label_kind::none ||
                            others.size() == (by_name ? 0 : options.features);
    // Beside features that are known by name, columns that the training file lacked are no labels.
    const bool strangers = by_name && !options.usual_label_heading.empty() &&
                           options.label_column.index() == 0 &&
                           std::none_of(others.begin(), others.end(), [&](Index j) {
                             return j == column_named(options.usual_label_heading) || is_label_name(name(j));
                           });
    if (!unlabelled && !strangers) label = find_label(options, others);
    if (!by_name) {
      features = others;
      features.erase_if([&](Index j) { return j == label; });
    }
    if (features.empty())
      place_.fail({"there is only one column, so no features beside the label; check the separator"});
    if (options.features > 0 && features.size() != options.features) {
      place_.fail(
          {"there are ", features.size(), " feature columns, but ", options.features, " are expected"});
    }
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
         ", whose comma may mark decimals or thousands; set the option decimal_mark (--decimal-comma), or "
         "remove thousands separators"});
  }
};

}  // namespace detail
}  // namespace rbfsvm
