#pragma once

// What a caller can say about a CSV file.

#include <variant>

#include "dataset.hpp"

namespace rbfsvm {

/// A column by its name in the header, in any letter case, or by its position: from 0, or from -1 for the
/// last.
using csv_column = std::variant<std::monostate, Index, std::string>;

struct csv_options {
  /// By default the one named label, class or target, or the one column of text, or y, or the last; and an
  /// error where another is as plausible.
  csv_column label_column = {};
  /// One of , ; | tab and space. By default the one that gives even rows with numbers.
  char separator = 0;
  /// A point or a comma. By default the one that the numbers have.
  char decimal_mark = 0;
  /// By default, a first row of names is a header.
  std::optional<bool> header = {};
  label_kind labels = label_kind::automatic;
  /// The names of columns to leave out, such as remarks.
  std::vector<std::string> ignored_columns = {};
  /// These are for a test file, and `through` sets them. Labels get the same numbers. A file with just
  /// `features` columns has no labels. Columns are matched by name if both files have a header.
  std::vector<std::string> label_names = {};
  Index features = 0;
  std::vector<std::string> feature_names = {};
  /// Where the label is if nothing in this file says so.
  std::optional<Index> usual_label_column = {};
  std::string usual_label_heading = {};
  int threads = 0;  ///< 0 is OpenMP's default

  /// Overrides what the reader would make of these columns.
  std::vector<std::pair<csv_column, column_role>> roles = {};

  /// The cells that mean a missing value, in any letter case. By default an empty one, ?, NA, N/A, #N/A, NaN
  /// and null.
  std::optional<std::vector<std::string>> missing_marks = {};

  /// Rows whose label is missing get NaN for it, and are not left out.
  bool keep_unlabelled = false;

  /// Those of the training file. `through` sets them.
  std::vector<table_column> columns = {};

  [[nodiscard]] bool is_for_later_file() const { return features > 0 || !feature_names.empty(); }

  [[nodiscard]] bool is_missing(std::string_view cell) const {
    if (!missing_marks) return detail::means_missing(cell);
    const std::string lower = detail::lower_case(cell);
    return std::any_of(missing_marks->begin(), missing_marks->end(),
                       [&](const std::string& mark) { return detail::lower_case(mark) == lower; });
  }

  /// These options, for a later file with what the training file settled.
  [[nodiscard]] csv_options through(const schema& known) const {
    csv_options later = *this;
    if (labels != label_kind::none && labels != label_kind::text) later.labels = detail::later_labels(known);
    later.ignored_columns.insert(later.ignored_columns.end(), known.ignored_columns.begin(),
                                 known.ignored_columns.end());
    later.label_names = known.label_names;
    later.features = known.features;
    later.feature_names = known.feature_names;
    later.usual_label_column = known.label_column;
    later.usual_label_heading = known.label_heading;
    later.columns = known.columns;
    if (!missing_marks) later.missing_marks = known.missing_marks;
    return later;
  }
};

}  // namespace rbfsvm
