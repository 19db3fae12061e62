#pragma once

// Facts about the columns of a matrix, in memory that grows with its non-zeros and not with its width.

#include <span>
#include <utility>

#include "pairwise.hpp"

namespace rbfsvm::detail {

/// Numbers distinct columns 0, 1, 2, ... in the order in which they are added. A hash table with linear
/// probing: std::unordered_map is several times too slow for the tile loop's look-ups.
class column_numbers {
 public:
  /// The column's number, or -1.
  [[nodiscard]] int find(int column) const { return cells_[probe(column)].number; }

  int add(int column) {
    const Index place = probe(column);
    if (cells_[place].number >= 0) return cells_[place].number;
    cells_[place] = {column, size_++};
    if (4 * Index{size_} > cells_.size()) grow();
    return size_ - 1;
  }

  [[nodiscard]] int size() const { return size_; }

 private:
  struct cell {
    int column = -1;
    int number = -1;
  };

  [[nodiscard]] Index probe(int column) const {
    auto place = static_cast<Index>((static_cast<std::uint32_t>(column) * 0x9e3779b9U) >> shift_);
    while (cells_[place].column != column && cells_[place].number >= 0) {
      place = (place + 1) & (cells_.size() - 1);
    }
    return place;
  }

  [[gnu::noinline]] void grow() {
    const list<cell> old = std::exchange(cells_, list<cell>(cells_.size() * 4));
    shift_ -= 2;
    for (const cell& entry : old) {
      if (entry.number >= 0) cells_[probe(entry.column)] = entry;
    }
  }

  list<cell> cells_ = list<cell>(16);
  int shift_ = 28;
  int size_ = 0;
};

struct column_total {
  int column = 0;
  Index nonzeros = 0;
  double sum = 0;
};

/// The totals of each column that has a non-zero, by ascending column. They depend on the values alone, not
/// on the storage.
template <class T>
list<column_total> column_totals(const samples<T>& x) {
  const bool direct = x.cols() <= x.stored();
  list<column_total> totals(direct ? x.cols() : 0);
  column_numbers numbers;
  for (Index i = 0; i < x.rows(); ++i) {
    const auto row = x.row(i);
    for (Index k = 0; k < row.size; ++k) {
      const int column = row.column(k);
      const int number = direct ? column : numbers.add(column);
      if (number == totals.size()) totals.push_back({});
      totals[number].column = column;
      totals[number].nonzeros += row.values[k] != 0;
      totals[number].sum += static_cast<double>(row.values[k]);
    }
  }
  if (!direct) {
    list<int> order(totals.size());
    for (Index k = 0; k < order.size(); ++k) order[k] = totals[k].column;
    sort_distinct(order);
    for (int& column : order) column = numbers.find(column);
    totals = gather(totals, order);
  }
  totals.erase_if([](const column_total& total) { return total.nonzeros == 0; });
  return totals;
}

/// A point from which samples are measured, stored by its non-zeros.
struct origin {
  list<int> columns;
  list<double> values;

  bool operator==(const origin&) const = default;

  [[nodiscard]] row_view<double> row() const { return {values.data(), columns.data(), values.size(), true}; }

  /// Calls `use(column, sample[column] - origin[column])` for each non-zero difference, in order.
  template <class T, class Use>
  void for_each_offset(const row_view<T>& sample, const Use& use) const {
    const auto use_nonzero = [&](int column, double offset) {
      if (offset != 0) use(column, offset);
    };
    Index k = 0;
    for (Index c = 0; c < columns.size(); ++c) {
      for (; k < sample.size && sample.column(k) < columns[c]; ++k) {
        use_nonzero(sample.column(k), static_cast<double>(sample.values[k]));
      }
      const bool stored = k < sample.size && sample.column(k) == columns[c];
      use_nonzero(columns[c], (stored ? static_cast<double>(sample.values[k++]) : 0.0) - values[c]);
    }
    for (; k < sample.size; ++k) use_nonzero(sample.column(k), static_cast<double>(sample.values[k]));
  }
};

/// Each column at what `choose` makes of its mean and its values in up to `count` rows, but at 0 if it is
/// mostly zero: centring then at most doubles the non-zeros.
template <class T>
origin chosen_centre(const samples<T>& x, const list<column_total>& totals, Index count,
                     function_ref<double(double, std::span<double>)> choose) {
  origin centre;
  for (const column_total& total : totals) {
    if (2 * total.nonzeros < x.rows()) continue;
    centre.columns.push_back(total.column);
    centre.values.push_back(total.sum / static_cast<double>(x.rows()));
  }
  const list<int> sample = spread_over(x.rows(), count);
  const buffer<double> values(sample.size() * centre.columns.size());
  for (Index k = 0; k < sample.size(); ++k) {
    const auto row = x.row(sample[k]);
    for (Index c = 0, next = 0; c < centre.columns.size(); ++c) {
      while (next < row.size && row.column(next) < centre.columns[c]) ++next;
      values[c * sample.size() + k] = next < row.size && row.column(next) == centre.columns[c]
                                          ? static_cast<double>(row.values[next])
                                          : 0;
    }
  }
  for (Index c = 0; c < centre.columns.size(); ++c)
    centre.values[c] =
        choose(centre.values[c], {&values[c * sample.size()], static_cast<std::size_t>(sample.size())});
  return centre;
}

/// The median of a few rows. An outlier cannot move that, and in a column of two values it makes the commoner
/// one 0.
template <class T>
origin median_centre(const samples<T>& x, const list<column_total>& totals) {
  return chosen_centre(x, totals, x.rows() < 64 ? 7 : 31, [](double /*mean*/, std::span<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
  });
}

/// The mean; or the median, where outliers have drawn the mean out of the middle three quarters of the
/// values.
template <class T>
origin centre_of(const samples<T>& x, const list<column_total>& totals) {
  return chosen_centre(x, totals, 31, [](double mean, std::span<double> values) {
    std::ranges::sort(values);
    const std::size_t tail = (values.size() + 3) / 8;
    return values[tail] <= mean && mean <= values[values.size() - 1 - tail] ? mean
                                                                            : values[values.size() / 2];
  });
}

template <class T>
origin centre_of(const samples<T>& x) {
  return centre_of(x, column_totals(x));
}

}  // namespace rbfsvm::detail
