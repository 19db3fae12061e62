#pragma once

// The columns of a CSV file, as its header and first rows show them, and which of them holds the labels.

#include <set>

#include "csv_cells.hpp"
#include "csv_options.hpp"

namespace rbfsvm::detail {

inline bool is_label_name(std::string_view name) {
  constexpr std::string_view usual[] = {"label", "labels", "class", "target"};
  return std::ranges::contains(usual, lower_case(name));
}

/// Such as id, Row, user_id or PassengerId. pandas calls a column that had no name "Unnamed: 0".
inline bool is_id_name(std::string_view name) {
  constexpr std::string_view usual[] = {"id", "uuid", "row", "rowid", "rownames", "rownumber", "unnamed: 0"};
  const std::string lower = lower_case(name);
  if (std::ranges::contains(usual, lower)) return true;
  if (!lower.ends_with("id")) return false;
  const char before = name[name.size() - 3];
  return std::string_view("_ .-").contains(before) ||
         (before >= 'a' && before <= 'z' && name[name.size() - 2] == 'I');
}

/// Whether text with this many distinct values names its rows, and does not sort them into categories.
inline bool is_nearly_unique(Index distinct, Index rows) {
  return (distinct > 20 && distinct > rows / 2) || (distinct == rows && rows >= 8);
}

/// Watches a column that was taken for the labels though it hardly varied in the first rows.
class label_tally {
 public:
  void add(const Eigen::VectorXd& labels) {
    for (const double label : labels) {
      runs_ += static_cast<Index>(rows_++ == 0 || label != last_);
      last_ = label;
      if (size_of(counts_) < most_values || counts_.contains(label))
        commonest_ = std::max(commonest_, ++counts_[label]);
    }
  }

  /// Like the corner of an image, and unlike the labels of a file that is sorted by them.
  [[nodiscard]] bool is_nearly_constant() const {
    return tally{20} * commonest_ >= tally{19} * rows_ && (counts_.size() == 1 || runs_ > size_of(counts_));
  }

 private:
  static constexpr Index most_values = 1000;
  std::map<double, Index> counts_;
  Index rows_ = 0;
  Index runs_ = 0;
  Index commonest_ = 0;
  double last_ = 0;
};

class csv_columns {
 public:
  Index width = 0;
  std::vector<std::string> names;  ///< of all columns, if there is a header
  /// The error to give if the labels turn out nearly constant, or empty.
  std::string doubt;

  [[nodiscard]] const std::string& name(Index column) const {
    return names[static_cast<std::size_t>(column)];
  }

  /// Such as: column 3 ('age').
  [[nodiscard]] std::string describe(Index column) const {
    return sentence({"column ", column + 1, column < size_of(names) ? " (" + quote(name(column)) + ")" : ""});
  }

 protected:
  /// Each column under its own name, and under that in lower case. Names that repeat are in order.
  void index_names() {
    for (Index j = 0; j < size_of(names); ++j) {
      exact_.emplace(name(j), j);
      folded_.emplace(lower_case(name(j)), j);
    }
  }

  /// With `taken`, the first that is not.
  [[nodiscard]] std::optional<Index> column_named(const std::string& wanted,
                                                  const list<char>& taken = {}) const {
    for (auto [first, last] : {exact_.equal_range(wanted), folded_.equal_range(lower_case(wanted))}) {
      first = std::find_if(first, last,
                           [&](const auto& item) { return taken.empty() || taken[item.second] == 0; });
      if (first != last) return first->second;
    }
    return std::nullopt;
  }

  /// The column that an option names, if the file has it.
  [[nodiscard]] std::optional<Index> column_of(const csv_column& wanted, bool required = true) const {
    if (const auto* position = std::get_if<Index>(&wanted)) {
      if (*position >= -width && *position < width) return (*position + width) % width;
      if (required) place_.fail({"an option names a column past the last of the ", width, " columns"});
    }
    if (const auto* heading = std::get_if<std::string>(&wanted)) {
      if (const auto column = column_named(*heading)) return column;
      if (required)
        fail<file_error>(
            {place_.file, " has no column named ", quote(*heading), names.empty() ? ", and no header" : ""});
    }
    return std::nullopt;
  }

