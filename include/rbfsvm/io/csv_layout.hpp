#pragma once

// What each column of a CSV file is for: the label, features, an id or nothing. A later file is matched to
// the training file's columns, by name if both have a header, and otherwise by position.

#include "csv_shape.hpp"

namespace rbfsvm::detail {

class csv_layout : public csv_shape {
 public:
  list<table_column> columns;  ///< at their positions in this file; those with features in the order of those
  std::optional<Index> label;

  csv_layout(const text_block& first, std::string_view file, const csv_options& options)
      : csv_shape(first, file, options) {
    choose_columns(options);
    rows_.clear();
  }

  /// With the columns as they were `settled`.
  [[nodiscard]] schema as_schema(const csv_options& options, const std::vector<table_column>& settled) const {
    schema found{.label_column = label,
                 .ignored_columns = options.ignored_columns,
                 .columns = settled,
                 .missing_marks = options.missing_marks};
    const auto lacks_fill = [](const table_column& column) {
      return column.features() > size_of(column.fills);
    };
    if (std::any_of(settled.begin(), settled.end(), lacks_fill)) found.columns.clear();
    if (names.empty()) return found;
    if (label) found.label_heading = name(*label);
    for (const table_column& column : settled) {
      if (column.role == column_role::number) found.feature_names.push_back(column.name);
      for (const std::string& category : column.categories)
        found.feature_names.push_back(column.name + "=" + category);
    }
    return found;
  }

  /// Whether an option gives this column its role.
  [[nodiscard]] bool is_settled(Index column) const { return settled_[column] != 0; }

 private:
  /// The training file's columns that have features.
  static list<table_column> wanted_columns(const csv_options& options) {
    list<table_column> wanted(options.columns.begin(), options.columns.end());
    wanted.erase_if([](const table_column& column) { return column.features() == 0; });
    if (!options.columns.empty()) return wanted;
    wanted.resize(std::max(options.features, size_of(options.feature_names)));
    for (Index k = 0; k < size_of(options.feature_names); ++k)
      wanted[k].name = slice<std::string>(options.feature_names)[k];
    return wanted;
  }

  /// Takes a column that has no features.
  void set_aside(Index j, column_role role) {
    if (std::exchange(taken_[j], 1) == 0)
      aside_.push_back({j, names.empty() ? "" : name(j), role, numeric_[j] == 0});
  }

  /// Finds the ids and ignored columns of the training file by position, in a file that has all of them or
  /// none. Returns where the label would be.
  std::optional<Index> set_aside_as_trained(const csv_options& options) {
    list<table_column> extras(options.columns.begin(), options.columns.end());
    const Index unlabelled_width = extras.size();
    extras.erase_if([](const table_column& column) { return column.features() > 0; });
    std::optional<Index> usual = options.usual_label_column;
    const auto place = [&](const table_column& c) {
      return c.position - (width == unlabelled_width && usual && *usual < c.position ? 1 : 0);
    };
    // Without its only id, a file with labels is as wide as one with the id and no labels.
    const bool present = width > unlabelled_width
                             ? width == unlabelled_width + 1
                             : width == unlabelled_width &&
                                   (extras.size() != 1 || !usual || could_be(extras[0], place(extras[0])));
    for (const table_column& extra : extras) {
      if (present && place(extra) < width) set_aside(place(extra), extra.role);
      if (!present && usual && extra.position < options.usual_label_column) --*usual;
    }
    return usual;
  }

  [[nodiscard]] bool could_be(const table_column& extra, Index j) const {
    if (j >= width || extra.is_text != (numeric_[j] == 0)) return false;
    if (extra.is_text || extra.role != column_role::id) return true;
    list<double> values;
    for (const csv_record& row : rows_) values.push_back(any_number(row[j]).value_or(0.5));
    sort_distinct(values);
    return values.size() == rows_.size() &&
           std::all_of(values.begin(), values.end(), [](double v) { return v == std::trunc(v); });
  }

