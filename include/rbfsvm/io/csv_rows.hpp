#pragma once

// Parses a block of a CSV file into its numbers, its text and its labels.

#include <deque>

#include "csv_layout.hpp"

namespace rbfsvm::detail {

/// The columns are in the order of the layout.
template <class T>
struct csv_block {
  Index rows = 0;
  std::vector<T> numbers;                ///< row after row, with 0 where one is missing
  std::vector<missing_value> gaps;       ///< those, by their column among the numbers
  list<double> sums;                     ///< of each column of numbers
  list<std::vector<std::string>> texts;  ///< for each column of categories or ids
  list<raw_label> labels;             ///< they refer to the file's text, and are empty where one is missing
  std::deque<std::string> rewritten;  ///< labels whose decimal comma became a point
  Eigen::VectorXd y;                  ///< the labels, once they are numbered
  Index unlabelled_rows = 0;
};

/// The usual row, in one pass: bare numbers and a bare label, in the order of the layout. Any other is left
/// as it is, for the general path.
template <class T>
bool take_plain_row(std::string_view& text, const csv_layout& layout, std::vector<T>& values,
                    std::string_view& label) {
  const std::size_t size = values.size();
  const char* next = text.data();
  const char* last = next + text.size();
  const Index label_column = layout.label.value_or(-1);
  for (Index j = 0; j < layout.width && next != nullptr; ++j) {
    if (j == label_column) {
      const char* end =
          std::find_if(next, last, [&](char c) { return c == layout.separator || c == '\n' || c == '"'; });
      label = trim({next, end});
      next = label.empty() ? nullptr : end;
    } else {
      next = read_number(next, last, values.emplace_back());
    }
    const bool ends_row = j + 1 == layout.width;
    if (next != nullptr && next != last && ends_row && *next == '\r') ++next;
    next =
        next != nullptr && next != last && *next == (ends_row ? '\n' : layout.separator) ? next + 1 : nullptr;
  }
  if (next == nullptr) values.resize(size);
  if (next != nullptr) text = {next, last};
  return next != nullptr;
}

template <class T>
class row_parser {
 public:
  /// With `fills`, a missing number is no error.
  row_parser(const csv_layout& layout, const csv_options& options, bool fills)
      : layout_(layout), options_(options), fills_(fills) {
    for (const table_column& column : layout.columns) {
      if (column.role == column_role::number) numeric_.push_back(column.position);
      if (column.role == column_role::category || column.role == column_role::id)
        textual_.push_back(column.position);
    }
    plain_ = layout.decimal_mark == '.' && layout.separator != ' ' && !options.missing_marks &&
             std::is_sorted(numeric_.begin(), numeric_.end()) &&
             numeric_.size() + (layout.label ? 1 : 0) == layout.width;
  }

  [[nodiscard]] csv_block<T> parse(const text_block& block, std::string_view name) const {
    csv_block<T> result;
    result.numbers.reserve(count_of(layout_.separator, block.text) + 16);
    result.texts.resize(textual_.size());
    list<std::string_view> cells;
    file_place place{name, block.first_line};
    Index lines = 0;
    for (std::string_view text = block.text; !text.empty(); place.line += lines) {
      std::string_view label;
      lines = 1;
      if (plain_ && take_plain_row(text, layout_, result.numbers, label)) {
        if (!begin_row(label, place, result))
          result.numbers.resize(result.numbers.size() - static_cast<std::size_t>(numeric_.size()));
        continue;
      }
      lines = take_record(text, layout_.separator, cells);
      if (lines == 0)
        place.fail({"a quote in ", layout_.describe(cells.size()),
                    " or the one before is not closed, or has text after it"});
      if (is_data(cells, place) && begin_row(layout_.label ? cells[*layout_.label] : "", place, result))
        add_cells(cells, place, result);
    }
    refuse_totals(block, name);
    result.sums.resize(numeric_.size());
    for (Index i = 0; i < result.rows; ++i)
      add_scaled(result.sums.data(), 1.0, result.numbers.data() + i * numeric_.size(), numeric_.size());
    return result;
  }

 private:
  /// A last row that starts with the word Total, as no other does.
  void refuse_totals(const text_block& block, std::string_view name) const {
    const std::string_view text =
        std::string_view(block.text).substr(0, block.text.find_last_not_of(",;|\t \r\n") + 1);
    const std::string_view above = text.substr(0, text.find_last_of('\n') + 1);
    const std::string_view cell =
        text.substr(above.size(), text.find(layout_.separator, above.size()) - above.size());
    std::string word = lower_case(trim(cell));
    std::erase_if(word, [](char c) { return c == '"' || c == ':'; });
    if (above.empty() || (word != "total" && word != "totals" && word != "grand total" && word != "sum") ||
        above.contains(cell))
      return;
    file_place{name, block.first_line + static_cast<Index>(count_of('\n', above))}.fail(
        {"this looks like a row of totals, not a sample; remove it"});
  }

  /// False for an empty row or a comment. Otherwise the row has the layout's width.
  bool is_data(list<std::string_view>& cells, const file_place& place) const {
    const Index written = cells.size();
    drop_padding(cells);
    if (cells.empty() || (cells.size() != layout_.width && cells[0].starts_with("# ")) || cells[0] == "\x1a")
      return false;
    if (cells.size() > layout_.width || written < layout_.width) {
      place.fail({"there are ", std::max(cells.size(), std::min(written, layout_.width)),
                  " cells, but other rows have ", layout_.width,
                  written < layout_.width ? "; the line may be cut short, or be a remark"
                                          : "; check for a stray separator"});
    }
    cells.resize(layout_.width);
    return true;
  }

  /// False if the row is left out, for want of a label.
  bool begin_row(std::string_view label, const file_place& place, csv_block<T>& block) const {
    if (layout_.label) {
      if (options_.labels != label_kind::text && options_.is_missing(label)) label = {};
      if (label.empty() && !options_.keep_unlabelled) return ++block.unlabelled_rows, false;
      const char mark = layout_.decimal_mark;
      if (mark != '.' && label.contains(mark) && cell_number(label, mark)) {
        std::string& copy = block.rewritten.emplace_back(label);
        copy[copy.find(mark)] = '.';
        label = copy;
      }
      block.labels.push_back({label, place.line});
    }
    ++block.rows;
    return true;
  }

  void add_cells(const list<std::string_view>& cells, const file_place& place, csv_block<T>& block) const {
    for (Index k = 0; k < numeric_.size(); ++k) {
      const std::string_view cell = cells[numeric_[k]];
      const bool missing = options_.is_missing(cell);
      const std::optional<T> value = missing ? T{0} : cell_number<T>(cell, layout_.decimal_mark);
      if (missing && !fills_)
        place.fail({layout_.describe(numeric_[k]),
                    " has no value, and nothing is known of the training rows to fill it with; fill it in, "
                    "or remove the row"});
      if (!value) {
        place.fail({layout_.describe(numeric_[k]), " holds ", quote(cell), ", which is not a finite number",
                    any_number(cell) ? " that fits, with the decimal mark of the first rows"
                                     : "; correct it, or name it in missing_marks (--missing), or say what "
                                       "the column is with roles (--categorical, --id or --ignore)"});
      }
      if (missing) block.gaps.push_back({block.rows - 1, k});
      block.numbers.push_back(*value);
    }
    for (Index k = 0; k < textual_.size(); ++k) block.texts[k].push_back(unescape(cells[textual_[k]]));
  }

  const csv_layout& layout_;
  const csv_options& options_;
  bool fills_;
  list<Index> numeric_;
  list<Index> textual_;
  bool plain_;
};

}  // namespace rbfsvm::detail