  /// The label's among `columns`. `usual` is where the training file suggests it.
  Index find_label(const csv_options& options, const list<Index>& columns, std::optional<Index> usual) {
    if (const auto column = column_of(options.label_column)) return *column;
    if (const auto column = column_named(options.usual_label_heading);
        column && !options.usual_label_heading.empty())
      return *column;
    const list<Index> found = plausible_labels(options, columns, usual);
    if (found.size() > 1) place_.fail({either(found[0], found.back(), options)});
    return found[0];
  }

  file_place place_;
  list<csv_record> rows_;
  list<char> numeric_;

 private:
  /// At least one. A training file's name, text or position speaks for a column, but not against the last.
  list<Index> plausible_labels(const csv_options& options, const list<Index>& columns,
                               std::optional<Index> usual_place) {
    const auto where = [&](const auto& holds) {
      list<Index> found;
      std::copy_if(columns.begin(), columns.end(), std::back_inserter(found), holds);
      return found;
    };
    const Index last = columns.back();
    const bool training = options.features == 0 && !options.usual_label_column;
    const bool measured = training && options.labels == label_kind::numbers;
    const auto and_last = [&](list<Index> found, bool plausible) {
      if (training && plausible && found.back() != last) found.push_back(last);
      return found;
    };
    list<Index> usual = where([&](Index j) { return usual_place == j; });
    if (auto named = where([&](Index j) { return !names.empty() && is_label_name(name(j)); }); !named.empty())
      return and_last(named, measured && lower_case(name(named[0])) == "class");
    // With the features known by name, the other columns of a test file are no hint.
    if (!usual.empty() &&
        (columns.size() == 1 || !options.feature_names.empty() ||
         std::any_of(options.columns.begin(), options.columns.end(),
                     [](const table_column& c) { return c.role == column_role::category; })))
      return usual;
    if (auto text = where([&](Index j) { return numeric_[j] == 0 && (j == last || !names_rows(j)); });
        !text.empty() && !measured)
      return and_last(text, looks_like_classes(last));
    if (const auto y = column_named("y"); y && !column_named("x") && std::ranges::contains(columns, *y))
      return {*y};
    if (!usual.empty()) return usual;
    const auto is_rival = [&](Index j) { return j != last && looks_like_classes(j) && varies(j); };
    if (options.labels != label_kind::numbers && !looks_like_classes(last) && rows_.size() > 3) {
      if (const list<Index> rivals = where(is_rival); !rivals.empty()) return {rivals[0], last};
    }
    if (training && is_rival(columns[0]))
      doubt =
          sentence({place_.file, ": the last column hardly varies, so ", either(columns[0], last, options)});
    return {last};
  }

  [[nodiscard]] std::string either(Index first, Index second, const csv_options& options) const {
    const bool measurements =
        options.labels != label_kind::numbers && numeric_[second] != 0 && !looks_like_classes(second);
    return sentence({example(first), " and ", example(second), " could each be the label",
                     measurements ? "; if the second is, it holds measurements, so for regression use labels "
                                    "= label_kind::numbers (-s 3); otherwise"
                                  : ";",
                     " name the label's with label_column (--label-column)"});
  }

  /// A column's first cell that is not a number, or its first cell.
  [[nodiscard]] std::string example(Index column) const {
    const auto word = std::find_if(rows_.begin(), rows_.end(),
                                   [&](const csv_record& row) { return !any_number(row[column]); });
    return describe(column) + ", with " + quote((word != rows_.end() ? *word : rows_[0])[column]) + ",";
  }

  [[nodiscard]] bool names_rows(Index column) const {
    std::set<std::string_view> seen;
    for (const csv_record& row : rows_) seen.insert(row[column]);
    return is_nearly_unique(size_of(seen), rows_.size());
  }

  /// Whole numbers that repeat.
  [[nodiscard]] bool looks_like_classes(Index column) const {
    std::set<double> seen;
    for (const csv_record& row : rows_) {
      const double value = any_number(row[column]).value_or(0);
      if (value != std::trunc(value)) return false;
      seen.insert(value);
    }
    return size_of(seen) <= std::clamp<Index>(rows_.size() / 2, 2, 100) && size_of(seen) < rows_.size();
  }

  [[nodiscard]] bool varies(Index column) const {
    return rows_.size() > 3 && std::any_of(rows_.begin(), rows_.end(), [&](const csv_record& row) {
             return row[column] != rows_[0][column];
           });
  }

  std::multimap<std::string, Index> exact_;
  std::multimap<std::string, Index> folded_;
};

}  // namespace rbfsvm::detail
