#pragma once

// The scores of a narrow radial kernel with one output. The support vectors are sorted by position, and a
// sample meets only the panels whose boxes it is near.

#include "expansion_scorer.hpp"

namespace rbfsvm::detail {

template <class T, class Scalar>
class local_scorer final : public expansion_scorer<Scalar> {
 public:
  local_scorer(const expansion_terms<Scalar>& terms, reference_pointer<T, Scalar> support)
      : reference_(std::move(support)),
        order_(indices(terms.support.rows())),
        factors_(round_up(order_.size(), panel_width)) {
    const frame& layout = reference_->layout();
    sort_by_position(reference_->points(), layout.slot_count(), indices(order_.size()), order_.data(),
                     order_.data() + order_.size());
    for (Index k = 0; k < order_.size(); ++k)
      factors_[k] = static_cast<T>(*terms.coefficients.row(order_[k]).values);
    packed_ = panels<T>(layout, reference_->points(), order_);
    boxes_ = box_tree<T>(reference_->points(), layout.slot_count(), order_);
  }

  [[nodiscard]] Index strip() const override { return most_samples; }

  void add(const samples<Scalar>& x, strided<double> sums) const override {
    const point_set<T> points(reference_->layout(), x);
    for (Index first = 0; first < x.rows(); first += most_samples) {
      add_near(
          std::min(most_samples, x.rows() - first), [&](Index i) { return points[first + i]; },
          [&](Index i) { return x.row(first + i); }, sums.data + first);
    }
  }

  void add(const row_view<Scalar>& sample, scratch& memory, double* sums) const override {
    const point<T> own = reference_->layout().template make<T>(sample, memory);
    add_near(1, [&](Index) { return own; }, [&](Index) { return sample; }, sums);
  }

 private:
  /// Enough that most panels meet several.
  static constexpr Index most_samples = 4 * panel_width;

  template <class PointOf, class RowOf>
  void add_near(Index count, const PointOf& point_of, const RowOf& row_of, double* sums) const {
    box_mask groups[most_samples];
    box_mask strips[most_samples];
    int close[most_samples];
    for (Index group = 0; group < boxes_.groups.size(); ++group) {
      box_mask any = 0;
      for (Index i = 0; i < count; ++i) {
        if (group % bundle_size == 0)
          groups[i] = boxes_.groups.within(reference_->reach(), point_of(i).dense, group / bundle_size);
        any |= strips[i] = holds_box(groups[i], group)
                               ? boxes_.strips.within(reference_->reach(), point_of(i).dense, group)
                               : 0;
      }
      for (; any != 0; any &= any - 1) {
        const Index strip = group * bundle_size + std::countr_zero(any);
        Index found = 0;
        for (int i = 0; i < count; ++i) {
          close[found] = i;
          found += static_cast<Index>(holds_box(strips[i], strip));
        }
        for (Index top = 0; top < found; top += tile_height)
          add_tile(slice<int>(close, found).part(top, tile_height), strip * panel_width, point_of, row_of,
                   sums);
      }
    }
  }

  template <class PointOf, class RowOf>
  void add_tile(slice<int> chosen, Index first, const PointOf& point_of, const RowOf& row_of,
                double* sums) const {
    tile_rows<T> rows;
    for (const int i : chosen) rows.add(point_of(i));
    alignas(64) T values[tile_height * panel_width];
    const strided<T> tile{values, panel_width};
    const Index width = std::min(panel_width, order_.size() - first);
    packed_.multiply(rows, first, width, tile);
    reference_->finish(
        {tile, {rows.half_norm, rows.size}, {packed_.half_norms() + first, width}},
        [&](Index r, Index j) { return reference_->functor_value(order_[first + j], row_of(chosen[r])); });
    double found[tile_height];
    std::fill_n(found, rows.size, 0.0);
    add_row_sums<T>(tile, rows.size, &factors_[first], found);
    for (Index r = 0; r < rows.size; ++r) sums[chosen[r]] += found[r];
  }

  reference_pointer<T, Scalar> reference_;
  list<int> order_;
  list<T> factors_;
  panels<T> packed_;
  box_tree<T> boxes_;
};

}  // namespace rbfsvm::detail
