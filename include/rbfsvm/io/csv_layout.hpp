#pragma once

#include <set>
#include <variant>

#include "csv_cells.hpp"
#include "dataset.hpp"

// Works out a CSV file's layout from its first rows, and refuses to guess where they leave it open.

namespace rbfsvm {

/// A column by its name in the header, in any letter case, or by its position: from 0, or from -1 for the
/// last.
using csv_column = std::variant<std::monostate, Index, std::string>;

struct csv_options {
  /// By default the one column of text, or the one named label, class, target or y, or the last.
  csv_column label_column = {};
  /// One of , ; | tab and space. By default the one that gives rows of numbers.
  char separator = 0;
  /// A point or a comma. By default the one that the numbers have.
  char decimal_mark = 0;
  /// By default, a first row of names is a header.
  std::optional<bool> header = {};
  label_kind labels = label_kind::automatic;
  /// The names of columns to leave out, such as identifiers or remarks.
  std::vector<std::string> ignored_columns = {};
  /// The rest are for a test file, from the training file. Labels get the same numbers. A file with just
  /// `features` columns has no labels. Columns are matched by name if both files have a header.
  std::vector<std::string> label_names = {};
  Index features = 0;
  std::vector<std::string> feature_names = {};
  /// Where the label is if nothing in this file says so.
  std::optional<Index> usual_label_column = {};
};

namespace detail {

class csv_layout {
 public:
  char separator = 0;
  char decimal_mark = '.';
  Index width = 0;
  std::vector<std::string> names;  ///< of all columns, if there is a header
  list<Index> features;            ///< the column of each feature
  std::optional<Index> label;
  text_block body;  ///< the first block, from its first row of data on

