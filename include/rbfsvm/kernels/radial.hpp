#pragma once

// Any function of the distance as a kernel on the tile loop.

#include "../base/lanes.hpp"
#include "../matrix/erased_kernel.hpp"

namespace rbfsvm {

/// k(a, b) = function(|a - b| / length). A function of a double is called for each entry. One that takes
/// `auto` gets many distances at once, and may use + - * / and the unqualified exp, sqrt, fmin and fmax.
template <class Function, real T = double>
class radial_kernel {
 public:
  using Scalar = T;

  explicit radial_kernel(Function function, double length = 1)
      : form_{std::move(function), 1 / detail::require_positive("length", length)} {}

  bool operator==(const radial_kernel&) const = default;

  template <class A, class B>
  RBFSVM_INLINE T operator()(const A& a, const B& b) const {
    const auto square = static_cast<double>(detail::quick_sum<T>(a, b, detail::add_squared_difference));
    return static_cast<T>(square != 0 ? value_at(form_.scale * std::sqrt(square)) : in_double(a, b));
  }

  template <class A, class B>
  [[nodiscard]] double in_double(const A& a, const B& b) const {
    return value_at(form_.scale * std::sqrt(detail::squared_distance(a, b)));
  }

  struct form {
    Function function;
    double scale;

    bool operator==(const form&) const = default;
    [[nodiscard]] dot_geometry geometry() const { return {.scale = scale, .radial = true}; }

    template <class V>
    [[gnu::flatten]] RBFSVM_INLINE void finish(V& value, const V& mean_norm) const {
      value = 2 * (mean_norm - value);
      detail::square_root(value);
      if constexpr (std::invocable<const Function&, detail::lanes<V>>) {
        value = detail::lanes<V>(function(detail::lanes<V>(value))).values;
      } else {
        for (int j = 0; j < detail::simd_of<V>::lanes; ++j)
          value[j] = static_cast<detail::lane_of<V>>(function(static_cast<double>(value[j])));
      }
    }
  };
  [[nodiscard]] const form& dot_form() const { return form_; }

 private:
  friend struct detail::access;

  static detail::kernel_parameters kernel_record() { return {}; }

  [[nodiscard]] double value_at(double r) const { return static_cast<double>(form_.function(r)); }

  /// By differences of the fourth order, which stay clear of any cusp at 0.
  [[nodiscard]] double slope_at(double square) const {
    const double r = form_.scale * std::sqrt(square);
    if (r < 1e-8) return 0;
    const double step = std::min(r / 2, 1e-3 * std::max(r, 0.1));
    const auto rise = [&](double by) { return value_at(r + by) - value_at(r - by); };
    return (8 * rise(step) - rise(2 * step)) / (12 * step * r) * form_.scale * form_.scale;
  }

  form form_;
};

}  // namespace rbfsvm
