#pragma once

// The generic fallback: one call of the functor for each entry.

#include "erased_kernel.hpp"
#include "listed_matrix.hpp"

namespace rbfsvm::detail {

template <class Scalar>
class functor_matrix final : public listed_matrix {
 public:
  /// Without `columns`, the square matrix of the rows.
  [[gnu::noinline]] functor_matrix(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& rows,
                                   const samples<Scalar>* columns)
      : kernel_(kernel),
        rows_(kernel_->adapt(rows, (columns != nullptr ? *columns : rows).cols())),
        columns_(columns != nullptr ? kernel_->adapt(*columns, rows.cols()) : rows_) {
    if (columns == nullptr) measure_diagonal(rows.rows());
  }

  /// A call is taken to cost as much as a few hundred vectorised multiply-adds, and more on long rows.
  [[nodiscard]] double cost() const override {
    return 500 + 16 * static_cast<double>(rows_.stored()) / static_cast<double>(rows_.rows() + 1);
  }

 private:
  void list_entries(int row, slice<int> columns, double* out) const override {
    kernel_->evaluate(rows_.row(row), columns_, columns, std::max(rows_.cols(), columns_.cols()), out);
    for (Index j = 0; j < columns.size(); ++j) {
      if (std::isfinite(out[j])) continue;
      fail({"the kernel returned ", out[j], " for rows ", row, " and ", columns[j],
            "; it must be finite for every pair"});
    }
  }

  kernel_pointer<Scalar> kernel_;
  samples<Scalar> rows_;
  samples<Scalar> columns_;
};

}  // namespace rbfsvm::detail
