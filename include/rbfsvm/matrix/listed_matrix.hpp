#pragma once

// A kernel matrix that lists its entries one by one, in double. Those are the truth, so only sums of them
// round.

#include "products.hpp"

namespace rbfsvm::detail {

class listed_matrix : public kernel_matrix<double> {
 public:
  [[nodiscard]] std::unique_ptr<column_set<double>> columns(slice<int> chosen) const final {
    return unique_as<column_set<double>, chosen_columns>(*this, chosen);
  }
  [[nodiscard]] double rounding() const final { return std::numeric_limits<double>::epsilon() * magnitude_; }
  [[nodiscard]] double magnitude() const final { return magnitude_; }

 protected:
  /// For a square matrix.
  void measure_diagonal(Index rows) {
    magnitude_ = 0;
    for (int i = 0; i < rows; ++i) {
      double entry = 0;
      list_entries(i, {&i, 1}, &entry);
      magnitude_ = std::max(magnitude_, std::abs(entry));
    }
  }

 private:
  double magnitude_ = 1;

  /// out[j] = the entry (row, columns[j])
  virtual void list_entries(int row, slice<int> columns, double* out) const = 0;

  class chosen_columns final : public column_set<double> {
   public:
    /// Entries that are merely fetched come faster in longer runs.
    chosen_columns(const listed_matrix& matrix, slice<int> chosen)
        : column_set<double>(chosen.size(), (matrix.cost() < 100 ? 4 : 1) * panel_width, matrix.cost()),
          matrix_(matrix),
          chosen_(chosen.begin(), chosen.end()) {}

    void tile(slice<int> rows, Index first, Index count, strided<double> out) const override {
      for (Index r = 0; r < rows.size(); ++r) {
        matrix_.list_entries(rows[r], {&chosen_[first], count}, out[r]);
        std::fill(out[r] + count, out[r] + round_up(count, panel_width), 0.0);
      }
    }

   private:
    const listed_matrix& matrix_;
    list<int> chosen_;
  };
};

}  // namespace rbfsvm::detail
