#pragma once

#include "../compute/kernel_matrix.hpp"
#include "erased_kernel.hpp"

namespace rbfsvm::detail {

/// The generic fallback: one call of the functor for each entry.
template <class Scalar>
class functor_matrix final : public kernel_matrix<double> {
 public:
  functor_matrix(kernel_pointer<Scalar> kernel, const samples<Scalar>& rows, const samples<Scalar>& columns)
      : kernel_(std::move(kernel)),
        rows_(kernel_->adapt(rows, columns.cols())),
        columns_(kernel_->adapt(columns, rows.cols())) {}

  [[nodiscard]] std::unique_ptr<column_set<double>> columns(slice<int> chosen,
                                                            int /*threads*/) const override {
    return std::make_unique<chosen_columns>(*this, chosen);
  }

  /// The functor's values are the truth, so only sums of them round.
  [[nodiscard]] double rounding() const override { return std::numeric_limits<double>::epsilon(); }

  /// A call is taken to cost as much as a few hundred vectorised multiply-adds, and more on long rows.
  [[nodiscard]] double cost() const override {
    return 500 + 16 * static_cast<double>(rows_.stored()) / static_cast<double>(rows_.rows() + 1);
  }

 private:
  class chosen_columns final : public column_set<double> {
   public:
    chosen_columns(const functor_matrix& matrix, slice<int> chosen)
        : column_set<double>(chosen.size(), panel_width, matrix.cost()),
          matrix_(matrix),
          chosen_(chosen.begin(), chosen.end()) {}

    void tile(slice<int> rows, Index first, Index count, strided<double> out) const override {
      const Index width = std::max(matrix_.rows_.cols(), matrix_.columns_.cols());
      for (Index r = 0; r < rows.size(); ++r) {
        matrix_.kernel_->evaluate(matrix_.rows_.row(rows[r]), matrix_.columns_, {&chosen_[first], count},
                                  width, out[r]);
        for (Index j = 0; j < count; ++j) {
          if (std::isfinite(out[r][j])) continue;
          fail({"the kernel returned ", out[r][j], " for rows ", rows[r], " and ", chosen_[first + j],
                "; it must be finite for every pair"});
        }
        std::fill(out[r] + count, out[r] + round_up(count, panel_width), 0.0);
      }
    }

   private:
    const functor_matrix& matrix_;
    list<int> chosen_;
  };

  kernel_pointer<Scalar> kernel_;
  samples<Scalar> rows_;
  samples<Scalar> columns_;
};

}  // namespace rbfsvm::detail
