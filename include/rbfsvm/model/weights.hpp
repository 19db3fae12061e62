#pragma once

#include "../matrix/kernel_table.hpp"
#include "kernel_expansion.hpp"

// From coefficients to weights on features, and from weights to a decision function.

namespace rbfsvm::detail {

/// The function with these weights, in the cheapest form that the map has.
template <class Scalar>
function_pointer<Scalar> function_of_weights(const map_pointer<Scalar>& map, dense_matrix<double> weights,
                                             Index dimension, double allowance) {
  const auto form = map->landmarks();
  if (!form) return std::make_shared<weighted_features<Scalar>>(map, std::move(weights), dimension);
  // z(x).w = k(landmarks, x).(whitening' w), so the model needs no features.
  Eigen::MatrixXd folded = Eigen::MatrixXd::Zero(weights.rows(), weights.cols());
  for (Index k = 0; k < folded.cols(); ++k) {
    for (Index i = 0; i < folded.rows(); ++i)
      add_scaled(&folded(0, k), weights(i, k), form->whitening[i], i + 1);
  }
  sparse_builder<double> coefficients;
  for (Index i = 0; i < folded.rows(); ++i) {
    for (int k = 0; k < folded.cols(); ++k) coefficients.add(k, folded(i, k));
    coefficients.end_row();
  }
  return std::make_shared<kernel_expansion<Scalar>>(form->kernel, form->landmarks,
                                                    coefficients.finish(folded.cols()), allowance);
}

/// Z' coefficients, where `features_of(first, count)` gives rows of Z.
template <class Scalar>
dense_matrix<double> weights_of(const samples<double>& coefficients, Index features,
                                function_ref<samples<Scalar>(Index, Index)> features_of) {
  check_feature_values(coefficients.cols(), features);
  Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(features, coefficients.cols());
  const Index block = std::clamp<Index>((Index{1} << 22) / features, 64, 4096);
  for (Index first = 0; first < coefficients.rows(); first += block) {
    const Index count = std::min(block, coefficients.rows() - first);
    const samples<Scalar> z = features_of(first, count);
    const Index share = divide_up(weights.cols(), thread_count());
    parallel_blocks(weights.cols(), std::max<Index>(share, 1), heavy_work, [&](Index low, Index outputs) {
      for (Index i = 0; i < count; ++i) {
        const auto own = coefficients.row(first + i);
        for (Index k = 0; k < own.size; ++k) {
          if (own.columns[k] >= low && own.columns[k] < low + outputs)
            add_row(&weights(0, own.columns[k]), own.values[k], z.row(i));
        }
      }
    });
  }
  return weights;
}

}  // namespace rbfsvm::detail
