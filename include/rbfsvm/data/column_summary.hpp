#pragma once

// The mean, variance and range of each column.

#include "columns.hpp"

namespace rbfsvm {
namespace detail {

struct column_spread {
  int column = 0;
  Index nonzeros = 0;
  double mean = 0;
  double variance = 0;  ///< exactly 0 for a constant column
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  /// Whether its values differ by no more than rounding, as 0.3 does from 0.1 + 0.2, or from itself as a
  /// float.
  [[nodiscard]] bool is_constant() const {
    const double size = std::max(std::abs(least), std::abs(most));
    if (least == std::trunc(least) && most == std::trunc(most) && size <= 0x1p53)
      return least == most;  // counts are exact
    constexpr double in_double =
        64 * std::numeric_limits<double>::epsilon();  // sums gather a few dozen roundings
    constexpr double in_float = 2 * static_cast<double>(std::numeric_limits<float>::epsilon());
    if (most - least <= in_double * size) return true;
    if (most - least > in_float * size || size > 1e38) return false;
    const auto low = static_cast<double>(static_cast<float>(least));
    const auto high = static_cast<double>(static_cast<float>(most));
    return (low == least && high == most) || low == most || high == least;
  }
};

/// The spread of each column that has a non-zero, by ascending column. Absent values count as 0.
template <class T>
list<column_spread> column_spreads(const samples<T>& x, const list<double>& weights, double total_weight) {
  list<column_spread> spreads;
  column_numbers numbers;
  for (const column_total& total : column_totals(x)) {
    numbers.add(total.column);
    spreads.push_back({.column = total.column, .nonzeros = total.nonzeros});
  }
  const auto each_nonzero = [&](const auto& use) {
    for (Index i = 0; i < x.rows(); ++i) {
      const auto row = x.row(i);
      for (Index k = 0; k < row.size; ++k) {
        if (row.values[k] != 0)
          use(numbers.find(row.column(k)), static_cast<double>(row.values[k]), weights[i]);
      }
    }
  };
  list<double> weight_of_zeros(spreads.size(), total_weight);
  each_nonzero([&](int j, double value, double weight) {
    spreads[j].mean += weight * value;
    weight_of_zeros[j] -= weight;
  });
  for (column_spread& spread : spreads) spread.mean /= total_weight;
  const auto include = [&](int j, double value, double weight) {
    column_spread& spread = spreads[j];
    spread.variance += weight * (value - spread.mean) * (value - spread.mean);
    spread.least = std::min(spread.least, value);
    spread.most = std::max(spread.most, value);
  };
  each_nonzero(include);
  for (int j = 0; j < spreads.size(); ++j) {
    if (spreads[j].nonzeros < x.rows()) include(j, 0, std::max(weight_of_zeros[j], 0.0));
    spreads[j].variance = spreads[j].is_constant() ? 0 : spreads[j].variance / total_weight;
  }
  return spreads;
}

}  // namespace detail

struct column_summary;

namespace detail {
template <class T>
column_summary summary_of(samples<T> x, const Eigen::VectorXd& sample_weights);
}

/// Summaries of parts of the rows add up to that of the whole.
struct column_summary {
  Index rows = 0;
  Index cols = 0;
  bool sparse = false;
  detail::list<detail::column_spread> spreads = {};
  double weight = 0;  ///< of all the rows

  /// Weight 2 is the row repeated, and 0 is the row left out.
  template <sample_matrix X>
  static column_summary of(const X& x, const weight_vector& sample_weights = {}) {
    const detail::thread_limit serial(1);  // the sums are, and take most of the time
    return detail::summary_of(detail::checked_samples(x), sample_weights);
  }

  void add(const column_summary& other) {
    cols = std::max(cols, other.cols);
    sparse = sparse || other.sparse;
    if (other.rows == 0) return;
    const double share = other.weight / (weight + other.weight);
    detail::list<detail::column_spread> merged;
    for (Index i = 0, j = 0; i < spreads.size() || j < other.spreads.size();) {
      const auto column_at = [](const auto& items, Index k) {
        return k < items.size() ? items[k].column : static_cast<int>(max_index);
      };
      const detail::column_spread zeros{
          .column = std::min(column_at(spreads, i), column_at(other.spreads, j)), .least = 0, .most = 0};
      const auto& b = column_at(other.spreads, j) == zeros.column ? other.spreads[j++] : zeros;
      const auto& a = rows == 0 ? b : column_at(spreads, i) == zeros.column ? spreads[i++] : zeros;
      const double shift = b.mean - a.mean;
      auto& both =
          merged.push_back({zeros.column, (rows == 0 ? 0 : a.nonzeros) + b.nonzeros, a.mean + share * shift,
                            0, std::min(a.least, b.least), std::max(a.most, b.most)});
      if (!both.is_constant())
        both.variance = (1 - share) * (a.variance + share * shift * shift) + share * b.variance;
    }
    spreads = std::move(merged);
    rows += other.rows;
    weight += other.weight;
  }
};

template <class T>
column_summary detail::summary_of(samples<T> x, const Eigen::VectorXd& sample_weights) {
  list<double> weights = checked_weights(sample_weights, x.rows());
  if (const auto kept = where(x.rows(), [&](int i) { return weights[i] != 0; }); kept.size() < x.rows()) {
    x = x.select(kept);
    weights = gather(weights, kept);
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  return {x.rows(), x.cols(), x.is_sparse(), column_spreads(x, weights, total), total};
}

}  // namespace rbfsvm
