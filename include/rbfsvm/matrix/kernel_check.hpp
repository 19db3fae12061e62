#pragma once

// Tries a user's functor or Gram matrix on a few pairs, because a solver would converge on any numbers at
// all.

#include "functor_matrix.hpp"

namespace rbfsvm::detail {

template <class Scalar>
void require_samples(const erased_kernel<Scalar>& kernel, std::string_view what) {
  if (kernel.kind() == kernel_kind::precomputed)
    fail({what, " cannot go with a precomputed kernel, whose rows are kernel values and not samples"});
}

/// The entries among a few rows of a square matrix.
class kernel_sample {
 public:
  kernel_sample(const kernel_matrix<double>& matrix, const list<int>& rows) : rows_(rows) {
    fill(*matrix.columns(rows), rows, [&](Index i) { return entries_[i]; });
  }

  template <class Scalar>
  static kernel_sample of(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x) {
    return {functor_matrix<Scalar>(kernel, x, &x), spread_over(x.rows(), size)};
  }

  static constexpr Index size = 8;

  [[nodiscard]] double magnitude() const {
    double largest = 0;
    for (const auto& row : entries_) {
      for (const double entry : row) largest = std::max(largest, std::abs(entry));
    }
    return largest;
  }

  void require_symmetry() const {
    const double slack = rounding * magnitude();
    for (Index i = 0; i < rows_.size(); ++i) {
      for (Index j = 0; j < i; ++j) {
        if (std::abs(entries_[i][j] - entries_[j][i]) <= slack) continue;
        fail({"a kernel must be symmetric, but it gives ", entries_[i][j], " for rows ", rows_[i], " and ",
              rows_[j], ", and ", entries_[j][i], " the other way round"});
      }
    }
  }

  /// A kernel need not be definite. But a distance is larger between two rows than on either alone, every
  /// time.
  void require_similarity() const {
    const double slack = rounding * magnitude();
    bool apart = false;
    for (Index i = 0; i < rows_.size(); ++i) {
      for (Index j = 0; j < i; ++j) {
        const double excess = entries_[i][j] - std::max(entries_[i][i], entries_[j][j]);
        if (excess < -slack) return;
        apart = apart || excess > slack;
      }
    }
    if (apart)
      fail(
          {"the kernel is larger between different rows than between a row and itself, as a distance is; "
           "pass a similarity, such as exp(-distance)"});
  }

 private:
  /// Of a functor that sums in float, relative to its largest value.
  static constexpr double rounding = 1e-4;

  list<int> rows_;
  double entries_[size][size] = {};
};

}  // namespace rbfsvm::detail
