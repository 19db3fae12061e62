#pragma once

// The tuned path: kernel values from the tile loop.

#include "products.hpp"
#include "reference_points.hpp"

namespace rbfsvm::detail {

template <class T, class Scalar>
class dot_matrix final : public kernel_matrix<T> {
 public:
  /// Without `columns`, the square matrix of the reference samples.
  [[gnu::noinline]] dot_matrix(const reference_pointer<T, Scalar>& rows, const samples<Scalar>* columns)
      : rows_(rows),
        other_(columns != nullptr ? rows_->kernel().adapt(*columns, rows_->source().cols())
                                  : rows_->source()),
        other_points_(columns != nullptr ? point_set<T>(rows_->layout(), other_) : point_set<T>()),
        points_(columns != nullptr ? &other_points_ : &rows_->points()),
        rounding_(rows_->rounding(other_points_.largest_norm())) {}

  dot_matrix(const dot_matrix&) = delete;

  [[nodiscard, gnu::noinline]] std::unique_ptr<column_set<T>> columns(slice<int> chosen) const override {
    if (std::isinf(rounding_)) fail_on_overflow();
    return unique_as<column_set<T>, chosen_columns>(*this, chosen);
  }

  [[nodiscard]] double rounding() const override { return rounding_; }
  [[nodiscard]] double cost() const override { return rows_->cost(); }
  [[nodiscard]] double magnitude() const override { return rows_->magnitude(); }
  [[nodiscard]] double relative_rounding() const {
    return rows_->relative_rounding(other_points_.largest_norm());
  }
  [[nodiscard]] bool is_local(Index size) const override {
    return rows_->reach() > 0 && points_ != &other_points_ && size >= least_local_rows;
  }

  void sort_by_position(slice<int> chosen, int* first, int* last) const override {
    detail::sort_by_position(*points_, rows_->layout().slot_count(), chosen, first, last);
  }

 private:
  class chosen_columns final : public column_set<T> {
   public:
    chosen_columns(const dot_matrix& matrix, slice<int> chosen)
        : column_set<T>(chosen.size(), strip_of(matrix.rows_->layout()), matrix.cost()),
          matrix_(matrix),
          chosen_(chosen.begin(), chosen.end()),
          panels_(matrix.rows_->layout(), *matrix.points_, chosen) {
      if (skips()) boxes_ = box_tree<T>(*matrix.points_, matrix.rows_->layout().slot_count(), chosen);
    }

    [[nodiscard]] bool skips() const override { return matrix_.is_local(2 * chosen_.size()); }

    [[nodiscard]] box_mask boxes_near(int row, Index bundle, bool of_groups) const override {
      return (of_groups ? boxes_.groups : boxes_.strips)
          .within(matrix_.rows_->reach(), matrix_.rows_->points().values(row), bundle);
    }

    void tile(slice<int> rows, Index first, Index count, strided<T> out) const override {
      const auto& reference = *matrix_.rows_;
      tile_rows<T> points;
      points.add(reference.points(), rows);
      panels_.multiply(points, first, count, out);
      reference.finish({out, {points.half_norm, rows.size()}, {panels_.half_norms() + first, count}},
                       [&](Index r, Index j) {
                         return reference.functor_value(rows[r], matrix_.other_, chosen_[first + j]);
                       });
    }

   private:
    const dot_matrix& matrix_;
    list<int> chosen_;
    panels<T> panels_;
    box_tree<T> boxes_;
  };

  reference_pointer<T, Scalar> rows_;
  samples<Scalar> other_;
  point_set<T> other_points_;
  const point_set<T>* points_;
  double rounding_;
};

}  // namespace rbfsvm::detail
