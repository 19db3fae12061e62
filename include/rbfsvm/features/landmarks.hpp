#pragma once

// Ways to choose Nystroem's landmarks.

#include "../base/random.hpp"
#include "../kernels/gram.hpp"
#include "../tiles/linear_algebra.hpp"

namespace rbfsvm::detail {

/// The first rows of a Cholesky factor of a kernel matrix: K ~ F'F, exactly so on the pivots.
struct partial_factor {
  list<int> pivots;
  padded_matrix<double> rows;
};

/// k(x, x) for each row.
template <class Scalar>
list<double> kernel_diagonal(const erased_kernel<Scalar>& kernel, const samples<Scalar>& x) {
  list<double> diagonal(x.rows());
  for (int i = 0; i < x.rows(); ++i) {
    kernel.evaluate(x.row(i), x, {&i, 1}, x.cols(), &diagonal[i]);
    if (!std::isfinite(diagonal[i])) fail({"the kernel returned ", diagonal[i], " for a row and itself"});
  }
  return diagonal;
}

/// Up to a panel of distinct candidates for the next pivots: drawn in proportion to their residuals (Chen,
/// Epperly, Tropp and Webber, 2023), or without `random` those with the largest.
inline list<int> pivot_candidates(const list<double>& residuals, double floor, random_source* random) {
  list<std::pair<double, int>> keys;
  for (int i = 0; i < residuals.size(); ++i) {
    if (residuals[i] <= floor) continue;
    // The smallest of exponential draws with these rates is a draw in proportion to them.
    keys.push_back({(random != nullptr ? -std::log(1 - random->uniform()) : 1) / residuals[i], i});
  }
  list<int> candidates(std::min(keys.size(), panel_width));
  std::partial_sort(keys.begin(), keys.begin() + candidates.size(), keys.end());
  for (Index k = 0; k < candidates.size(); ++k) candidates[k] = keys[k].second;
  return candidates;
}

/// What is left of a positive definite kernel's diagonal is negative by rounding at most.
inline void require_definite(const list<double>& residuals, double largest) {
  constexpr double rounding = 1e-3;  // that of float, magnified by the last pivots
  if (*std::min_element(residuals.begin(), residuals.end()) >= -rounding * largest) return;
  fail(
      {"the kernel is not positive definite on these rows, so no features have it as their dot product; "
       "train on the kernel itself"});
}

/// Pivoted Cholesky, a block of pivots at a time. It stops at `rank`, or when what is left of every row is
/// lost in the rounding of `Scalar`, so duplicates and rank deficiency are safe.
template <class Scalar>
partial_factor pivoted_cholesky(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x, Index rank,
                                random_source* random) {
  const Index n = x.rows();
  partial_factor factor{{}, padded_matrix<double>(std::min(rank, n), n)};
  auto& [pivots, f] = factor;
  list<double> residuals = kernel_diagonal(*kernel, x);
  const double largest = largest_magnitude(residuals);
  require_definite(residuals, largest);
  const double floor = largest * (sizeof(Scalar) == 4 ? 1e-6 : 1e-12);
  const auto matrix = matrix_in_double(kernel, x, nullptr);
  const auto columns = matrix->columns(indices(n));
  padded_matrix<double> block(panel_width, n);
  while (pivots.size() < f.rows()) {
    const list<int> candidates = pivot_candidates(residuals, floor, random);
    if (candidates.empty()) break;
    const Index done = pivots.size();
    dense_matrix<double> known(candidates.size(), done);
    for (Index k = 0; k < done; ++k) {
      for (Index c = 0; c < candidates.size(); ++c) known(c, k) = f[k][candidates[c]];
    }
    fill(*columns, candidates, [&](Index c) { return block[c]; });
    add_product<double>(block.view(), known.data(), f.view(),
                        {.rows = candidates.size(), .cols = n, .depth = done, .down = done, .factor = -1});
    const list<double> before = gather(residuals, candidates);
    for (Index c = 0; c < candidates.size() && pivots.size() < f.rows(); ++c) {
      const int pivot = candidates[c];
      // A candidate that the others of its block have mostly explained must compete again.
      const double share = random != nullptr ? random->uniform() : 0.1;
      if (residuals[pivot] <= std::max(floor, share * before[c])) continue;
      const Index next = pivots.size();
      const strided<const double> recent = f.view().from(done, 0);
      subtract_lines(block[c], recent, next - done, 0, n, [&](Index k) { return recent[k][pivot]; });
      Eigen::Map<Eigen::ArrayXd> row(f[next], n);
      row = Eigen::Map<Eigen::ArrayXd>(block[c], n) * (1 / std::sqrt(residuals[pivot]));
      row[pivot] = std::sqrt(residuals[pivot]);
      Eigen::Map<Eigen::ArrayXd>(residuals.data(), n) -= row.square();
      residuals[pivot] = 0;
      pivots.push_back(pivot);
    }
    require_definite(residuals, largest);
  }
  return factor;
}

/// The centres after a few of Lloyd's steps from `centres`. One that has no rows stays where it is.
template <class Scalar>
samples<Scalar> k_means(const samples<Scalar>& x, samples<Scalar> centres) {
  const auto totals = column_totals(x);
  const frame layout = frame::fitted(totals, x.rows(), x.cols(), centre_of(totals, x.rows()), 1);
  const point_set<double> points(layout, x);
  const Index count = centres.rows();
  for (int step = 0; step < 4; ++step) {
    const panels<double> packed(layout, point_set<double>(layout, centres), indices(count));
    list<int> nearest(x.rows());
    parallel_blocks(x.rows(), tile_height, heavy_work, [&](Index first, Index size) {
      tile_rows<double> rows;
      for (Index i = first; i < first + size; ++i) rows.add(points[i]);
      const Index stride = round_up(count, panel_width);
      const buffer<double> dots(size * stride);
      packed.multiply(rows, 0, count, {dots.data(), stride});
      for (Index r = 0; r < size; ++r) {
        add_scaled(&dots[r * stride], -1.0, packed.half_norms(), count);
        std::fill(&dots[r * stride + count], &dots[(r + 1) * stride], -HUGE_VAL);
        const double* line = &dots[r * stride];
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
