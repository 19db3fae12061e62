#pragma once

// Ways to choose Nystroem's landmarks.

#include "../kernels/gram.hpp"
#include "../matrix/pivoted_cholesky.hpp"

namespace rbfsvm::detail {

/// The centres after a few of Lloyd's steps from `centres`. One that has no rows stays where it is.
/// Distances are taken in T, between samples that are multiplied by `scale`.
template <class T, class Scalar>
samples<Scalar> k_means(const samples<Scalar>& x, samples<Scalar> centres, double scale = 1) {
  const auto totals = column_totals(x);
  const frame layout = frame::fitted(totals, x.rows(), x.cols(), median_centre(x, totals), scale);
  const point_set<T> points(layout, x);
  const Index count = centres.rows();
  for (int step = 0; step < 4; ++step) {
    const panels<T> packed(layout, point_set<T>(layout, centres), indices(count));
    list<int> nearest(x.rows());
    parallel_blocks(x.rows(), tile_height, heavy_work, [&](Index first, Index size) {
      tile_rows<T> rows;
      for (Index i = first; i < first + size; ++i) rows.add(points[i]);
      const Index stride = round_up(count, panel_width);
      const buffer<T> dots(size * stride);
      packed.multiply(rows, 0, count, {dots.data(), stride});
      for (Index r = 0; r < size; ++r) {
        T* line = &dots[r * stride];
        add_scaled(line, -1, packed.half_norms(), count);
        std::fill(line + count, line + stride, -std::numeric_limits<T>::infinity());
        nearest[first + r] =
            static_cast<int>(std::find(line, line + count - 1, largest_value(line, count)) - line);
      }
    });
    list<list<int>> members(count);
    for (int i = 0; i < x.rows(); ++i) members[nearest[i]].push_back(i);
    list<samples<Scalar>> means(count);
    parallel_for(count, heavy_work, [&](Index c) {
      const samples<Scalar> cluster = members[c].empty() ? centres.middle_rows(c, 1) : x.select(members[c]);
      sparse_builder<Scalar> mean;
      for (const auto& total : column_totals(cluster))
        mean.add(total.column, static_cast<Scalar>(total.sum / static_cast<double>(cluster.rows())));
      mean.end_row();
      means[c] = mean.finish(x.cols());
    });
    centres =
        in_storage(samples<Scalar>(stack<sparse_matrix<Scalar>>(means, x.cols())), x.is_sparse(), x.cols());
  }
  return centres;
}

}  // namespace rbfsvm::detail
