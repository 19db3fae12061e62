#pragma once

#include "kernel_expansion.hpp"

// From coefficients to weights on features, and from weights to a decision function.

namespace rbfsvm::detail {

/// The function with these weights, in the cheapest form that the map has.
template <class Scalar>
function_pointer<Scalar> function_of_weights(const map_pointer<Scalar>& map, dense_matrix<double> weights, Index dimension, double allowance) {
  const auto sum = map->as_landmark_sum(weights);
  if (!sum) return std::make_shared<weighted_features<Scalar>>(map, std::move(weights), dimension);
  sparse_matrix<double> coefficients(sum->coefficients.rows(), sum->coefficients.cols());
  coefficients.reserve(sum->coefficients.size());
  for (Index i = 0; i < coefficients.rows(); ++i) {
    coefficients.startVec(i);
    for (Index k = 0; k < coefficients.cols(); ++k) coefficients.insertBack(i, k) = sum->coefficients(i, k);
  }
  coefficients.finalize();
  return std::make_shared<kernel_expansion<Scalar>>(sum->kernel, sum->landmarks, std::move(coefficients), allowance);
}

/// Z' coefficients, where `features_of(first, count)` gives rows of Z.
template <class Scalar>
dense_matrix<double> weights_of(const sparse_matrix<double>& coefficients, Index features, int threads,
                                function_ref<samples<Scalar>(Index, Index)> features_of) {
  check_feature_values(coefficients.cols(), features);
  Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(features, coefficients.cols());
  const Index block = std::clamp<Index>((Index{1} << 22) / features, 64, 4096);
  for (Index first = 0; first < coefficients.rows(); first += block) {
    const Index count = std::min(block, coefficients.rows() - first);
    const samples<Scalar> z = features_of(first, count);
    const Eigen::SparseMatrix<double> by_output = coefficients.middleRows(first, count);
    parallel_for(weights.cols(), threads, [&](Index k) {
      for (Eigen::SparseMatrix<double>::InnerIterator entry(by_output, k); entry; ++entry) add_row(&weights(0, k), entry.value(), z.row(entry.row()));
    });
  }
  return weights;
}

}  // namespace rbfsvm::detail
