#pragma once

// The few large matrix operations that are hot, on the tile loop. Eigen's own run at the consumer's
// instruction set, a quarter of the speed under plain -O2, and their bits vary with the thread count.

#include "../data/samples.hpp"
#include "left_factor.hpp"

namespace rbfsvm::detail {

/// A matrix of zeros whose rows can serve as the lines of panels.
template <class T>
class padded_matrix {
 public:
  padded_matrix() = default;
  /// An odd number of panels in a row spreads a column over the cache's sets.
  padded_matrix(Index rows, Index cols)
      : rows_(rows),
        cols_(cols),
        stride_((divide_up(cols, panel_width) | 1) * panel_width),
        values_(area(rows, stride_)) {
    clear();
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index stored() const { return rows_ * stride_; }
  [[nodiscard]] strided<T> view() const { return {values_.data(), stride_}; }
  T* operator[](Index row) const { return values_.data() + row * stride_; }
  void clear() {
    parallel_blocks(stored(), Index{1} << 18, static_cast<double>(stored()),
                    [&](Index first, Index count) { std::fill_n(&values_[first], count, T{0}); });
  }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  Index stride_ = 0;
  buffer<T> values_;
};

/// The shape of c += factor * a * b.
struct product_shape {
  Index rows = 0;
  Index cols = 0;
  Index depth = 0;
  double factor = 1;
  bool upper = false;  ///< only the panels that touch the upper triangle of c are wanted
};

/// c += factor * a * b. The rows of b are readable up to whole panels.
template <class T>
void add_product(strided<double> c, strided<const T> a, strided<const T> b, const product_shape& shape) {
  left_factor<T> factor(a);
  if (shape.cols > 2 * panel_width) factor.skip_zeros(shape.rows, shape.depth, shape.depth);
  constexpr Index cached_depth = 2048 / sizeof(T);  // such a part of b stays in the second-level cache
  const list<int> offsets = indices(factor.is_sparse() ? shape.depth : std::min(shape.depth, cached_depth));
  const Index panels = divide_up(shape.cols, panel_width);
  const double work = times(shape.rows, shape.cols) * static_cast<double>(shape.depth);
  parallel_for(panels, work / 4, [&](Index task) {
    const Index left = (panels - 1 - task) * panel_width;  // the tallest first
    const Index width = std::min(panel_width, shape.cols - left);
    const Index bottom = shape.upper ? left + width : shape.rows;
    // Lines are read much faster if they are adjacent, which repays a copy for all but a few rows.
    const bool packs = b.stride > panel_width && bottom > (factor.is_sparse() ? panel_width : 12);
    const buffer<T> packed(packs ? offsets.size() * panel_width : 0);
    alignas(64) T tile[tile_height * panel_width];
    for (Index k = 0; k < shape.depth; k += offsets.size()) {
      panel_view<T> panel{b.from(k, left), slice<int>(offsets).part(0, shape.depth - k)};
      for (Index i = 0; packs && i < panel.offsets.size(); ++i)
        std::copy_n(panel.lines[i], panel_width, &packed[i * panel_width]);
      if (packs) panel.lines = {packed.data(), panel_width};
      for (Index top = 0; top < bottom; top += tile_height) {
        const Index count = std::min(tile_height, bottom - top);
        factor.multiply(top, count, k, panel, {tile, panel_width});
        vectorised([&]<int Bytes>() RBFSVM_INLINE {
          for (Index r = 0; r < count; ++r)
            add_scaled<Bytes>(c[top + r] + left, shape.factor, tile + r * panel_width, width);
        });
      }
    }
  });
}

/// The same with the transpose of a, which is `depth` by `rows`.
template <class T>
void add_transposed_product(strided<double> c, strided<const T> a, strided<const T> b,
                            const product_shape& shape) {
  const Index stride = round_up(shape.depth, 32) + 16;  // not a power of two, for the cache's sake
  const buffer<T> turned(area(shape.rows, stride));
  parallel_blocks(shape.rows, panel_width, 8 * times(shape.rows, shape.depth), [&](Index first, Index count) {
    transpose<T>(a.from(0, first), shape.depth, count, {&turned[first * stride], stride});
  });
  add_product<T>(c, {turned.data(), stride}, b, shape);
}

/// The upper triangle of c += factor * b' b, for b of `rows` by `cols`.
template <class T>
void add_gram(strided<double> c, double factor, strided<const T> b, Index rows, Index cols) {
  add_transposed_product<T>(c, b, b,
                            {.rows = cols, .cols = cols, .depth = rows, .factor = factor, .upper = true});
}

/// row -= the sum over k below `count` of weight(k) * lines[k], in the columns from the panel of `first` on.
template <class Weight>
void subtract_lines(double* row, strided<const double> lines, Index count, Index first, Index cols,
                    const Weight& weight) {
  double weights[panel_width];
  for (Index k = 0; k < count; ++k) weights[k] = weight(k);
  const double* factors = weights;
  for (Index left = first / panel_width * panel_width; left < cols; left += panel_width) {
    alignas(64) double sum[panel_width];
    dense_tile<double>({&factors, 1}, {lines.from(0, left), tile_lines(count)}, {sum, 0});
    add_scaled(row + left, -1.0, sum, panel_width);
  }
}

/// rows = inverse(R') rows, for a triangle R of up to a panel.
inline void divide_rows(strided<double> rows, Index count, Index cols, strided<const double> r) {
  parallel_blocks(cols, 4 * panel_width, times(count * count, cols), [&](Index first, Index width) {
    for (Index left = first; left < first + width; left += panel_width) {
      for (Index i = 0; i < count; ++i) {
        subtract_lines(rows[i], rows, i, left, left + 1, [&](Index k) { return r[k][i]; });
        scale_by(rows[i] + left, 1 / r[i][i], panel_width);
      }
    }
  });
}

/// Overwrites the upper triangle of a with R, where R'R = a. False if a is not positive definite.
inline bool cholesky(padded_matrix<double>& a) {
  const Index n = a.cols();
  for (Index top = 0; top < n; top += panel_width) {
    const Index count = std::min(panel_width, n - top);
    const strided<double> rows = a.view().from(top, top);
    add_transposed_product<double>(rows, a.view().from(0, top), a.view().from(0, top),
                                   {.rows = count, .cols = n - top, .depth = top, .factor = -1});
    for (Index i = 0; i < count; ++i) {
      subtract_lines(rows[i], rows, i, 0, count, [&](Index k) { return rows[k][i]; });
      if (!(rows[i][i] > 0)) return false;
      scale_by(rows[i] + i, 1 / std::sqrt(rows[i][i]), count - i);
      std::fill_n(rows[i], i, 0.0);
    }
    divide_rows(rows.from(0, count), count, n - top - count, rows);
  }
  return true;
}

/// x = inverse(R'R) x
inline void cholesky_solve(const padded_matrix<double>& r, double* x) {
  const Index n = r.cols();
  for (Index i = 0; i < n; ++i) {
    x[i] /= r[i][i];
    add_scaled(x + i + 1, -x[i], r[i] + i + 1, n - i - 1);
  }
  for (Index i = n - 1; i >= 0; --i)
    x[i] = (x[i] - inner_product(r[i] + i + 1, x + i + 1, n - i - 1)) / r[i][i];
}

/// The inverse of an upper triangular matrix.
inline padded_matrix<double> triangular_inverse(const padded_matrix<double>& r) {
  const Index n = r.cols();
  padded_matrix<double> inverse(n, n);
  for (Index bottom = n; bottom > 0;) {
    const Index top = (bottom - 1) / panel_width * panel_width;
    if (bottom < n) {
      add_product<double>(inverse.view().from(top, bottom), r.view().from(top, bottom),
                          inverse.view().from(bottom, bottom),
                          {.rows = bottom - top, .cols = n - bottom, .depth = n - bottom, .factor = -1});
    }
    for (Index i = bottom - 1; i >= top; --i) {
      inverse[i][i] = 1;
      subtract_lines(inverse[i], inverse.view().from(i + 1, 0), bottom - i - 1, i, n,
                     [&](Index k) { return r[i][i + 1 + k]; });
      scale_by(inverse[i] + i, 1 / r[i][i], n - i);
    }
    bottom = top;
  }
  return inverse;
}

}  // namespace rbfsvm::detail
