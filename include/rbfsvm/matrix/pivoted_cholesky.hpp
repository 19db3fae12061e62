#pragma once

// A low-rank factor of a kernel matrix. Each block of pivots is settled among its own entries, so whole rows
// are computed only for those that are taken (Epperly, Tropp and Webber, 2024).

#include "../base/random.hpp"
#include "../tiles/linear_algebra.hpp"
#include "products.hpp"

namespace rbfsvm::detail {

/// Adds far less than rounding to a row of a matrix, so that its factors hold no subnormal numbers, which are
/// slow.
inline void keep_normal(double* row, Index count, double magnitude) {
  for (Index j = 0; j < count; ++j) row[j] += 1e-60 * magnitude;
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

/// The first rows F of a Cholesky factor: K ~ F'F, exactly so on the pivots.
class pivoted_cholesky {
 public:
  /// Of the matrix among `samples`. It stops at `rank`, or when no more than the share `floor` of the largest
  /// diagonal entry is left of any, so duplicates and rank deficiency are safe.
  pivoted_cholesky(const kernel_matrix<double>& matrix, slice<int> samples, Index rank, double floor,
                   random_source* random)
      : f_(std::min(rank, samples.size()), samples.size()),
        residuals_(samples.size()),
        block_(panel_width, panel_width) {
    const auto fill_block = [&](slice<int> some) {
      fill(*matrix.columns(some), some, [&](Index i) { return block_[i]; });
    };
    for (Index first = 0; first < samples.size(); first += panel_width) {
      fill_block(samples.part(first, panel_width));
      for (Index i = first; i < std::min(first + panel_width, samples.size()); ++i)
        residuals_[i] = block_[i - first][i - first];
    }
    largest_ = largest_magnitude(residuals_);
    const auto columns = matrix.columns(samples);
    while (is_definite() && pivots_.size() < f_.rows()) {
      const list<int> candidates = pivot_candidates(residuals_, floor * largest_, random);
      if (candidates.empty()) break;
      fill_block(gather(samples, candidates));
      const list<int> taken = settle(candidates, floor * largest_, random);
      fill(*columns, gather(samples, taken), [&](Index k) { return f_[pivots_.size() + k]; });
      for (Index k = 0; k < taken.size(); ++k) keep_normal(f_[pivots_.size() + k], f_.cols(), largest_);
      append(taken);
    }
  }

  /// Places in `samples`.
  [[nodiscard]] const list<int>& pivots() const { return pivots_; }
  const double* operator[](Index row) const { return f_[row]; }
  [[nodiscard]] strided<const double> view() const { return f_.view(); }
  /// The diagonal of K - F'F.
  [[nodiscard]] const list<double>& residuals() const { return residuals_; }

  /// What is left of a positive definite kernel's diagonal is negative by rounding at most.
  [[nodiscard]] bool is_definite() const {
    constexpr double rounding = 1e-3;  // that of float, magnified by the last pivots
    return *std::min_element(residuals_.begin(), residuals_.end()) >= -rounding * largest_;
  }

 private:
  /// The columns of F at these places, side by side.
  [[nodiscard]] padded_matrix<double> columns_at(slice<int> places) const {
    padded_matrix<double> known(pivots_.size(), places.size());
    for (Index k = 0; k < known.rows(); ++k) {
      for (Index c = 0; c < places.size(); ++c) known[k][c] = f_[k][places[c]];
    }
    return known;
  }

  /// Factorises the block of the candidates, and leaves in it the triangle of those that it takes.
  list<int> settle(const list<int>& candidates, double floor, random_source* random) {
    const Index count = candidates.size();
    add_gram<double>(block_.view(), -1, columns_at(candidates).view(), pivots_.size(), count);
    list<int> taken;
    for (int c = 0; c < count && pivots_.size() + taken.size() < f_.rows(); ++c) {
      double& before = residuals_[candidates[c]];
      const Index next = taken.size();
      if (next == 0) before = block_[c][c];  // which rounds in another way
      subtract_lines(block_[c], block_.view(), next, 0, count, [&](Index k) { return block_[k][c]; });
      // A candidate that the others of its block have mostly explained must compete again.
      const double share = random != nullptr ? random->uniform() : 0.1;
      if (block_[c][c] <= std::max(floor, share * before)) continue;
      scale_by(block_[c], 1 / std::sqrt(block_[c][c]), count);
      if (next < c) std::copy_n(block_[c], count, block_[next]);
      taken.push_back(c);
    }
    for (Index k = 0; k < taken.size(); ++k) {
      for (Index j = k; j < taken.size(); ++j) block_[k][j] = block_[k][taken[j]];
    }
    return gather(candidates, taken);
  }

  /// Turns the kernel's rows after those of F into rows of F.
  void append(const list<int>& taken) {
    const strided<double> rows = f_.view().from(pivots_.size(), 0);
    add_transposed_product<double>(
        rows, columns_at(taken).view(), f_.view(),
        {.rows = taken.size(), .cols = f_.cols(), .depth = pivots_.size(), .factor = -1});
    divide_rows(rows, taken.size(), f_.cols(), block_.view());
    for (Index k = 0; k < taken.size(); ++k) rows[k][taken[k]] = block_[k][k];
    parallel_blocks(f_.cols(), 1024, 16 * times(taken.size(), f_.cols()), [&](Index first, Index count) {
      for (Index k = 0; k < taken.size(); ++k) {
        for (Index j = first; j < first + count; ++j) residuals_[j] -= rows[k][j] * rows[k][j];
      }
    });
    for (const int pivot : taken) residuals_[pivots_.push_back(pivot)] = 0;
  }

  padded_matrix<double> f_;
  list<int> pivots_;
  list<double> residuals_;
  padded_matrix<double> block_;
  double largest_ = 0;
};

}  // namespace rbfsvm::detail
