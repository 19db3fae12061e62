#pragma once

// Samples prepared for a kernel that has a `dot_form`, and how much the tile loop rounds their kernel values.

#include "../tiles/panels.hpp"
#include "erased_kernel.hpp"
#include "radial_profile.hpp"

namespace rbfsvm::detail {

/// Fewer rows do not repay sorting by position.
inline constexpr Index least_local_rows = 4096;

[[noreturn]] inline void fail_on_overflow() {
  fail({"the kernel's values overflow on these samples; scale the features"});
}

/// In the precision T. They fix the frame for the samples that they meet.
template <class T, class Scalar>
class reference_points {
 public:
  /// Entries of a radial kernel that may be off by more than `accuracy` of the largest are recomputed by the
  /// functor.
  reference_points(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x, double accuracy)
      : kernel_(kernel), geometry_(*kernel_->geometry()), x_(kernel_->adapt(x, x.cols())) {
    // The layout is only a matter of speed, so some of the rows can decide it.
    const samples<Scalar> some = x.select(spread_over(x.rows(), 16 + x.rows() / 12));
    const auto totals = column_totals(some);
    origin centre = geometry_.centre != nullptr ? *geometry_.centre
                    : geometry_.radial          ? median_centre(some, totals)
                                                : origin{};
    const Index width = geometry_.width < max_index ? geometry_.width : x.cols();
    frame_ = frame::fitted(totals, some.rows(), width, std::move(centre), geometry_.scale);
    points_ = point_set<T>(frame_, x_);
    largest_norm_ = points_.largest_norm();
    if (geometry_.radial) profile_.emplace([&](const dot_tile<double>& tile) { kernel_->finish(tile); });
    magnitude_ = std::max(find_magnitude(), std::numeric_limits<double>::min());
    rounding_ = error_at(largest_norm_);
    if (!profile_) return;
    worst_error_ = profile_->error(worst_blur(largest_norm_)) / magnitude_;
    rounding_ = std::min(rounding_, accuracy * magnitude_);
    if (worst_error_ > accuracy) find_near_values(accuracy * magnitude_);
    // Boxes cost as much as entries on long rows, and need points that rounding has not blurred.
    if (frame_.dense() && frame_.slot_count() <= 128 && x.rows() >= least_local_rows &&
        worst_blur(largest_norm_) < 0.03)
      find_reach();
  }

  [[nodiscard]] const erased_kernel<Scalar>& kernel() const { return *kernel_; }
  [[nodiscard]] const samples<Scalar>& source() const { return x_; }
  [[nodiscard]] const frame& layout() const { return frame_; }
  [[nodiscard]] const point_set<T>& points() const { return points_; }
  [[nodiscard]] bool radial() const { return geometry_.radial; }
  [[nodiscard]] double largest_norm() const { return largest_norm_; }
  [[nodiscard]] double magnitude() const { return magnitude_; }
  /// Of a radial kernel's entry before any repair, relative to the largest.
  [[nodiscard]] double worst_error() const { return worst_error_; }
  /// Of an entry, in dense multiply-adds: about 20 for the exponential, and more for each sparse term.
  [[nodiscard]] double cost() const {
    return 20 + points_.depth() * (frame_.dense() ? 1 : frame_.has_tail() ? 6 : 3);
  }

  /// The squared distance past which entries are dropped, or 0 if too few would be.
  [[nodiscard]] T reach() const { return reach_; }

  /// The error of an entry against samples of squared length up to `other_norm`. To a radial kernel, samples
  /// much longer than these are far from all of them, so they do not count.
  [[nodiscard]] double rounding(double other_norm) const {
    return geometry_.radial || other_norm <= largest_norm_ ? rounding_ : error_at(other_norm);
  }

  /// The same as a share of the largest entry. Longer samples raise that too, unless the kernel is bounded.
  [[nodiscard]] double relative_rounding(double other_norm = 0) const {
    return std::isinf(rounding(other_norm)) ? HUGE_VAL
                                            : rounding(geometry_.bounded ? other_norm : 0) / magnitude_;
  }

  /// Finishes a tile of dot products. `functor(r, j)` is the functor's value for an entry.
  [[gnu::noinline]] void finish(const dot_tile<T>& tile, function_ref<double(Index, Index)> functor) const {
    kernel_->finish(tile);
    for (Index r = 0; !near_values_.empty() && r < tile.row_norms.size(); ++r) {
      // Only near pairs matter, and their lengths are about equal.
      const Index halvings =
          std::max(top_exponent_ - exponent_of(2 * static_cast<double>(tile.row_norms[r])), 0);
      if (halvings >= near_values_.size()) continue;
      T* values = tile.values[r];
      if (largest_value(values, tile.column_norms.size()) < near_values_[halvings]) continue;
      for (Index j = 0; j < tile.column_norms.size(); ++j) {
        if (values[j] >= near_values_[halvings]) values[j] = static_cast<T>(functor(r, j));
      }
    }
  }

