#pragma once

#include "../solver/newton.hpp"
#include "training.hpp"

// Training on a feature map: the choice of route, and the model's weights.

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

/// Expected work in multiply-adds. The constants are fitted to timings.
struct route_costs {
  double exact = 0;
  double newton = 0;

  route_costs(const list<Index>& sizes, double entry_cost, double features, double fill, bool factorise) {
    for (const Index size : sizes) {
      const auto n = static_cast<double>(size);
      exact += n * std::min(n, 0.6 * n + 600) * entry_cost;
      newton += factorise ? 15 * features * features * features + 2 * n * features * features + 300 * n * fill : 2e4 * n * fill;
    }
  }
};

template <class Scalar>
void solve_on_features(training_run& run, feature_rows<Scalar>& z, bool factorise, double memory_bytes, bool side_by_side) {
  const double each = factorise ? 16 * std::pow(static_cast<double>(z.features()), 2) : 1;
  run.solve([&](const problem& task, const resources& means) { return newton_solver<Scalar>(task, z, factorise, means, run.everyone()).solve(); },
            memory_bytes, side_by_side ? static_cast<Index>(std::clamp(memory_bytes / each, 1.0, 4096.0)) : 1);
}

inline dense_matrix<double> newton_weights(const training_run& run, Index features) {
  dense_matrix<double> weights(features, run.outputs().size());
  for (Index k = 0; k < weights.cols(); ++k) weights.col(k) = run.outputs()[k].solved.weights / run.outputs()[k].margin;
  return weights;
}

template <class Scalar>
fit_result<Scalar> train_on_map(training_run& run, const map_pointer<Scalar>& map, const samples<Scalar>& x) {
  const bool closed_form = map->kernel()->geometry().has_value();
  const auto features = static_cast<double>(map->features());
  const auto rows = static_cast<double>(x.rows());
  const double budget = run.memory_bytes();
  training_route route = run.options().route;
  if (route == training_route::automatic && closed_form && features > 1e7) route = training_route::exact;

  double fill = features;
  double row_bytes = features * sizeof(Scalar);
  if (!closed_form || route != training_route::exact) {
    list<int> probes(std::min<Index>(x.rows(), 16));
    for (Index k = 0; k < probes.size(); ++k) probes[k] = static_cast<int>(k * x.rows() / probes.size());
    const samples<Scalar> z = map->transform(x.select(probes), 1);
    fill = static_cast<double>(z.stored()) / static_cast<double>(z.rows());
    row_bytes = static_cast<double>(z.bytes()) / static_cast<double>(z.rows());
  }
  const bool factorise = suits_factorisation(map->features(), fill, budget);
  if (route == training_route::automatic) {
    const double entry_cost = closed_form ? 60 + 2 * static_cast<double>(x.stored()) / rows : fill;
    const route_costs costs(run.form().sizes, entry_cost, features, fill, factorise);
    const bool fits = closed_form || 5 * rows * row_bytes <= budget;
    route = fits && costs.exact < costs.newton ? training_route::exact : training_route::features;
  }

  samples<Scalar> z;
  if (route == training_route::exact && closed_form) {
    solve_on_kernel(run, map->kernel(), x, budget);
  } else {
    z = map->transform(x, run.threads());
    const double left = std::max(budget - static_cast<double>(z.bytes()), 0.0);
    if (route == training_route::exact) {
      solve_on_kernel(run, erase_kernel<samples<Scalar>>(linear_kernel<Scalar>()), z, left / 2);
    } else {
      stored_features<Scalar> stored(z);
      solve_on_features<Scalar>(run, stored, factorise, left, true);
    }
  }

  const auto [support, coefficients] = run.support();
  const double support_bytes = static_cast<double>(x.bytes()) * static_cast<double>(support.size()) / rows + 8.0 * static_cast<double>(coefficients.nonZeros());
  if (closed_form && support_bytes < 8 * features * static_cast<double>(coefficients.cols())) {
    return finish_with_support(run, map->kernel(), x, x.cols(), route);
  }
  dense_matrix<double> weights = route == training_route::features
      ? newton_weights(run, map->features())
      : weights_of<Scalar>(coefficients, map->features(), run.threads(), [&, &support = support](Index first, Index count) {
          const slice<int> chosen = slice<int>(support).part(first, count);
          return closed_form ? map->transform(x.select(chosen), run.threads()) : z.select(chosen);
        });
  return run.finish<Scalar>(function_of_weights(map, std::move(weights), x.cols(), run.allowance()), {}, x.cols(), route);
}

}  // namespace rbfsvm::detail
