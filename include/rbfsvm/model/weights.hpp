#pragma once

// From coefficients to weights on features, and from weights to a decision function.

#include "kernel_expansion.hpp"

namespace rbfsvm::detail {

/// The function with these weights, in the cheapest form that the map has.
template <class Scalar>
function_pointer<Scalar> function_of_weights(const map_pointer<Scalar>& map, column_matrix<double> weights,
                                             double allowance, const samples<Scalar>& few_rows) {
  const auto form = map->landmarks();
  if (!form) return std::make_shared<weighted_features<Scalar>>(map, weights, few_rows);
  for (Index k = 0; k < weights.cols(); ++k) {
    const Eigen::VectorXd w = weights.col(k);
    weights.col(k).setZero();
    form->fold(w.data(), &weights(0, k));
  }
  sparse_builder<double> coefficients;
  coefficients.reserve(static_cast<std::size_t>(weights.size()));
  for (Index i = 0; i < weights.rows(); ++i) {
    for (int k = 0; k < weights.cols(); ++k) coefficients.add(k, weights(i, k));
    coefficients.end_row();
  }
  return make_expansion(form->kernel, form->landmarks, coefficients.finish(weights.cols()), allowance, true);
}

/// Z' coefficients, where `features_of(first, count)` gives rows of Z.
template <class Scalar>
column_matrix<double> weights_of(const samples<double>& coefficients, Index features,
                                 function_ref<samples<Scalar>(Index, Index)> features_of) {
  check_feature_values(coefficients.cols(), features);
  column_matrix<double> weights = column_matrix<double>::Zero(features, coefficients.cols());
  const Index block = std::clamp<Index>((Index{1} << 22) / features, 1, 4096);
  for (Index first = 0; first < coefficients.rows(); first += block) {
    const Index count = std::min(block, coefficients.rows() - first);
    const samples<Scalar> z = features_of(first, count);
    const Index share = divide_up(weights.cols(), thread_count());
    parallel_blocks(weights.cols(), std::max<Index>(share, 1), heavy_work, [&](Index low, Index outputs) {
      for (Index i = 0; i < count; ++i) {
        const auto own = coefficients.row(first + i);
        for (Index k = 0; k < own.size; ++k) {
          if (own.column(k) >= low && own.column(k) < low + outputs)
            add_row(&weights(0, own.column(k)), own.values[k], z.row(i));
        }
      }
    });
  }
  return weights;
}

}  // namespace rbfsvm::detail
