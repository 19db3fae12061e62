#pragma once

// The Matern kernels, which are rougher than the RBF kernel and have longer tails.

#include "radial.hpp"
#include "rbf.hpp"

namespace rbfsvm {
namespace detail {

/// (1 + linear r + quadratic r^2) exp(-r)
struct matern_function {
  double linear;
  double quadratic;

  explicit matern_function(double nu) : linear(nu > 1 ? 1 : 0), quadratic(nu > 2 ? 1.0 / 3 : 0) {
    if (nu != 0.5 && nu != 1.5 && nu != 2.5)
      fail({"the smoothness of a Matern kernel must be 0.5, 1.5 or 2.5, but is ", nu});
  }

  bool operator==(const matern_function&) const = default;

  template <class R>
  R operator()(const R& r) const {
    using std::exp;
    return (1 + r * (linear + quadratic * r)) * exp(-r);
  }
};

}  // namespace detail

/// With r = sqrt(2 nu) |a - b| / length: exp(-r) for the smoothness nu = 1/2, (1 + r) exp(-r) for 3/2, and
/// (1 + r + r^2 / 3) exp(-r) for 5/2. As nu grows it tends to the RBF kernel with sigma = length, and so with
/// the same gamma = 1 / (2 length^2).
template <real T = double>
class matern_kernel : public radial_kernel<detail::matern_function, T> {
 public:
  static matern_kernel from_gamma(double gamma, double smoothness) {
    return {rbf_kernel<T>::from_gamma(gamma).gamma(), smoothness};
  }

  static matern_kernel from_length(double length, double smoothness) {
    return from_gamma(0.5 / detail::require_positive("length", length) / length, smoothness);
  }

  bool operator==(const matern_kernel&) const = default;

  [[nodiscard]] T gamma() const { return gamma_; }
  [[nodiscard]] T length() const { return rbf_kernel<T>::from_gamma(static_cast<double>(gamma_)).sigma(); }
  [[nodiscard]] double smoothness() const { return smoothness_; }

 private:
  friend struct detail::access;

  matern_kernel(T gamma, double nu) : matern_kernel(detail::matern_function(nu), gamma, nu) {}
  matern_kernel(detail::matern_function function, T gamma, double nu)
      : radial_kernel<detail::matern_function, T>(
            function, 0.5 / std::sqrt(nu) / std::sqrt(static_cast<double>(gamma))),
        gamma_(gamma),
        smoothness_(nu) {}

  [[nodiscard]] detail::kernel_parameters kernel_record() const {
    return {{.kind = kernel_kind::matern, .gamma = static_cast<double>(gamma_), .smoothness = smoothness_}};
  }

  /// The cusp of nu = 1/2 counts as flat.
  [[nodiscard]] double slope_at(double square) const {
    const double scale = this->dot_form().scale;
    const double r = scale * std::sqrt(square);
    const double factor = smoothness_ > 2 ? (1 + r) / 3 : smoothness_ > 1 ? 1 : r > 0 ? 1 / r : 0;
    return -factor * std::exp(-r) * scale * scale;
  }

  T gamma_;
  double smoothness_;
};

}  // namespace rbfsvm
