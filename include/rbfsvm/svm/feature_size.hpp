#pragma once

// What a map's features would cost each solver, estimated from a few rows.

#include "../base/budget.hpp"
#include "../data/sample_stream.hpp"
#include "../matrix/erased_map.hpp"
#include "../solver/linear/newton_system.hpp"

namespace rbfsvm::detail {

/// A budget below this is stretched to it before anything is refused.
inline constexpr double least_budget = 32 * mebibyte;

struct feature_size {
  double features = 0;
  double fill = 0;  ///< stored values in a row
  double row_bytes = 8;
  double length = 0;  ///< of the longest row
  bool factorise = false;

  /// A closed form is not tried on rows if Newton's method could not hold its features anyway.
  template <class Scalar>
  feature_size(const erased_map<Scalar>& map, const sample_stream<Scalar>& x, double memory_bytes,
               const cluster& ranks)
      : features(static_cast<double>(map.features())) {
    if (x.rows() > 0) check_width(x.few_rows().is_sparse(), x.cols(), map.dimension());
    const double budget = std::max(memory_bytes, least_budget);
    if (x.rows() > 0 && (newton_bytes() <= budget || !map.kernel()->geometry())) {
      const samples<Scalar> few = x.few_rows();
      const double affordable = std::clamp(least_budget / 8 / features, 1.0, static_cast<double>(few.rows()));
      const samples<Scalar> z = map.transform(few.middle_rows(0, static_cast<Index>(affordable)));
      fill = static_cast<double>(z.stored()) / static_cast<double>(z.rows());
      row_bytes = std::max(row_bytes, static_cast<double>(z.bytes()) / static_cast<double>(z.rows()));
      for (Index i = 0; i < z.rows(); ++i)
        length = std::max(length, std::sqrt(inner_product(z.row(i).values, z.row(i).values, z.row(i).size)));
    }
    fill = ranks.most(fill);
    length = ranks.most(length);
    factorise = suits_factorisation(map.features(), fill, -ranks.most(-memory_bytes));
  }

  /// For one problem: two matrices and a batch of rows, or sixteen vectors.
  [[nodiscard]] double newton_bytes() const { return 16 * features * (factorise ? features + 256 : 8); }

  /// The exact solver holds features as they are, and as points and as panels, in float and in double. Shrunk
  /// problems pack them in float again.
  [[nodiscard]] double exact_bytes(Index rows) const {
    return static_cast<double>(rows) * (row_bytes + 28 * fill);
  }

  /// Weights pass through about four copies on their way into a model.
  [[nodiscard]] double model_bytes(Index outputs) const {
    return 4 * 8 * features * static_cast<double>(outputs);
  }

  /// Whether the exact solver, at this cost for a kernel entry, should beat Newton's method. Costs are in
  /// multiply-adds, with factors fitted to timings.
  [[nodiscard]] bool favours_exact(const list<Index>& sizes, double entry_cost) const {
    constexpr double longest_weights = 2e6;  // past this, work on the vectors outweighs that on the rows
    const double d = features;
    double saving = 0;
    for (const Index size : sizes) {
      const auto n = static_cast<double>(size);
      saving += factorise ? 20 * d * d * d + n * d * d + 300 * n * fill : 2e4 * n * fill;
      saving -= n * std::min(n, 0.6 * n + 600) * entry_cost;
    }
    return saving > 0 || features > longest_weights;
  }
};

}  // namespace rbfsvm::detail