  /// Sets aside the columns that options name as ids or ignored. A later file need not have them.
  void follow_options(const csv_options& options) {
    const bool required = !options.is_for_later_file();
    for (const std::string& unwanted : options.ignored_columns) {
      if (const auto j = column_of(unwanted, required)) set_aside(*j, column_role::ignored);
    }
    for (const auto& [column, role] : options.roles) {
      const auto j = column_of(column, required);
      if (!j) continue;
      if (j == column_of(options.label_column))
        place_.fail({describe(*j), " is named both as the label's and as another column"});
      settled_[*j] = 1;
      if (role == column_role::id || role == column_role::ignored) set_aside(*j, role);
      numeric_[*j] = static_cast<char>(role == column_role::number);
    }
  }

  void match_by_name(list<table_column> wanted, const csv_options& options) {
    for (table_column& column : wanted) {
      const auto j = column_named(column.name, taken_);
      if (!j)
        fail<file_error>(
            {place_.file, " has no column named ", quote(column.name), ", which the training file had"});
      taken_[column.position = *j] = 1;
    }
    columns = std::move(wanted);
    for (const table_column& column : options.columns) {
      const auto j = column.features() == 0 ? column_named(column.name, taken_) : std::nullopt;
      if (j) set_aside(*j, column.role);
    }
  }

  /// The features are the `others`, in order.
  void match_by_position(list<table_column> wanted, const list<Index>& others) {
    if (others.empty())
      place_.fail(
          {"there is only one column beside any ids, so no features beside the label; check the separator"});
    if (!wanted.empty() && others.size() != wanted.size())
      place_.fail({"there are ", others.size(), " feature columns, but ", wanted.size(), " are expected"});
    columns.resize(others.size());
    for (Index k = 0; k < others.size(); ++k) {
      const Index j = others[k];
      columns[k] = !wanted.empty()
                       ? std::move(wanted[k])
                       : table_column{.role = numeric_[j] != 0 ? column_role::number : column_role::category,
                                      .is_text = numeric_[j] == 0};
      columns[k].position = j;
      if (!names.empty()) columns[k].name = name(j);
    }
  }

  void choose_columns(const csv_options& options) {
    taken_ = settled_ = list<char>(width);
    if (!options.columns.empty() && !options.is_for_later_file()) {  // the training file, read again
      columns = {options.columns.begin(), options.columns.end()};
      label = column_of(options.label_column);
      for (const table_column& column : columns) static_cast<void>(column_of(column.position));
      return;
    }
    follow_options(options);
    const list<table_column> wanted = wanted_columns(options);
    const bool by_name = !names.empty() && !options.feature_names.empty();
    std::optional<Index> usual = options.usual_label_column;
    if (by_name) match_by_name(wanted, options);
    if (!by_name && !options.columns.empty()) usual = set_aside_as_trained(options);
    // An unnamed first column holds the row numbers of pandas or R.
    for (Index j = 0; j < size_of(names) && (by_name || options.columns.empty()); ++j) {
      const bool is_label = j == column_of(options.label_column) ||
                            (j == column_named(options.usual_label_heading) && !name(j).empty());
      if (!is_settled(j) && !is_label && (is_id_name(name(j)) || (j == 0 && name(j).empty())))
        set_aside(j, column_role::id);
    }
    const list<int> free = where(width, [&](int j) { return taken_[j] == 0; });
    list<Index> others(free.begin(), free.end());
    const bool unlabelled = others.empty() || options.labels == label_kind::none ||
                            others.size() == (by_name ? 0 : wanted.size());
    // Beside features that are known by name, columns that the training file lacked are no labels.
    const bool strangers = by_name && !options.usual_label_heading.empty() &&
                           options.label_column.index() == 0 &&
                           std::none_of(others.begin(), others.end(), [&](Index j) {
                             return j == column_named(options.usual_label_heading) || is_label_name(name(j));
                           });
    if (!unlabelled && !strangers) label = find_label(options, others, usual);
    others.erase_if([&](Index j) { return j == label; });
    if (!by_name) match_by_position(wanted, others);
    columns.append(aside_);
  }

  list<char> taken_;
  list<char> settled_;
  list<table_column> aside_;
};

}  // namespace rbfsvm::detail
