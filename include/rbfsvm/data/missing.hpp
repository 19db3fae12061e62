#pragma once

// Values that a table lacked. A reader fills each with its column's mean, and says where they are, so that
// a fold can fill them again without its held-out rows.

#include "input.hpp"

namespace rbfsvm {

struct missing_value {
  Index row = 0;
  Index column = 0;

  bool operator==(const missing_value&) const = default;
};

/// `x` with each `missing` value replaced by the mean of its column's known values in the rows `from`, or by
/// 0 if they have none.
template <real T>
samples<T> refilled(const samples<T>& x, const std::vector<missing_value>& missing,
                    const std::vector<int>& from) {
  if (missing.empty()) return x;
  dense_matrix<T> filled = x.dense();
  for (const auto [row, column] : missing) {
    filled(detail::require_range("a missing value's row", row, 0, x.rows() - 1),
           detail::require_range("a missing value's column", column, 0, x.cols() - 1)) =
        std::numeric_limits<T>::quiet_NaN();
  }
  detail::list<double> sums(x.cols());
  detail::list<double> counts(x.cols());
  for (const int i : from) {
    const T* row = filled.data() + detail::require_range("a row to fill from", i, 0, x.rows() - 1) * x.cols();
    for (Index j = 0; j < x.cols(); ++j) {
      if (std::isnan(row[j])) continue;
      sums[j] += static_cast<double>(row[j]);
      ++counts[j];
    }
  }
  for (const auto [row, column] : missing)
    filled(row, column) = static_cast<T>(sums[column] / std::max(counts[column], 1.0));
  return samples<T>(std::move(filled));
}

}  // namespace rbfsvm
