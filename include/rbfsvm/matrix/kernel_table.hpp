#pragma once

#include "dot_matrix.hpp"
#include "functor_matrix.hpp"

namespace rbfsvm::detail {

/// The kernel matrix in double between x and `other`, or x again if that is null.
template <class Scalar>
std::unique_ptr<kernel_matrix<double>> matrix_in_double(const kernel_pointer<Scalar>& kernel,
                                                        const samples<Scalar>& x,
                                                        const std::type_identity_t<samples<Scalar>>* other) {
  if (!kernel->geometry())
    return std::make_unique<functor_matrix<Scalar>>(kernel, x, other != nullptr ? *other : x);
  return std::make_unique<dot_matrix<double, Scalar>>(
      std::make_shared<reference_points<double, Scalar>>(kernel, kernel->adapt(x, x.cols()),
                                                         promised_accuracy<double>),
      other);
}

/// Kernel values between fixed samples and any others, as accurate as `Scalar` can hold them. It takes the
/// tile loop in float or in double, or the functor, whichever is the fastest that is good enough.
template <class Scalar>
class kernel_table {
 public:
  kernel_table() = default;

  kernel_table(kernel_pointer<Scalar> kernel, const samples<Scalar>& x)
      : kernel_(std::move(kernel)), x_(kernel_->adapt(x, x.cols())) {
    const auto geometry = kernel_->geometry();
    if (!geometry) return;
    if constexpr (std::same_as<Scalar, float>) {
      coarse_ = std::make_shared<reference_points<float, Scalar>>(kernel_, x_, promised_accuracy<float>);
      // Recomputing the near pairs pays while they are few.
      float_limit_ = geometry->bounded ? promised_accuracy<float> / 2 : std::numeric_limits<double>::max();
      if (geometry->radial ? coarse_->largest_norm() < 200 : coarse_->rounding(0) <= float_limit_) return;
      coarse_ = nullptr;
    }
    fine_ = in_double();
  }

  /// out[i][j] = k(sample i, row j of `other`). Without `other`, the samples meet themselves.
  void write(const samples<Scalar>* other, strided<Scalar> out) const {
    const Index count = other != nullptr ? other->rows() : x_.rows();
    const auto write_from = [&](const auto& matrix) {
      fill(*matrix.columns(indices(count)), indices(x_.rows()), [&](Index i) { return out[i]; });
    };
    const auto write_dots = [&]<class T>(const reference_pointer<T, Scalar>& rows, double limit) {
      const dot_matrix<T, Scalar> matrix(rows, other);
      if (!rows->radial() && matrix.rounding() > limit) return false;
      write_from(matrix);
      return true;
    };
    if constexpr (std::same_as<Scalar, float>) {
      if (coarse_ && write_dots(coarse_, float_limit_)) return;
    }
    if (kernel_->geometry()) {
      write_dots(fine_ ? fine_ : in_double(), HUGE_VAL);
    } else {
      write_from(functor_matrix<Scalar>(kernel_, x_, other != nullptr ? *other : x_));
    }
  }

 private:
  [[nodiscard]] reference_pointer<double, Scalar> in_double() const {
    return std::make_shared<reference_points<double, Scalar>>(kernel_, x_, promised_accuracy<Scalar>);
  }

  kernel_pointer<Scalar> kernel_;
  samples<Scalar> x_;
  reference_pointer<float, Scalar> coarse_;
  reference_pointer<double, Scalar> fine_;
  double float_limit_ = 0;
};

}  // namespace rbfsvm::detail
