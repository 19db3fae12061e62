#pragma once

// Solves (M + D) z = r for a diagonal D and a matrix M near the kernel's. M is that matrix itself if it is
// small, and otherwise its randomly pivoted Cholesky factor F'F (Diaz, Epperly, Frangella, Tropp and Webber,
// 2023).

#include <optional>

#include "../../matrix/pivoted_cholesky.hpp"

namespace rbfsvm::detail {

class preconditioner {
 public:
  /// In multiply-adds, and in bytes. The full rank stands for the whole matrix.
  static double cost(Index size, Index rank) {
    return times(size, rank) * static_cast<double>(rank) / (rank == size ? 6 : 1);
  }
  static double bytes(Index size, Index rank) {
    return 8 * times(rank, size + 128) + (rank == size ? 0 : 8 * times(rank, rank + 512));
  }

  preconditioner(const kernel_matrix<double>& matrix, slice<int> rows, list<double> diagonal, Index rank)
      : diagonal_(std::move(diagonal)) {
    if (rank == rows.size()) {
      factor_ = padded_matrix<double>(rank, rank);
      fill(*matrix.columns(rows), rows, [&](Index i) { return factor_[i]; });
      for (Index i = 0; i < rank; ++i) {
        keep_normal(factor_[i] + i, rank - i, matrix.magnitude());
        factor_[i][i] += diagonal_[i];
      }
    } else {
      // Once the trace that is left is within that of a few entries of D, more pivots gain nothing.
      const double enough =
          4 * *std::min_element(diagonal_.begin(), diagonal_.end()) / static_cast<double>(rows.size());
      random_source random(0);
      f_.emplace(matrix, rows, rank, std::max(enough / matrix.magnitude(), 1e-13), &random);
      complete_ = f_->pivots().size() < rank;
      const list<double>& left = f_->residuals();
      const double mean =
          std::max(std::accumulate(left.begin(), left.end(), 0.0), 0.0) / static_cast<double>(left.size());
      for (double& entry : diagonal_) entry += mean;
      build_core();
    }
    definite_ = (!f_ || f_->is_definite()) && cholesky(factor_);
  }

  [[nodiscard]] bool is_definite() const { return definite_; }
  /// Whether a higher rank would add nothing.
  [[nodiscard]] bool is_complete() const { return complete_; }
  [[nodiscard]] tally evaluations() const { return tally{factor_.rows()} * diagonal_.size(); }

  /// By Woodbury's identity, z = inverse(D) (r - F' inverse(core) F inverse(D) r).
  [[nodiscard]] list<double> solve(const double* r) const {
    const Index size = diagonal_.size();
    list<double> z(r, r + size);
    if (!f_) return cholesky_solve(factor_, z.data()), z;
    for (Index i = 0; i < size; ++i) z[i] /= diagonal_[i];
    list<double> small_side(factor_.rows());
    const double work = 8 * times(size, factor_.rows());
    parallel_for(factor_.rows(), work,
                 [&](Index k) { small_side[k] = inner_product((*f_)[k], z.data(), size); });
    cholesky_solve(factor_, small_side.data());
    parallel_blocks(size, 2048, work, [&](Index first, Index count) {
      std::copy_n(r + first, count, &z[first]);
      for (Index k = 0; k < factor_.rows(); ++k)
        add_scaled(&z[first], -small_side[k], (*f_)[k] + first, count);
      for (Index i = first; i < first + count; ++i) z[i] /= diagonal_[i];
    });
    return z;
  }

 private:
  /// I + F inverse(D) F'
  void build_core() {
    const Index rank = f_->pivots().size();
    factor_ = padded_matrix<double>(rank, rank);
    const padded_matrix<double> batch(512, rank);
    for (Index first = 0; first < diagonal_.size(); first += batch.rows()) {
      const Index count = std::min(batch.rows(), diagonal_.size() - first);
      parallel_blocks(count, panel_width, 16 * times(count, rank), [&](Index top, Index height) {
        transpose<double>(f_->view().from(0, first + top), rank, height, batch.view().from(top, 0));
        for (Index i = top; i < top + height; ++i) scale_by(batch[i], 1 / diagonal_[first + i], rank);
      });
      add_product<double>(factor_.view(), f_->view().from(0, first), batch.view(),
                          {.rows = rank, .cols = rank, .depth = count, .upper = true});
    }
    for (Index k = 0; k < rank; ++k) factor_[k][k] += 1;
  }

  list<double> diagonal_;
  std::optional<pivoted_cholesky> f_;
  padded_matrix<double> factor_;  ///< Cholesky's, of the whole matrix or of the core
  bool complete_ = true;
  bool definite_ = false;
};

}  // namespace rbfsvm::detail