  csv_layout(const text_block& first, std::string_view file, const csv_options& options)
      : place_{file, first.first_line} {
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

  /// Such as: column 3 ('age').
  [[nodiscard]] std::string describe(Index column) const {
    return sentence(
        {"column ", column + 1, column < std::ssize(names) ? " (" + quote(name(column)) + ")" : ""});
  }
  [[nodiscard]] const std::string& name(Index column) const {
    return names[static_cast<std::size_t>(column)];
  }

  [[nodiscard]] std::vector<std::string> feature_names() const {
    std::vector<std::string> chosen;
    for (Index k = 0; k < features.size() && !names.empty(); ++k) chosen.push_back(name(features[k]));
    return chosen;
  }

 private:
  /// The separator under which the most rows are mostly numbers. The comma comes late, because it is also a
  /// decimal mark.
  [[nodiscard]] char find_separator(std::string_view text) const {
    char best = ',';
    std::pair<Index, Index> most{0, 0};
    for (const char candidate : {'\t', ';', '|', ',', ' '}) {
      std::pair<Index, Index> score{0, 0};
      for (const csv_record& row : first_records(text, 1, candidate, 30)) {
        const Index numbers = row.cells.size() > 1 ? row.numbers : 0;
        score.first += static_cast<Index>(numbers > 0 && numbers + 1 >= row.cells.size());
        score.second += static_cast<Index>(numbers > 0);
      }
      if (score > most) {
        most = score;
        best = candidate;
      }
    }
    return best;
  }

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

  static bool is_label_name(std::string_view name) {
    constexpr std::string_view usual[] = {"label", "labels", "class", "target"};
    return std::find(std::begin(usual), std::end(usual), lower_case(name)) != std::end(usual);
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
    for (Index i = start; i < rows_.size() && header.value_or(true); ++i) {
      if (looks_like_header(rows_[i])) names_row = i;
      if (is_data(rows_[i])) break;
    }
    if (names_row < 0 && start < rows_.size()) {
      if (header.value_or(false)) names_row = start;
      if (!header) refuse_numbered_header(start);
    }
    if (names_row >= 0) {
      for (const std::string_view cell : rows_[names_row].cells) names.push_back(unescape(cell));
      if (names[0].starts_with("# ")) names[0].erase(0, 2);  // NumPy's header
      width = std::ssize(names);
      numeric_.resize(width);
      start = names_row + 1;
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

  [[nodiscard]] std::optional<Index> column_named(std::string_view wanted) const {
    for (const bool exactly : {true, false}) {
      for (Index j = 0; j < std::ssize(names); ++j) {
        if (exactly ? name(j) == wanted : lower_case(name(j)) == lower_case(wanted)) return j;
      }
    }
    return std::nullopt;
  }

  [[noreturn]] void refuse_name(std::string_view wanted) const {
    fail<file_error>(
        {place_.file, " has no column named ", quote(wanted), names.empty() ? ", and no header" : ""});
  }

  /// A column's first cell that is not a number, or its first cell.
  [[nodiscard]] std::string example(Index column) const {
    const auto word = std::find_if(rows_.begin(), rows_.end(),
                                   [&](const csv_record& row) { return !any_number(row[column]); });
    return describe(column) + ", with " + quote((word != rows_.end() ? *word : rows_[0])[column]) + ",";
  }

  void choose_columns(const csv_options& options) {
    // An unnamed first column holds the row numbers of pandas or R.
    list<Index> others;
    for (Index j = !names.empty() && names[0].empty() ? 1 : 0; j < width; ++j) others.push_back(j);
    for (const std::string& unwanted : options.ignored_columns) {
      // A test file need not have it.
      const auto column = column_named(unwanted);
      if (!column && options.features == 0) refuse_name(unwanted);
      others.erase_if([&](Index j) { return j == column; });
    }
    const bool by_name = !names.empty() && !options.feature_names.empty();
    for (const std::string& wanted : by_name ? options.feature_names : std::vector<std::string>()) {
      auto column = std::find_if(others.begin(), others.end(), [&](Index j) { return name(j) == wanted; });
      if (column == others.end()) column = std::find(others.begin(), others.end(), column_named(wanted));
      if (column == others.end())
        fail<file_error>(
            {place_.file, " has no column named ", quote(wanted), ", which the training file had"});
      features.push_back(*column);
      others.erase_if([&](Index j) { return j == features.back(); });
    }
    const bool unlabelled =
        options.labels == label_kind::none || others.size() == (by_name ? 0 : options.features);
    if (!unlabelled) label = find_label(options, others);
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

  /// Whole numbers that repeat.
  [[nodiscard]] bool looks_like_classes(Index column) const {
    std::set<double> seen;
    for (const csv_record& row : rows_) {
      const double value = any_number(row[column]).value_or(0);
      if (value != std::trunc(value)) return false;
      seen.insert(value);
    }
    return std::ssize(seen) <= std::clamp<Index>(rows_.size() / 2, 2, 100);
  }

  [[nodiscard]] Index find_label(const csv_options& options, const list<Index>& columns) const {
    constexpr std::string_view remedy =
        "; name the label's with the option label_column (--label-column), and others with ignored_columns "
        "(--ignore)";
    if (const auto* position = std::get_if<Index>(&options.label_column)) {
      if (*position < -width || *position >= width)
        place_.fail({"the label's column is past the last of the ", width, " columns"});
      return (*position + width) % width;
    }
    if (const auto* wanted = std::get_if<std::string>(&options.label_column)) {
      const auto column = column_named(*wanted);
      if (!column) refuse_name(*wanted);
      return *column;
    }
    const auto where = [&](const auto& holds) {
      list<Index> found;
      std::copy_if(columns.begin(), columns.end(), std::back_inserter(found), holds);
      return found;
    };
    list<Index> found = where([&](Index j) { return !names.empty() && is_label_name(name(j)); });
    // With the features known by name, the other columns of a test file are no hint.
    if (found.empty() && !options.feature_names.empty())
      found = where([&](Index j) { return options.usual_label_column == j; });
    if (found.empty()) found = where([&](Index j) { return numeric_[j] == 0; });
    if (found.empty()) found = where([&](Index j) { return column_named("y") == j && !column_named("x"); });
    if (found.empty()) found = where([&](Index j) { return options.usual_label_column == j; });
    const bool last_will_do =
        options.labels == label_kind::numbers || columns.size() == 1 || looks_like_classes(columns.back());
    if (found.empty() && !last_will_do) {
      found = where([&](Index j) { return looks_like_classes(j) && varies(j); });
      if (found.size() == 1 && options.labels == label_kind::automatic) found.push_back(columns.back());
    }
    if (found.size() > 1)
      place_.fail({example(found[0]), " and ", example(found[1]),
                   " could each be the label, and features must be numbers", remedy});
    return found.empty() ? columns.back() : found[0];
  }

  [[nodiscard]] bool varies(Index column) const {
    return rows_.size() > 3 && std::any_of(rows_.begin(), rows_.end(), [&](const csv_record& row) {
             return row[column] != rows_[0][column];
           });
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

  file_place place_;
  list<csv_record> rows_;
  list<char> numeric_;
};

}  // namespace detail
}  // namespace rbfsvm