  /// The functor's value for sample i and row j of `other`.
  [[nodiscard, gnu::noinline]] double functor_value(int i, const samples<Scalar>& other, int j) const {
    double value = 0;
    kernel_->evaluate(x_.row(i), other, {&j, 1}, std::max(x_.cols(), other.cols()), &value);
    return value;
  }

  /// The same for one sample as it came.
  [[nodiscard]] double functor_value(int i, const row_view<Scalar>& sample) const {
    std::array<int, 2> starts{};
    return functor_value(i, kernel_->adapt(as_samples(sample, x_.cols(), starts), x_.cols()), 0);
  }

 private:
  static constexpr double unit = std::numeric_limits<T>::epsilon() / 2;

  [[nodiscard]] double find_magnitude() const {
    if (profile_) return profile_->peak();
    if (geometry_.bounded) return 1;
    // The library's unbounded kernels are powers of a.b, so they are about as large as they are sensitive.
    if (kernel_->kind() != kernel_kind::custom) return kernel_->sensitivity(largest_norm_);
    double largest = 0;
    const list<int> some = spread_over(x_.rows(), 8);
    for (const int i : some) {
      for (const int j : some) largest = std::max(largest, std::abs(functor_value(i, x_, j)));
    }
    return largest;
  }

  /// An entry is negligible if it is well below the rounding. Skipping pays if four in five are.
  void find_reach() {
    const double smooth_error =
        std::min(blur(largest_norm_) / 3 + 6 * unit, 1e-3);  // as if there were no cusp
    const double level = std::min(rounding_, smooth_error * magnitude_) / 8;
    const auto reach = static_cast<T>(std::min(profile_->reach(level), norm_limit<T>));
    const list<int> sample = spread_over(points_.size(), 32);
    Index distant = 0;
    for (const int i : sample) {
      for (const int j : sample) {
        const auto shared =
            static_cast<T>(inner_product(points_.values(i), points_.values(j), frame_.slot_count()));
        distant += static_cast<Index>(2 * (points_.half_norm(i) + points_.half_norm(j) - shared) > reach);
      }
    }
    if (5 * distant > 4 * sample.size() * sample.size()) reach_ = reach;
  }

  /// Errors in a sum usually grow as the root of its length, and in proportion to it when its terms are
  /// equal.
  [[nodiscard]] double growth() const { return 2 + std::sqrt(points_.depth()); }
  /// The error of a squared distance between points of this squared length.
  [[nodiscard]] double blur(double norm) const { return 2 * unit * growth() * norm; }
  [[nodiscard]] double worst_blur(double norm) const {
    return 2 * unit * (growth() + 1 + points_.depth() / 6) * norm;
  }

  [[nodiscard]] double error_at(double norm) const {
    const double sensitivity = profile_ ? 0 : kernel_->sensitivity(norm);
    if (!(sensitivity < norm_limit<T> && norm < norm_limit<T>)) return HUGE_VAL;
    return (profile_ ? profile_->error(blur(norm)) : unit * growth() * sensitivity) + 6 * unit * magnitude_ +
           std::numeric_limits<T>::min();
  }

  static int exponent_of(double norm) {
    return static_cast<int>(std::bit_cast<std::uint64_t>(norm) >> 52) - 1022;
  }

  void find_near_values(double allowed) {
    top_exponent_ = exponent_of(std::min(largest_norm_, norm_limit<T>));
    for (double norm = std::ldexp(1.0, top_exponent_);; norm /= 2) {
      const double value = profile_->near_value(worst_blur(norm), allowed - 6 * unit * magnitude_);
      if (std::isinf(value)) return;
      near_values_.push_back(static_cast<T>(value));
    }
  }

  kernel_pointer<Scalar> kernel_;
  dot_geometry geometry_;
  samples<Scalar> x_;
  frame frame_;
  point_set<T> points_;
  double largest_norm_ = 0;
  std::optional<radial_profile> profile_;
  double magnitude_ = 1;
  double rounding_ = 0;
  double worst_error_ = 0;
  /// The functor is asked for entries from these values up, in rows of squared length below 2^top_exponent_,
  /// below half of that, and so on.
  list<T> near_values_;
  int top_exponent_ = 0;
  T reach_ = 0;
};

template <class T, class Scalar>
using reference_pointer = std::shared_ptr<const reference_points<T, Scalar>>;

}  // namespace rbfsvm::detail
