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

  bool operator==(const schema&) const = default;
};

}  // namespace rbfsvm
