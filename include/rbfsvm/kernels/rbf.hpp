#pragma once

// The exact RBF kernel.

#include <numbers>

#include "../base/vector_math.hpp"
#include "../data/column_summary.hpp"
#include "../matrix/erased_kernel.hpp"

namespace rbfsvm {

/// k(a, b) = exp(-gamma |a - b|^2) = exp(-|a - b|^2 / (2 sigma^2)). O(d), no allocation.
/// There is no constructor from a bare number: sigma and gamma are too easily confused.
template <real T = double>
class rbf_kernel {
 public:
  using Scalar = T;

  static rbf_kernel from_gamma(double gamma) { return {detail::require_positive("gamma", gamma), "gamma"}; }

  static rbf_kernel from_sigma(double sigma) {
    return {0.5 / detail::require_positive("sigma", sigma) / sigma, "sigma"};
  }

  /// gamma = 1 / (features * variance), with each column's variance taken about its own mean and averaged
  /// over the columns, so that shifting a column changes nothing. Identical rows give 1.
  template <sample_matrix X>
  static rbf_kernel from_data(const X& x, const weight_vector& sample_weights = {}) {
    return from_data(column_summary::of(x, sample_weights));
  }

  static rbf_kernel from_data(const column_summary& columns) {
    if (columns.rows == 0) detail::fail({"x has no rows, so gamma cannot be taken from it"});
    double variance = 0;
    for (const auto& column : columns.spreads) variance += column.variance;
    return {variance > 0 ? 1 / variance : 1, "the variance of x"};
  }

  bool operator==(const rbf_kernel&) const = default;

  [[nodiscard]] T gamma() const { return gamma_; }
  [[nodiscard]] T sigma() const { return static_cast<T>(std::sqrt(0.5 / static_cast<double>(gamma_))); }

  template <class A, class B>
  RBFSVM_INLINE T operator()(const A& a, const B& b) const {
    const T square = detail::quick_sum<T>(a, b, detail::add_squared_difference);
    return square != 0 ? std::exp(-gamma_ * square) : static_cast<T>(in_double(a, b));
  }

  template <class A, class B>
  [[nodiscard]] double in_double(const A& a, const B& b) const {
    return std::exp(-static_cast<double>(gamma_) * detail::squared_distance(a, b));
  }

  /// With samples scaled by sqrt(2 gamma / ln 2), k = 2^(a.b - (|a|^2 + |b|^2) / 2).
  struct form {
    double gamma;

    [[nodiscard]] dot_geometry geometry() const {
      return {.scale = std::sqrt(gamma) * std::sqrt(2 / std::numbers::ln2), .radial = true, .bounded = true};
    }

    template <class V>
    RBFSVM_INLINE void finish(V& value, const V& mean_norm) const {
      value -= mean_norm;
      detail::exp2_up_to<0>(value);
    }
  };
  [[nodiscard]] form dot_form() const { return {static_cast<double>(gamma_)}; }

 private:
  friend struct detail::access;

  [[nodiscard]] detail::kernel_parameters kernel_record() const {
    return {{.kind = kernel_kind::rbf, .gamma = static_cast<double>(gamma_)}};
  }

  [[nodiscard]] double slope_at(double square) const {
    return -2 * static_cast<double>(gamma_) * std::exp(-static_cast<double>(gamma_) * square);
  }

  rbf_kernel(double gamma, std::string_view source) : gamma_(static_cast<T>(gamma)) {
    if (std::isnormal(gamma_)) return;
    detail::fail(
        {source, " gives gamma = ", gamma, ", which this scalar type cannot hold; scale the features"});
  }

  T gamma_;
};

}  // namespace rbfsvm
