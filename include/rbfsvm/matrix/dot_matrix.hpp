#pragma once

#include "../tiles/boxes.hpp"
#include "erased_kernel.hpp"
#include "products.hpp"

namespace rbfsvm::detail {

/// The absolute error that an entry of a radial kernel may have.
template <class T>
inline constexpr double promised_accuracy = sizeof(T) == 4 ? 1e-5 : 1e-12;

[[noreturn]] inline void fail_on_overflow() {
  fail({"the kernel's values overflow on these samples; scale the features"});
}

/// Samples prepared for a kernel that has a `dot_form`, in the precision T. They fix the frame for the
/// samples that they meet.
template <class T, class Scalar>
class reference_points {
 public:
  /// Entries of a radial kernel that may be off by more than `accuracy` are recomputed by the functor.
  reference_points(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x, double accuracy)
      : kernel_(kernel), geometry_(*kernel_->geometry()), x_(x), accuracy_(accuracy) {
    // The layout is only a matter of speed, so some of the rows can decide it.
    const samples<Scalar> some = x.select(spread_over(x.rows(), 16 + x.rows() / 12));
    const auto totals = column_totals(some);
    origin centre = geometry_.centre != nullptr ? *geometry_.centre
                    : geometry_.radial          ? median_centre(some, totals)
                                                : origin{};
    const Index width = geometry_.width < max_index ? geometry_.width : x.cols();
    frame_ = frame::fitted(totals, some.rows(), width, std::move(centre), geometry_.scale);
    points_ = point_set<T>(frame_, x);
    largest_norm_ = points_.largest_norm();
    // Errors in a sum grow as the root of its length, and in proportion to it when its terms are equal.
    worst_growth_ = 3 + std::sqrt(points_.depth()) + points_.depth() / 6;
    any_doubtful_ = geometry_.radial && !(worst_error(largest_norm_) <= accuracy_);
    if (geometry_.radial && frame_.dense() && frame_.slots() <= 128 && x.rows() >= 4096 &&
        rounding(0) < 1e-3 && worst_error(largest_norm_) < 1e-2)
      find_reach();
  }

  [[nodiscard]] const erased_kernel<Scalar>& kernel() const { return *kernel_; }
  [[nodiscard]] const samples<Scalar>& source() const { return x_; }
  [[nodiscard]] const frame& layout() const { return frame_; }
  [[nodiscard]] const point_set<T>& points() const { return points_; }
  [[nodiscard]] bool radial() const { return geometry_.radial; }
  [[nodiscard]] double largest_norm() const { return largest_norm_; }
  [[nodiscard]] double cost() const {
    return 20 + points_.depth() * (frame_.dense() ? 1 : frame_.has_tail() ? 6 : 3);
  }

  /// The squared distance past which entries are dropped, or 0 if too few would be.
  [[nodiscard]] T reach() const { return reach_; }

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

  /// An entry is negligible if it is well below the rounding.
  void find_reach() {
    const auto reach = static_cast<T>(-2 * std::log2(rounding(0) / 8));
    const list<int> sample = spread_over(points_.size(), 32);
    Index far = 0;
    for (const int i : sample) {
      for (const int j : sample) {
        const auto shared =
            static_cast<T>(inner_product(points_.values(i), points_.values(j), frame_.slots()));
        far += static_cast<Index>(2 * (points_.half_norm(i) + points_.half_norm(j) - shared) > reach);
      }
    }
    if (5 * far > 4 * sample.size() * sample.size()) reach_ = reach;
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
  bool any_doubtful_ = false;
  T reach_ = 0;
};

template <class T, class Scalar>
using reference_pointer = std::shared_ptr<const reference_points<T, Scalar>>;

/// The tuned path: kernel values from the tile loop.
template <class T, class Scalar>
class dot_matrix final : public kernel_matrix<T> {
 public:
  /// Without `columns`, the square matrix of the reference samples.
  dot_matrix(const reference_pointer<T, Scalar>& rows, const samples<Scalar>* columns)
      : rows_(rows),
        other_(columns != nullptr ? rows_->kernel().adapt(*columns, rows_->source().cols())
                                  : rows_->source()),
        other_points_(columns != nullptr ? point_set<T>(rows_->layout(), other_) : point_set<T>()),
        points_(columns != nullptr ? &other_points_ : &rows_->points()),
        rounding_(rows_->rounding(other_points_.largest_norm())) {}

  dot_matrix(const dot_matrix&) = delete;

  [[nodiscard]] std::unique_ptr<column_set<T>> columns(slice<int> chosen) const override {
    if (std::isinf(rounding_)) fail_on_overflow();
    return std::make_unique<chosen_columns>(*this, chosen);
  }

  [[nodiscard]] double rounding() const override { return rounding_; }
  [[nodiscard]] double cost() const override { return rows_->cost(); }
  [[nodiscard]] bool is_local() const override { return rows_->reach() > 0 && points_ != &other_points_; }

  void sort_by_position(slice<int> chosen, int* first, int* last) const override {
    detail::sort_by_position(*points_, rows_->layout().slots(), chosen, first, last);
  }

 private:
  class chosen_columns final : public column_set<T> {
   public:
    chosen_columns(const dot_matrix& matrix, slice<int> chosen)
        : column_set<T>(chosen.size(), strip_of(matrix.rows_->layout()), matrix.cost()),
          matrix_(matrix),
          chosen_(chosen.begin(), chosen.end()),
          panels_(matrix.rows_->layout(), *matrix.points_, chosen) {
      if (!skips()) return;
      strip_boxes_ = boxes<T>(*matrix.points_, matrix.rows_->layout().slots(), chosen);
      group_boxes_ = boxes<T>(strip_boxes_, strips_in_group);
    }

    [[nodiscard]] bool skips() const override { return matrix_.is_local() && chosen_.size() > 2048; }

    void keep_near(slice<int> rows, Index first, bool group, list<int>& places) const override {
      (group ? group_boxes_ : strip_boxes_)
          .keep_near(matrix_.rows_->points(), rows, first, matrix_.rows_->reach(), places);
    }

    void tile(slice<int> rows, Index first, Index count, strided<T> out) const override {
      const auto& reference = *matrix_.rows_;
      tile_rows<T> points;
      points.add(reference.points(), rows);
      panels_.multiply(points, first, count, out);
      reference.finish(
          {out, {points.half_norm, rows.size()}, {panels_.half_norms() + first, count}},
          [&](Index r, Index j) { return reference.exact(rows[r], matrix_.other_, chosen_[first + j]); });
    }

   private:
    const dot_matrix& matrix_;
    list<int> chosen_;
    panels<T> panels_;
    boxes<T> strip_boxes_;
    boxes<T> group_boxes_;
  };

  reference_pointer<T, Scalar> rows_;
  samples<Scalar> other_;
  point_set<T> other_points_;
  const point_set<T>* points_;
  double rounding_;
};

}  // namespace rbfsvm::detail
