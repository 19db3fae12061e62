#pragma once

// What only the whole training file can tell of its columns: their categories and means, and which are ids.

#include "../data/columns.hpp"
#include "csv_rows.hpp"

namespace rbfsvm {

/// In one column.
inline constexpr Index max_categories = 1000;

namespace detail {

/// What the spellings of a category have in common. Single letters are codes, in which case may matter.
inline std::string category_key(std::string_view cell) {
  std::string key;
  if (const auto number = to_number(cell)) return append_number(key, *number), key;
  if (cell.size() > 2 && cell.ends_with('.')) cell.remove_suffix(1);
  return cell.size() > 1 ? lower_case(cell) : std::string(cell);
}

template <class T>
class csv_survey {
 public:
  csv_survey(const csv_layout& layout, const csv_options& options) : layout_(layout), options_(options) {
    for (const table_column& column : layout.columns) {
      if (column.role == column_role::number)
        numeric_.push_back({.may_count = !layout.is_settled(column.position), .first = column.position == 0});
      if (column.role == column_role::category || column.role == column_role::id)
        textual_.push_back({.is_id = column.role == column_role::id});
    }
  }

  void add(const csv_block<T>& block) {
    for (const missing_value& gap : block.gaps) ++numeric_[gap.column].missing;
    for (Index k = 0; k < numeric_.size(); ++k) {
      numeric_[k].sum += block.sums[k];
      for (Index i = 0; i < block.rows && numeric_[k].may_count; ++i)
        watch_counter(numeric_[k], rows_ + i,
                      static_cast<double>(block.numbers.data()[i * numeric_.size() + k]));
    }
    for (Index k = 0; k < textual_.size(); ++k) {
      for (const std::string& cell : block.texts[k]) count(textual_[k], cell);
    }
    rows_ += block.rows;
  }

  /// The layout's columns, settled.
  [[nodiscard]] std::vector<table_column> columns(std::string_view file) const {
    std::vector<table_column> settled = layout_.columns;
    Index numbers = 0;
    Index texts = 0;
    Index features = 0;
    table_column* counter = nullptr;
    for (table_column& column : settled) {
      if (column.role == column_role::number) {
        const numeric& seen = numeric_[numbers++];
        column.missing = seen.missing;
        column.fills = {seen.sum / static_cast<double>(std::max<Index>(rows_ - seen.missing, 1))};
        if (counter == nullptr && counts_rows(seen)) counter = &column;
      } else if (column.role != column_role::ignored && !textual_[texts++].is_id) {
        settle_text(column, textual_[texts - 1], file);
      }
      features += column.features();
    }
    if (counter != nullptr && features > 1) *counter = {counter->position, counter->name, column_role::id};
    if (features == 0 && rows_ > 0)
      fail<file_error>({file,
                        " has no features, since its text is nearly unique; check the separator, or say what "
                        "the columns are with roles (--categorical)"});
    return settled;
  }

 private:
  /// Distinct values are followed in this many rows, or up to this many, so memory does not grow with the
  /// file.
  static constexpr Index followed = 100'000;

  struct numeric {
    double sum = 0;
    Index missing = 0;
    bool may_count = true;
    bool first = false;  ///< of the file's columns
    bool consecutive = true;
    double last = 0;
    double largest = 0;
    std::shared_ptr<column_numbers> seen = {};
  };

  struct category {
    std::string spelling;
    Index rows = 0;
  };

  struct textual {
    bool is_id = false;
    Index known = 0;
    Index missing = 0;
    std::map<std::string, category> categories = {};
  };

  /// A row counter rises by 1. In the first column it may also be shuffled, and lack some rows.
  static void watch_counter(numeric& column, Index row, double value) {
    if (row >= followed) return;
    column.consecutive = column.consecutive && (row == 0 || value == column.last + 1);
    column.last = value;
    column.largest = std::max(column.largest, value);
    column.may_count =
        value == std::trunc(value) && value >= 0 && value < 2e9 && (column.consecutive || column.first);
    if (!column.may_count || !column.first) return;
    if (!column.seen) column.seen = std::make_shared<column_numbers>();
    column.may_count = column.seen->add(static_cast<int>(value)) == row;
  }

  /// Years rise by 1 too, but they do not start near 0.
  [[nodiscard]] bool counts_rows(const numeric& column) const {
    return column.may_count && rows_ >= 10 && column.largest <= times(2, rows_);
  }

  void count(textual& column, const std::string& cell) const {
    if (column.is_id || size_of(column.categories) >= followed) return;
    if (options_.is_missing(cell)) return void(++column.missing);
    category& found = column.categories[category_key(cell)];
    if (found.rows++ == 0 || cell < found.spelling) found.spelling = cell;
    ++column.known;
  }

  /// Such as $1,200, 12% or 3.5 kg, but not a date or a time.
  static bool holds_amounts(const textual& column) {
    const auto unit = [](std::string cell) {
      const bool starts_as_amount =
          cell.find_first_of("0123456789") <=
          cell.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz#");
      std::erase_if(cell, [](char c) { return std::string_view("0123456789.,' ").contains(c); });
      if (cell.starts_with('-')) cell.erase(0, 1);
      return starts_as_amount && cell.find_first_of("-/:") == std::string::npos ? cell : "/";
    };
    const std::string first = unit(column.categories.begin()->first);
    return first != "/" && std::all_of(column.categories.begin(), column.categories.end(),
                                       [&](const auto& item) { return unit(item.first) == first; });
  }

  void settle_text(table_column& column, const textual& seen, std::string_view file) const {
    const Index distinct = size_of(seen.categories);
    const bool guessed = !layout_.is_settled(column.position);
    const bool unique = guessed && is_nearly_unique(distinct, seen.known);
    constexpr Index few_sizes = 12;  // such as 1 l, 2 l and 5 l, which may well be categories
    if ((unique || (guessed && distinct > few_sizes)) && holds_amounts(seen)) {
      fail<file_error>({file, ": ", layout_.describe(column.position),
                        " holds numbers with a unit or separators, such as ",
                        quote(seen.categories.rbegin()->second.spelling),
                        "; write them as plain numbers, or say what the column is with roles (--categorical, "
                        "--id or --ignore)"});
    }
    if (unique) return void(column.role = column_role::id);
    if (distinct > max_categories) {
      fail<file_error>({file, ": ", layout_.describe(column.position), " has ", distinct,
                        " categories, and the most is ", max_categories,
                        "; say what the column is with roles (--id or --ignore)"});
    }
    column.missing = seen.missing;
    for (const auto& [key, found] : seen.categories) {
      column.categories.push_back(found.spelling);
      column.fills.push_back(static_cast<double>(found.rows) / static_cast<double>(seen.known));
    }
    if (distinct == 0) column.role = column_role::id;
  }

  const csv_layout& layout_;
  const csv_options& options_;
  list<numeric> numeric_;
  list<textual> textual_;
  Index rows_ = 0;
};

}  // namespace detail
}  // namespace rbfsvm
