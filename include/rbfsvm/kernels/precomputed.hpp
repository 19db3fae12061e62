#pragma once

// A kernel whose values the caller has computed.

#include "../matrix/erased_kernel.hpp"
#include "../matrix/listed_matrix.hpp"

namespace rbfsvm {

/// Says that x holds kernel values in place of samples: the n by n Gram matrix in training, and in prediction
/// one row of n values for each new sample, against the training samples.
///
/// As a functor it takes a training sample's number and such a row. A model's support vectors are therefore
/// one column of numbers.
struct precomputed_kernel {
  template <class A, class B>
  double operator()(const A& number, const B& values) const {
    return in_double(number, values);
  }

  template <class A, class B>
  [[nodiscard]] double in_double(const A& number, const B& values) const {
    const detail::cursor<A> first(number);
    return detail::value_at(values, first ? static_cast<Index>(first.value()) : 0);
  }

 private:
  friend struct detail::access;

  static detail::kernel_parameters kernel_record() { return {{kernel_kind::precomputed}}; }
};

namespace detail {

/// What stands for these training samples in a model.
template <class T>
samples<T> row_numbers(const list<int>& rows) {
  dense_matrix<T> numbers(rows.size(), 1);
  std::transform(rows.begin(), rows.end(), numbers.data(), [](int row) { return static_cast<T>(row); });
  return samples<T>(std::move(numbers));
}

template <class T>
void check_gram(const samples<T>& gram) {
  if (gram.is_sparse() || gram.rows() != gram.cols()) {
    fail({"a precomputed Gram matrix must be dense and square, but x is ", gram.rows(), " by ", gram.cols()});
  }

  for (Index i = 0; i < gram.rows(); ++i) {
    for (Index j = 0; j < i; ++j) {
      const T below = gram.row(i).values[j];
      const T above = gram.row(j).values[i];
      const T size = std::abs(gram.row(i).values[i]) + std::abs(gram.row(j).values[j]) + std::abs(below);
      if (std::abs(below - above) <= static_cast<T>(1e-4) * size) continue;
      fail({"a precomputed Gram matrix must be symmetric, but x(", i, ", ", j, ") is ", below, " and x(", j,
            ", ", i, ") is ", above});
    }
  }
}

template <class Scalar>
class stored_matrix final : public listed_matrix {
 public:
  explicit stored_matrix(samples<Scalar> gram) : gram_(std::move(gram)) { measure_diagonal(gram_.rows()); }

  [[nodiscard]] double cost() const override { return 40; }

 private:
  void list_entries(int row, slice<int> columns, double* out) const override {
    const Scalar* values = gram_.row(row).values;
    for (const int j : columns) *out++ = static_cast<double>(values[j]);
  }

  samples<Scalar> gram_;
};

}  // namespace detail
}  // namespace rbfsvm
