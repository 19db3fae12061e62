#pragma once

#include "../compute/kernel_matrix.hpp"
#include "erased_kernel.hpp"

namespace rbfsvm::detail {

/// The absolute error that an entry of a radial kernel may have.
template <class T>
inline constexpr double promised_accuracy = sizeof(T) == 4 ? 1e-5 : 1e-12;

[[noreturn]] inline void fail_on_overflow() { fail({"the kernel's values overflow on these samples; scale the features"}); }

/// Samples prepared for a kernel that has a `dot_form`, in the precision T. They fix the frame for the
/// samples that they meet.
template <class T, class Scalar>
class reference_points {
 public:
  /// Entries of a radial kernel that may be off by more than `accuracy` are recomputed by the functor.
  reference_points(kernel_pointer<Scalar> kernel, const samples<Scalar>& x, double accuracy, int threads)
      : kernel_(std::move(kernel)), geometry_(*kernel_->geometry()), x_(x), accuracy_(accuracy) {
    const auto totals = column_totals(x);
    origin centre = geometry_.centre != nullptr ? *geometry_.centre
                    : geometry_.radial          ? centre_of(totals, x.rows())
                                                : origin{};
    const Index width = geometry_.width < max_index ? geometry_.width : x.cols();
    frame_ = frame::fitted(totals, x.rows(), width, std::move(centre), geometry_.scale);
    points_ = point_set<T>(frame_, x, threads);
    largest_norm_ = points_.largest_norm();
    // Errors in a sum grow as the root of its length, and in proportion to it when its terms are equal.
    worst_growth_ = 3 + std::sqrt(points_.depth()) + points_.depth() / 6;
    any_doubtful_ = geometry_.radial && !(worst_error(largest_norm_) <= accuracy_);
  }

  [[nodiscard]] const erased_kernel<Scalar>& kernel() const { return *kernel_; }
  [[nodiscard]] const samples<Scalar>& source() const { return x_; }
  [[nodiscard]] const frame& layout() const { return frame_; }
  [[nodiscard]] const point_set<T>& points() const { return points_; }
  [[nodiscard]] bool radial() const { return geometry_.radial; }
  [[nodiscard]] double largest_norm() const { return largest_norm_; }
  [[nodiscard]] double cost() const { return 20 + points_.depth() * (frame_.dense() ? 1 : frame_.has_tail() ? 6 : 3); }

  /// The error of an entry against samples of squared length up to `other_norm`. A radial kernel is
  /// negligible for samples much longer than these, so they do not count.
  [[nodiscard]] double rounding(double other_norm) const {
    const double norm = geometry_.radial ? largest_norm_ : std::max(largest_norm_, other_norm);
    const double sensitivity = kernel_->sensitivity(norm);
    const double error = sensitivity < norm_limit<T> && norm < norm_limit<T>
                             ? unit * ((2 + std::sqrt(points_.depth())) * sensitivity + 6)
                             : HUGE_VAL;
    return geometry_.radial ? std::min(error, accuracy_) : error;
  }

  /// Finishes a tile of dot products. `exact(r, j)` is the functor's value for an entry.
  void finish(const dot_tile<T>& tile, function_ref<double(Index, Index)> exact) const {
    kernel_->finish(tile);
    for (Index r = 0; any_doubtful_ && r < tile.row_norms.size(); ++r) {
      // The error is relative to the value, so only near pairs matter, and their lengths are about equal.
      const double error = worst_error(2 * static_cast<double>(tile.row_norms[r]));
      if (error <= accuracy_) continue;
      const T doubtful = error < 0.1 ? static_cast<T>(accuracy_ / error) : -1;
      T* values = tile.values[r];
      if (largest_value(values, tile.column_norms.size()) <= doubtful) continue;
      for (Index j = 0; j < tile.column_norms.size(); ++j) {
        if (values[j] > doubtful) values[j] = static_cast<T>(exact(r, j));
      }
    }
  }

  /// The functor's value for sample i and row j of `other`.
  [[nodiscard]] double exact(int i, const samples<Scalar>& other, int j) const {
    double value = 0;
    kernel_->evaluate(x_.row(i), other, {&j, 1}, std::max(x_.cols(), other.cols()), &value);
    return value;
  }

 private:
  static constexpr double unit = std::numeric_limits<T>::epsilon() / 2;

  [[nodiscard]] double worst_error(double norm) const { return unit * (worst_growth_ * kernel_->sensitivity(norm) + 6); }

  kernel_pointer<Scalar> kernel_;
  dot_geometry geometry_;
  samples<Scalar> x_;
  double accuracy_;
  frame frame_;
  point_set<T> points_;
  double largest_norm_ = 0;
  double worst_growth_ = 0;
  bool any_doubtful_ = false;
};

template <class T, class Scalar>
using reference_pointer = std::shared_ptr<const reference_points<T, Scalar>>;

/// The tuned path: kernel values from the tile loop.
template <class T, class Scalar>
class dot_matrix final : public kernel_matrix<T> {
 public:
  /// The square matrix of the reference samples.
  explicit dot_matrix(reference_pointer<T, Scalar> rows)
      : rows_(std::move(rows)), other_(rows_->source()), points_(&rows_->points()), rounding_(rows_->rounding(0)) {}

  dot_matrix(reference_pointer<T, Scalar> rows, const samples<Scalar>& columns, int threads)
      : rows_(std::move(rows)),
        other_(rows_->kernel().adapt(columns, rows_->source().cols())),
        other_points_(rows_->layout(), other_, threads),
        points_(&other_points_),
        rounding_(rows_->rounding(other_points_.largest_norm())) {}

  dot_matrix(const dot_matrix&) = delete;

  [[nodiscard]] std::unique_ptr<column_set<T>> columns(slice<int> chosen, int threads) const override {
    if (std::isinf(rounding_)) fail_on_overflow();
    return std::make_unique<chosen_columns>(*this, chosen, panels<T>(rows_->layout(), *points_, chosen, threads));
  }

  [[nodiscard]] double rounding() const override { return rounding_; }
  [[nodiscard]] double cost() const override { return rows_->cost(); }

 private:
  class chosen_columns final : public column_set<T> {
   public:
    chosen_columns(const dot_matrix& matrix, slice<int> chosen, panels<T> packed)
        : column_set<T>(chosen.size(), packed.strip(), matrix.cost()),
          matrix_(matrix),
          chosen_(chosen.begin(), chosen.end()),
          panels_(std::move(packed)) {}

    void tile(slice<int> rows, Index first, Index count, strided<T> out) const override {
      const auto& reference = *matrix_.rows_;
      tile_rows<T> points;
      for (const int i : rows) points.add(reference.points()[i]);
      panels_.multiply(points, first, count, out);
      reference.finish({out, {points.half_norm, rows.size()}, {panels_.half_norms() + first, count}},
                       [&](Index r, Index j) { return reference.exact(rows[r], matrix_.other_, chosen_[first + j]); });
    }

   private:
    const dot_matrix& matrix_;
    list<int> chosen_;
    panels<T> panels_;
  };

  reference_pointer<T, Scalar> rows_;
  samples<Scalar> other_;
  point_set<T> other_points_;
  const point_set<T>* points_;
  double rounding_;
};

}  // namespace rbfsvm::detail
