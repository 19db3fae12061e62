#pragma once

// Kernel values between fixed samples and any others, as accurate as the type `Value` promises.

#include "precision.hpp"

namespace rbfsvm::detail {

template <class Value, class Scalar>
class kernel_table {
 public:
  kernel_table(kernel_pointer<Scalar> kernel, const samples<Scalar>& x) : kernel_(std::move(kernel)), x_(x) {
    if constexpr (std::same_as<Value, float>)
      in_float_ = reference_within<float>(kernel_, x_, allowance, true);
    if (!in_float_) in_double_ = in_double();
  }

  /// out[i][j] = k(sample i, row j of `other`). Without `other`, the samples meet themselves.
  void write(const samples<Scalar>* other, strided<Value> out) const {
    const auto write_from = [&](const auto& matrix) {
      fill(*matrix.columns(indices((other != nullptr ? *other : x_).rows())), indices(x_.rows()),
           [&](Index i) { return out[i]; });
    };
    if constexpr (std::same_as<Value, float>) {
      if (in_float_) {
        const dot_matrix<float, Scalar> matrix(in_float_, other);
        if (precise_enough(matrix.relative_rounding(), allowance)) return write_from(matrix);
      }
    }
    write_from(*matrix_in_double(in_float_ ? in_double() : in_double_, kernel_, x_, other));
  }

 private:
  static constexpr double allowance = value_allowance<Value>;

  [[nodiscard]] reference_pointer<double, Scalar> in_double() const {
    return reference_within<double>(kernel_, x_, allowance, true);
  }

  kernel_pointer<Scalar> kernel_;
  samples<Scalar> x_;
  reference_pointer<float, Scalar> in_float_;
  reference_pointer<double, Scalar> in_double_;
};

}  // namespace rbfsvm::detail
