#pragma once

#include "../compute/kernel_matrix.hpp"

namespace rbfsvm {

/// Says that x holds kernel values in place of samples: the n by n Gram matrix in training, and in prediction
/// one row of n values for each new sample, against the training samples.
///
/// As a functor it takes a training sample's number and such a row. A model's support vectors are therefore
/// one column of numbers.
struct precomputed_kernel {
  template <class A, class B>
  double operator()(const A& number, const B& values) const {
    return static_cast<double>(values.coeff(0, static_cast<Index>(number.coeff(0, 0))));
  }
};

namespace detail {

/// Checks a Gram matrix, and returns the numbers that stand for its samples.
template <class T>
samples<T> gram_row_numbers(const samples<T>& gram) {
  if (gram.is_sparse() || gram.rows() != gram.cols()) {
    fail({"a precomputed Gram matrix must be dense and square, but x is ", gram.rows(), " by ", gram.cols()});
  }
  dense_matrix<T> numbers(gram.rows(), 1);
  for (Index i = 0; i < gram.rows(); ++i) {
    numbers(i, 0) = static_cast<T>(i);
    for (Index j = 0; j < i; ++j) {
      const T below = gram.row(i).values[j];
      const T above = gram.row(j).values[i];
      const T size = std::abs(gram.row(i).values[i]) + std::abs(gram.row(j).values[j]) + std::abs(below);
      if (std::abs(below - above) <= static_cast<T>(1e-4) * size) continue;
      fail({"a precomputed Gram matrix must be symmetric, but x(", i, ", ", j, ") is ", below, " and x(", j,
            ", ", i, ") is ", above});
    }
  }
  return samples<T>(std::move(numbers));
}

template <class Scalar>
class stored_matrix final : public kernel_matrix<double> {
 public:
  explicit stored_matrix(samples<Scalar> gram) : gram_(std::move(gram)) {}

  [[nodiscard]] std::unique_ptr<column_set<double>> columns(slice<int> chosen,
                                                            int /*threads*/) const override {
    return std::make_unique<chosen_columns>(gram_, chosen);
  }
  [[nodiscard]] double rounding() const override { return std::numeric_limits<double>::epsilon(); }
  [[nodiscard]] double cost() const override { return entry_cost; }

 private:
  static constexpr double entry_cost = 40;

  class chosen_columns final : public column_set<double> {
   public:
    chosen_columns(const samples<Scalar>& gram, slice<int> chosen)
        : column_set<double>(chosen.size(), 4 * panel_width, entry_cost),
          gram_(gram),
          chosen_(chosen.begin(), chosen.end()) {}

    void tile(slice<int> rows, Index first, Index count, strided<double> out) const override {
      for (Index r = 0; r < rows.size(); ++r) {
        const Scalar* values = gram_.row(rows[r]).values;
        for (Index j = 0; j < count; ++j) out[r][j] = static_cast<double>(values[chosen_[first + j]]);
        std::fill(out[r] + count, out[r] + round_up(count, panel_width), 0.0);
      }
    }

   private:
    const samples<Scalar>& gram_;
    list<int> chosen_;
  };

  samples<Scalar> gram_;
};

}  // namespace detail
}  // namespace rbfsvm
