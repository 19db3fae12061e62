#pragma once

#include "../solver/linear/newton.hpp"
#include "../solver/linear/recomputed_features.hpp"
#include "training.hpp"

// Training on a feature map: the choice of route, and where the features live.

namespace rbfsvm::detail {

/// The size of a map's features, estimated from a few rows.
struct feature_size : feature_shape {
  Index features = 0;
  double fill = 0;  ///< stored values in a row
  double row_bytes = 0;

  template <class Scalar>
  feature_size(const erased_map<Scalar>& map, const sample_stream<Scalar>& x, const training_run& run)
      : features(map.features()) {
    if (x.rows() > 0) {
      const samples<Scalar> z = map.transform(x.first_rows());
      fill = static_cast<double>(z.stored()) / static_cast<double>(z.rows());
      row_bytes = static_cast<double>(z.bytes()) / static_cast<double>(z.rows());
      for (Index i = 0; i < z.rows(); ++i) length = std::max(length, std::sqrt(dot(z.row(i), z.row(i))));
    }
    fill = run.ranks().most(fill);
    length = run.ranks().most(length);
    row_bytes = std::max(row_bytes, 8.0);
    factorise = suits_factorisation(features, fill, -run.ranks().most(-run.memory_bytes()));
  }

  /// For the equations of one problem.
  [[nodiscard]] double solver_bytes() const {
    return 16 * static_cast<double>(features) * (factorise ? static_cast<double>(features) + 256 : 8);
  }

  /// The exact solver holds features as they are, in float, in double, and packed.
  [[nodiscard]] double exact_solver_bytes(Index rows) const {
    return static_cast<double>(rows) * (row_bytes + 16 * fill);
  }

