#pragma once

// A radial kernel's values along a ladder of squared distances. They tell what an error in a squared distance
// does to an entry, which pairs are too near for the tile loop, and which are too far to matter.

#include "dot_form.hpp"

namespace rbfsvm::detail {

class radial_profile {
 public:
  /// `finish` is the kernel's.
  explicit radial_profile(function_ref<void(const dot_tile<double>&)> finish) {
    const double origin = 0;
    finish({{values_, size}, {&origin, 1}, {rungs().halves, size}});
    bool finite = true;
    for (const double value : values_) {
      finite &= std::isfinite(value);
      peak_ = std::max(peak_, std::abs(value));
    }
    if (!finite) fail({"a radial function must be finite at every distance, 0 included"});
    if (std::abs(values_[size - 1]) > std::abs(values_[0]))
      fail({"a radial function must fall with the distance; pass one that grows as an ordinary functor"});
  }

  [[nodiscard]] double peak() const { return peak_; }

  /// The most that a value moves if its squared distance is off by `blur`.
  [[nodiscard]] double error(double blur) const {
    double largest = 0;
    for (Index k = 1; k < size; ++k) largest = std::max(largest, error_below(k, blur));
    return largest;
  }

  /// Entries that may then be off by more than `allowed` come out at this value or above.
  [[nodiscard]] double near_value(double blur, double allowed) const {
    Index last = size - 1;
    while (last > 0 && error_below(last, blur) <= allowed) --last;
    if (last == 0) return HUGE_VAL;
    const double furthest = square(last) + blur;
    while (last < size - 1 && square(last) < furthest) ++last;
    // A trough may lie deeper between the rungs.
    const double least = *std::min_element(values_, values_ + last + 1);
    return least < values_[last] ? -2 * peak_ : least - allowed;
  }

  /// The squared distance past which no value exceeds `level`.
  [[nodiscard]] double reach(double level) const {
    Index k = size - 1;
    while (k > 0 && std::abs(values_[k]) <= level) --k;
    if (k == size - 1) return HUGE_VAL;
    const double fall = std::log(std::abs(values_[k] / values_[k + 1]));  // taken as even between the rungs
    const double share = std::isfinite(fall) ? std::log(std::abs(values_[k]) / level) / fall : 1;
    return square(k) + share * (square(k + 1) - square(k));
  }

 private:
  static constexpr Index size = 4 * panel_width;

  struct ladder {
    double halves[size];         ///< of the squared distances, from 0 up
    double inverse_steps[size];  ///< of the squared distance from the rung below
  };

  /// From 2^-126 to 2^126, with eight rungs to a doubling near 1, where kernels have their shape.
  static const ladder& rungs() {
    static const ladder all = [] {
      ladder made{};
      for (Index k = 1; k < size; ++k) {
        const double place = static_cast<double>(k) - 128;
        made.halves[k] = std::exp2(place / 8 + std::pow(place, 5) / 3e8);
        made.inverse_steps[k] = 0.5 / (made.halves[k] - made.halves[k - 1]);
      }
      return made;
    }();
    return all;
  }

  [[nodiscard]] double square(Index k) const { return 2 * rungs_->halves[k]; }

  /// Between rungs k - 1 and k.
  [[nodiscard]] double error_below(Index k, double blur) const {
    return square(k) < blur ? std::abs(values_[k] - values_[0])
                            : std::abs(values_[k] - values_[k - 1]) * rungs_->inverse_steps[k] * blur;
  }

  const ladder* rungs_ = &rungs();
  double values_[size] = {};
  double peak_ = 0;
};

}  // namespace rbfsvm::detail
