#pragma once

#include "settings.hpp"

namespace cli {

/// Kernel values from a file. In LIBSVM's form, index 0 holds a training row's number and index j its value
/// against training row j.
inline samples kernel_values(const samples& x, Index training_rows, bool training) {
  if (!x.is_sparse()) return x;
  if (x.cols() > training_rows + 1) {
    throw std::invalid_argument(sentence({"a precomputed row has index ", x.cols() - 1,
                                          ", but there are only ", training_rows, " training rows"}));
  }
  const rbfsvm::dense_matrix<double> all = x.dense(training_rows + 1);
  for (Index i = 0; training && i < all.rows(); ++i) {
    if (all(i, 0) != static_cast<double>(i + 1))
      throw std::invalid_argument(
          sentence({"row ", i + 1, " of a precomputed kernel must start with 0:", i + 1}));
  }
  return samples(rbfsvm::dense_matrix<double>(all.rightCols(training_rows)));
}

}  // namespace cli