  /// Whether the exact solver, at this cost for a kernel entry, should beat Newton's method. Costs are in
  /// multiply-adds, with factors fitted to timings.
  [[nodiscard]] bool favours_exact(const list<Index>& sizes, double entry_cost) const {
    const auto d = static_cast<double>(features);
    double saving = 0;
    for (const Index size : sizes) {
      const auto n = static_cast<double>(size);
      saving += factorise ? 20 * d * d * d + n * d * d + 300 * n * fill : 2e4 * n * fill;
      saving -= n * std::min(n, 0.6 * n + 600) * entry_cost;
    }
    return saving > 0;
  }
};

/// Solves every problem by Newton's method. The features are computed once for all of them if they fit.
template <class Scalar>
dense_matrix<double> newton_weights(training_run& run, const map_pointer<Scalar>& map,
                                    const sample_stream<Scalar>& x, const feature_size& size) {
  const double spare = run.memory_bytes() - size.row_bytes * static_cast<double>(x.rows());
  const auto* in_memory = dynamic_cast<const samples_in_memory<Scalar>*>(&x);
  std::unique_ptr<feature_rows<Scalar>> z;
  Index at_once = 1;
  if (in_memory != nullptr && spare >= size.solver_bytes() &&
      size.fill * static_cast<double>(x.rows()) < 1.5e9) {
    z = std::make_unique<stored_features<Scalar>>(map->transform(in_memory->all()));
    if (run.ranks().alone()) at_once = static_cast<Index>(std::min(spare / size.solver_bytes(), 4096.0));
  } else {
    z = std::make_unique<recomputed_features<Scalar>>(
        map, x, size.row_bytes, std::max(run.memory_bytes() - size.solver_bytes(), 0.0));
  }
  run.solve(
      [&](const problem& task, double, monitor& progress) {
        return newton_solver<Scalar>(task, *z, size, progress, run.ranks()).solve();
      },
      0, at_once);
  dense_matrix<double> weights(size.features, run.outputs().size());
  for (Index k = 0; k < weights.cols(); ++k)
    weights.col(k) = run.outputs()[k].solved.weights / run.outputs()[k].margin;
  return weights;
}

/// Solves every problem by the exact solver on the features. Returns them if they fit in memory all at once;
/// otherwise each problem computes its own.
template <class Scalar>
samples<Scalar> solve_exactly_on_features(training_run& run, const map_pointer<Scalar>& map,
                                          const samples<Scalar>& x, const feature_size& size) {
  const auto linear = erase_kernel<samples<Scalar>>(linear_kernel<Scalar>());
  if (const double spare = run.memory_bytes() - size.exact_solver_bytes(x.rows()); spare >= 0) {
    samples<Scalar> z = map->transform(x);
    solve_on_kernel(run, linear, z, spare);
    return z;
  }
  const double each = size.exact_solver_bytes(run.largest_problem());
  const auto solver = [&](const problem& task, double bytes, monitor& progress) {
    const samples<Scalar> z = map->transform(x.select(task.rows));
    return solve_exactly({task.start, indices(z.rows()), task.tolerance},
                         training_matrix::of(linear, z, z.rows()), bytes - each, progress);
  };
  run.solve(solver, run.memory_bytes(), static_cast<Index>(std::min(run.memory_bytes() / each, 4096.0)));
  return {};
}

template <class Scalar>
fit_result<Scalar> finish_with_weights(training_run& run, const map_pointer<Scalar>& map,
                                       dense_matrix<double> weights, Index dimension, training_route route) {
  return run.finish<Scalar>(function_of_weights(map, std::move(weights), dimension, run.allowance()), {},
                            dimension, route);
}

template <class Scalar>
fit_result<Scalar> train_on_stream(training_run& run, const map_pointer<Scalar>& map,
                                   const sample_stream<Scalar>& x, Index dimension) {
  return finish_with_weights(run, map, newton_weights(run, map, x, feature_size(*map, x, run)), dimension,
                             training_route::features);
}

template <class Scalar>
fit_result<Scalar> train_on_map(training_run& run, const map_pointer<Scalar>& map, const samples<Scalar>& x,
                                Index dimension) {
  const bool closed_form = map->kernel()->geometry().has_value();
  const auto rows = static_cast<double>(x.rows());
  const samples_in_memory<Scalar> stream(x);
  training_route route = run.options().route;
  if (route == training_route::automatic && closed_form && map->features() > 2'000'000)
    route = training_route::exact;
  std::optional<feature_size> size;
  if (!closed_form || route != training_route::exact) size.emplace(*map, stream, run);
  const double exact_bytes = closed_form ? 0 : size->exact_solver_bytes(run.largest_problem());
  if (route == training_route::automatic) {
    const double entry_cost = closed_form ? 60 + 2 * static_cast<double>(x.stored()) / rows : size->fill;
    const bool exact = exact_bytes <= run.memory_bytes() && size->favours_exact(run.form().sizes, entry_cost);
    route = exact ? training_route::exact : training_route::features;
  }

  dense_matrix<double> weights;
  samples<Scalar> z;
  if (route == training_route::features) {
    weights = newton_weights(run, map, stream, *size);
  } else if (closed_form) {
    solve_on_kernel(run, map->kernel(), x, run.memory_bytes());
  } else {
    if (exact_bytes > run.memory_bytes())
      fail({"the exact route needs a memory_mib of ", std::ceil(exact_bytes / 0x1p20),
            " for these features; raise it, or leave route automatic"});
    z = solve_exactly_on_features(run, map, x, *size);
  }

  const auto support = run.support();
  const double support_bytes =
      static_cast<double>(x.bytes()) * static_cast<double>(support.first.size()) / rows +
      8 * static_cast<double>(support.second.stored());
  if (closed_form &&
      support_bytes < 8 * static_cast<double>(map->features()) * static_cast<double>(support.second.cols())) {
    return finish_with_support(run, map->kernel(), x, dimension, route);
  }
  if (route == training_route::exact) {
    weights = weights_of<Scalar>(support.second, map->features(), [&](Index first, Index count) {
      const slice<int> chosen = slice<int>(support.first).part(first, count);
      return z.rows() > 0 ? z.select(chosen) : map->transform(x.select(chosen));
    });
  }
  return finish_with_weights(run, map, std::move(weights), dimension, route);
}

}  // namespace rbfsvm::detail
