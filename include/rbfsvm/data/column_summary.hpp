#pragma once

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
};

/// The spread of each column that has a non-zero, by ascending column. Absent values count as 0.
template <class T>
list<column_spread> column_spreads(const samples<T>& x) {
  const auto rows = static_cast<double>(x.rows());
  list<column_spread> spreads;
  column_numbers numbers;
  for (const column_total& total : column_totals(x)) {
    numbers.add(total.column);
    spreads.push_back({.column = total.column, .nonzeros = total.nonzeros, .mean = total.sum / rows});
  }
  const auto include = [](column_spread& spread, double value, double times) {
    spread.variance += times * (value - spread.mean) * (value - spread.mean);
    spread.least = std::min(spread.least, value);
    spread.most = std::max(spread.most, value);
  };
  for (Index i = 0; i < x.rows(); ++i) {
    const auto row = x.row(i);
    for (Index k = 0; k < row.size; ++k) {
      if (row.values[k] != 0)
        include(spreads[numbers.find(row.column(k))], static_cast<double>(row.values[k]), 1);
    }
  }
  for (column_spread& spread : spreads) {
    if (spread.nonzeros < x.rows()) include(spread, 0, static_cast<double>(x.rows() - spread.nonzeros));
    spread.variance = spread.least < spread.most ? spread.variance / rows : 0;
  }
  return spreads;
}

}  // namespace detail

/// The mean, variance and range of each column. Summaries of parts of the rows add up to that of the whole.
struct column_summary {
  Index rows = 0;
  Index cols = 0;
  bool sparse = false;
  detail::list<detail::column_spread> spreads = {};

  template <sample_matrix X>
  static column_summary of(const X& x) {
    const detail::thread_limit serial(1);  // the sums are, and take most of the time
    const auto data = detail::checked_samples(x);
    return {data.rows(), data.cols(), data.is_sparse(), detail::column_spreads(data)};
  }

  void add(const column_summary& other) {
    cols = std::max(cols, other.cols);
    sparse = sparse || other.sparse;
    if (other.rows == 0) return;
    const double share = static_cast<double>(other.rows) / static_cast<double>(rows + other.rows);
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
      const double least = std::min(a.least, b.least);
      const double most = std::max(a.most, b.most);
      merged.push_back(
          {zeros.column, (rows == 0 ? 0 : a.nonzeros) + b.nonzeros, a.mean + share * shift,
           least < most ? (1 - share) * (a.variance + share * shift * shift) + share * b.variance : 0, least,
           most});
    }
    spreads = std::move(merged);
    rows += other.rows;
  }
};

}  // namespace rbfsvm
