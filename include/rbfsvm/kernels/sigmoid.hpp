#pragma once

// The sigmoid kernel, which is not positive definite.

#include <numbers>

#include "../base/vector_math.hpp"
#include "../matrix/erased_kernel.hpp"

namespace rbfsvm {

struct sigmoid_options {
  double gamma = 1;
  double coef0 = 0;

  bool operator==(const sigmoid_options&) const = default;
};

/// k(a, b) = tanh(gamma a.b + coef0). It is not positive definite, so training finds a local optimum.
template <real T = double>
class sigmoid_kernel {
 public:
  using Scalar = T;

  explicit sigmoid_kernel(const sigmoid_options& options = {})
      : options_{detail::require_positive("gamma", options.gamma),
                 detail::require_finite("coef0", options.coef0)} {}

  bool operator==(const sigmoid_kernel&) const = default;

  [[nodiscard]] const sigmoid_options& options() const { return options_; }

  template <class A, class B>
  T operator()(const A& a, const B& b) const {
    return static_cast<T>(in_double(a, b));
  }

  template <class A, class B>
  [[nodiscard]] double in_double(const A& a, const B& b) const {
    return std::tanh(options_.gamma * detail::dot(a, b) + options_.coef0);
  }

  struct form : sigmoid_options {
    [[nodiscard]] dot_geometry geometry() const { return {.scale = std::sqrt(gamma), .bounded = true}; }
    [[nodiscard]] double sensitivity(double norm) const { return norm + std::abs(coef0); }

    /// tanh t = sign(t) (1 - e) / (1 + e), with e = exp(-2 |t|)
    template <class V>
    RBFSVM_INLINE void finish(V& value, const V& /*mean_norm*/) const {
      using lane = detail::lane_of<V>;
      const V t = (value + static_cast<lane>(coef0)) * static_cast<lane>(2 * std::numbers::log2e);
      V e = t < 0 ? t : -t;
      detail::exp2_up_to<0>(e);
      value = (t < 0 ? e - 1 : 1 - e) / (1 + e);
    }
  };
  [[nodiscard]] form dot_form() const { return {options_}; }

 private:
  friend struct detail::access;

  [[nodiscard]] detail::kernel_parameters kernel_record() const {
    return {{.kind = kernel_kind::sigmoid, .gamma = options_.gamma, .coef0 = options_.coef0}};
  }

  sigmoid_options options_;
};

}  // namespace rbfsvm
