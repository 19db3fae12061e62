#pragma once

// Samples prepared for a kernel that has a `dot_form`, and how much the tile loop rounds their kernel values.

#include "../tiles/panels.hpp"
#include "erased_kernel.hpp"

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
  /// Entries of a radial kernel that may be off by more than `accuracy` are recomputed by the functor.
  reference_points(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x, double accuracy)
      : kernel_(kernel),
        geometry_(*kernel_->geometry()),
        x_(kernel_->adapt(x, x.cols())),
        accuracy_(accuracy) {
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
    // Errors in a sum grow as the root of its length, and in proportion to it when its terms are equal.
    worst_growth_ = 3 + std::sqrt(points_.depth()) + points_.depth() / 6;
    repairs_ = geometry_.radial && !(worst_error(largest_norm_) <= accuracy_);
    magnitude_ = std::max(find_magnitude(), std::numeric_limits<double>::min());
    // Boxes cost as much as entries on long rows, and need points that rounding has not blurred.
    if (geometry_.radial && frame_.dense() && frame_.slot_count() <= 128 && x.rows() >= least_local_rows &&
        rounding(0) < 1e-3 && worst_error(largest_norm_) < 1e-2)
      find_reach();
  }

  [[nodiscard]] const erased_kernel<Scalar>& kernel() const { return *kernel_; }
  [[nodiscard]] const samples<Scalar>& source() const { return x_; }
  [[nodiscard]] const frame& layout() const { return frame_; }
  [[nodiscard]] const point_set<T>& points() const { return points_; }
  [[nodiscard]] bool radial() const { return geometry_.radial; }
  [[nodiscard]] double largest_norm() const { return largest_norm_; }
  [[nodiscard]] double magnitude() const { return magnitude_; }
  /// Of an entry, in dense multiply-adds: about 20 for the exponential, and more for each sparse term.
  [[nodiscard]] double cost() const {
    return 20 + points_.depth() * (frame_.dense() ? 1 : frame_.has_tail() ? 6 : 3);
  }

  /// The squared distance past which entries are dropped, or 0 if too few would be.
  [[nodiscard]] T reach() const { return reach_; }

  /// The error of an entry against samples of squared length up to `other_norm`. A radial kernel is
  /// negligible for samples much longer than these, so they do not count.
  [[nodiscard, gnu::noinline]] double rounding(double other_norm) const {
    const double norm = geometry_.radial ? largest_norm_ : std::max(largest_norm_, other_norm);
    const double sensitivity = kernel_->sensitivity(norm);
    const double error = sensitivity < norm_limit<T> && norm < norm_limit<T>
                             ? unit * ((2 + std::sqrt(points_.depth())) * sensitivity + 6 * magnitude_) +
                                   std::numeric_limits<T>::min()
                             : HUGE_VAL;
    return geometry_.radial ? std::min(error, accuracy_) : error;
  }

  /// The same as a share of the largest entry. Longer samples raise that too, unless the kernel is bounded.
  [[nodiscard]] double relative_rounding(double other_norm = 0) const {
    return std::isinf(rounding(other_norm)) ? HUGE_VAL
                                            : rounding(geometry_.bounded ? other_norm : 0) / magnitude_;
  }

  /// Finishes a tile of dot products. `functor(r, j)` is the functor's value for an entry.
  [[gnu::noinline]] void finish(const dot_tile<T>& tile, function_ref<double(Index, Index)> functor) const {
    kernel_->finish(tile);
    for (Index r = 0; repairs_ && r < tile.row_norms.size(); ++r) {
      // The error is relative to the value, so only near pairs matter, and their lengths are about equal.
      const double error = worst_error(2 * static_cast<double>(tile.row_norms[r]));
      if (error <= accuracy_) continue;
      const T too_large = error < 0.1 ? static_cast<T>(accuracy_ / error) : -1;
      T* values = tile.values[r];
      if (largest_value(values, tile.column_norms.size()) <= too_large) continue;
      for (Index j = 0; j < tile.column_norms.size(); ++j) {
        if (values[j] > too_large) values[j] = static_cast<T>(functor(r, j));
      }
    }
  }

  /// The functor's value for sample i and row j of `other`.
  [[nodiscard, gnu::noinline]] double functor_value(int i, const samples<Scalar>& other, int j) const {
    double value = 0;
    kernel_->evaluate(x_.row(i), other, {&j, 1}, std::max(x_.cols(), other.cols()), &value);
    return value;
  }

 private:
  static constexpr double unit = std::numeric_limits<T>::epsilon() / 2;

  [[nodiscard]] double find_magnitude() const {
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
    const auto reach = static_cast<T>(-2 * std::log2(rounding(0) / 8));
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

  [[nodiscard]] double worst_error(double norm) const {
    return unit * (worst_growth_ * kernel_->sensitivity(norm) + 6);
  }

  kernel_pointer<Scalar> kernel_;
  dot_geometry geometry_;
  samples<Scalar> x_;
  double accuracy_;
  frame frame_;
  point_set<T> points_;
  double largest_norm_ = 0;
  double worst_growth_ = 0;
  double magnitude_ = 1;
  bool repairs_ = false;
  T reach_ = 0;
};

template <class T, class Scalar>
using reference_pointer = std::shared_ptr<const reference_points<T, Scalar>>;

}  // namespace rbfsvm::detail
