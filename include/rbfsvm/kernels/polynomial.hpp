#pragma once

// The polynomial kernel.

#include "../matrix/erased_kernel.hpp"

namespace rbfsvm {

inline constexpr int max_degree = 400;

struct polynomial_options {
  int degree = 3;
  double gamma = 1;
  double coef0 = 0;

  bool operator==(const polynomial_options&) const = default;
};

/// k(a, b) = (gamma a.b + coef0)^degree
template <real T = double>
class polynomial_kernel {
 public:
  using Scalar = T;

  explicit polynomial_kernel(const polynomial_options& options = {})
      : options_{detail::require_range("degree", options.degree, 0, max_degree),
                 detail::require_positive("gamma", options.gamma),
                 detail::require_finite("coef0", options.coef0)} {}

  bool operator==(const polynomial_kernel&) const = default;

  [[nodiscard]] const polynomial_options& options() const { return options_; }

  template <class A, class B>
  T operator()(const A& a, const B& b) const {
    return static_cast<T>(in_double(a, b));
  }

  template <class A, class B>
  [[nodiscard]] double in_double(const A& a, const B& b) const {
    return std::pow(options_.gamma * detail::dot(a, b) + options_.coef0, options_.degree);
  }

  struct form : polynomial_options {
    [[nodiscard]] dot_geometry geometry() const { return {.scale = std::sqrt(gamma)}; }
    [[nodiscard]] double sensitivity(double norm) const {
      return degree * std::pow(norm + std::abs(coef0), degree);
    }

    template <class V>
    RBFSVM_INLINE void finish(V& value, const V& /*mean_norm*/) const {
      V power = value + static_cast<detail::lane_of<V>>(coef0);
      detail::broadcast(value, 1);
      for (int rest = degree; rest > 0; rest /= 2) {
        if (rest % 2 == 1) value *= power;
        power *= power;
      }
    }
  };
  [[nodiscard]] form dot_form() const { return {options_}; }

 private:
  friend struct detail::access;

  [[nodiscard]] detail::kernel_parameters kernel_record() const {
    return {{kernel_kind::polynomial, map_kind::none, options_.gamma, options_.degree, options_.coef0}};
  }

  polynomial_options options_;
};

}  // namespace rbfsvm
