#pragma once

// How a file became numbers. A reader returns it, a model carries it, and later files are read through it.

#include <optional>
#include <string>
#include <vector>

#include "../concepts.hpp"

namespace rbfsvm {

enum class label_kind {
  automatic,  ///< numbers if they all are, and text if none is
  classes,    ///< the same, and the labels are known to be classes
  numbers,    ///< measurements
  text,       ///< names exactly as they stand, also those that look like numbers or differ only in case
  none,       ///< a CSV file has no column of labels
};

enum class column_role {
  number,    ///< one feature
  category,  ///< a feature for each category, which is 1 in its rows and 0 in the others
  id,        ///< no feature, but its cells are passed on
  ignored,
};

/// A column of a CSV file, other than that of the labels.
struct table_column {
  Index position = 0;  ///< from 0
  std::string name = {};
  column_role role = column_role::number;
  bool is_text = false;
  std::vector<std::string> categories = {};

  /// What stands for a missing value in each of its features: the mean in the training rows.
  std::vector<double> fills = {};
  Index missing = 0;  ///< cells in the training file

  [[nodiscard]] Index features() const {
    return role == column_role::category ? static_cast<Index>(categories.size())
           : role == column_role::number ? 1
                                         : 0;
  }

  bool operator==(const table_column&) const = default;
};

struct schema {
  /// The number of features, or 0 if it is open.
  Index features = 0;
  label_kind labels = label_kind::automatic;
  /// The text of each label number. Empty if the labels are numbers.
  std::vector<std::string> label_names = {};

  /// Of a CSV file: the position of the labels from 0, and what its header called them, the features, and the
  /// columns that were left out.
  std::optional<Index> label_column = {};
  std::string label_heading = {};
  std::vector<std::string> feature_names = {};
  std::vector<std::string> ignored_columns = {};

  /// Of a LIBSVM file: whether its first column has the index 0, and the column of each feature, from 0,
  /// unless they are all the columns in order.
  bool zero_based = false;
  std::vector<Index> chosen_columns = {};

  /// Of a CSV file: what became of each column, and the words that meant a missing value, if not the usual
  /// ones.
  std::vector<table_column> columns = {};
  std::optional<std::vector<std::string>> missing_marks = {};

  bool operator==(const schema&) const = default;
};

}  // namespace rbfsvm
