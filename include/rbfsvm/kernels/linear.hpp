#pragma once

// The linear kernel.

#include "../matrix/erased_kernel.hpp"

namespace rbfsvm {

/// k(a, b) = a.b
template <real T = double>
struct linear_kernel {
  using Scalar = T;

  bool operator==(const linear_kernel&) const = default;

  template <class A, class B>
  RBFSVM_INLINE T operator()(const A& a, const B& b) const {
    const T product = detail::quick_sum<T>(a, b, detail::add_product_of);
    return product != 0 ? product : static_cast<T>(in_double(a, b));
  }

  template <class A, class B>
  [[nodiscard]] double in_double(const A& a, const B& b) const {
    return detail::dot(a, b);
  }

  struct form {
    [[nodiscard]] static dot_geometry geometry() { return {}; }
    [[nodiscard]] static double sensitivity(double norm) { return norm; }

    template <class V>
    RBFSVM_INLINE void finish(V& /*value*/, const V& /*mean_norm*/) const {}
  };
  [[nodiscard]] form dot_form() const { return {}; }

 private:
  friend struct detail::access;

  static detail::kernel_parameters kernel_record() { return {{kernel_kind::linear}}; }
};

}  // namespace rbfsvm
