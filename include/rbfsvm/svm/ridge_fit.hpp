#pragma once

// A ridge fit: pose the problem, solve it on the kernel or on features, assemble the model.

#include "../solver/ridge/conjugate_gradients.hpp"
#include "../solver/ridge/normal_equations.hpp"
#include "linear_route.hpp"

namespace rbfsvm::detail {

/// A row's copies become one row, with their total weight and their mean target. The fit is the same, and
/// interpolation stays possible.
template <class Scalar>
void merge_duplicates(ridge_problem& task, const samples<Scalar>& x) {
  const distinct_numbers copies(gather(first_copies(x), task.rows));
  list<int> kept;
  for (int i = 0; i < task.rows.size(); ++i) {
    if (copies.places[i] == kept.size()) {
      kept.push_back(i);
      continue;
    }
    const int first = kept[copies.places[i]];
    task.weights[first] += task.weights[i];
    for (Index t = 0; t < task.targets.rows(); ++t)
      task.targets[t][first] +=
          task.weights[i] / task.weights[first] * (task.targets[t][i] - task.targets[t][first]);
  }
  task.keep(kept);
}

template <class Scalar>
class ridge_fit {
 public:
  /// `labels` holds one target after another.
  ridge_fit(const sample_stream<Scalar>& x, const list<double>& labels, const ridge_options& options,
            const cluster& ranks)
      : x_(x),
        options_(common_part(options)),
        ranks_(ranks),
        progress_(options.progress, options.stop, options.time_limit_seconds, 1),
        task_{.lambda = require_finite("lambda", options.lambda),
              .bias = options.bias,
              .tolerance = options.tolerance} {
    if (options.lambda < 0) fail({"lambda must not be negative, but is ", options.lambda});
    const Index own = labels.size() / std::max<Index>(x.rows(), 1);
    const auto targets = static_cast<Index>(ranks.most(std::max(static_cast<double>(own), 1.0)));
    if (x.rows() > 0 && own != targets) fail({"the ranks differ in their number of targets"});
    for (Index t = 0; t < targets; ++t)
      pose({labels.begin() + t * x.rows(), labels.begin() + (t + 1) * x.rows()}, targets, options);
  }

  fit_result<Scalar> on(const kernel_pointer<Scalar>& kernel) {
    if (kernel->kind() == kernel_kind::linear) {
      const auto map =
          erase_map<samples<Scalar>>(linear_map<Scalar>{std::max<Index>(x_.cols(), 1)}, x_.cols());
      if (suits_features(*map)) return on_features(map);
    } else {
      const kernel_route<Scalar> checked(kernel, x_, options_, ranks_);
    }
    return on_kernel(kernel, x_.cols());
  }

  fit_result<Scalar> on(const map_pointer<Scalar>& map) {
    if (x_.rows() > 0) check_width(x_.few_rows().is_sparse(), x_.cols(), map->dimension());
    if (suits_features(*map)) return on_features(map);
    if (map->kernel()->geometry()) return on_kernel(map->kernel(), map->dimension());
    const samples<Scalar> z = map->transform(x_.all());
    const ridge_solution answer = solve_on(erase_kernel<samples<Scalar>>(linear_kernel<Scalar>()), z);
    auto weights = weights_of<Scalar>(
        samples<double>(in_units(answer, task_.rows.size())), map->features(),
        [&](Index first, Index count) { return z.select(slice<int>(task_.rows).part(first, count)); });
    return assemble({function_of_weights(map, std::move(weights), allowance(), x_.few_rows())},
                    map->dimension(), answer, training_route::exact);
  }

 private:
  void pose(const list<double>& y, Index targets, const ridge_options& options) {
    const training_set set = training_set::of(y, options, ranks_);
    if (units_.empty()) {
      task_.rows = set.members[0].rows;
      task_.weights = gather(set.weights, task_.rows);
      task_.targets = padded_matrix<double>(targets, task_.rows.size());
    }
    const double size = std::hypot(require_finite("the spread of y", set.spread),
                                   options.bias && set.spread > 0 ? 0 : set.mean);
    double* own = task_.targets[units_.size()];
    offsets_.push_back(options.bias ? set.mean : 0);
    units_.push_back(size > 0 ? size : 1);
    for (const int row : task_.rows) *own++ = (y[row] - offsets_.back()) / units_.back();
  }

  /// Whether the normal equations are the way. The other needs all rows, and their features if the map has no
  /// closed form.
  [[nodiscard]] bool suits_features(const erased_map<Scalar>& map) const {
    const double budget = std::max(options_.memory_bytes(), least_budget);
    const double bytes = normal_equations::bytes(std::min(map.features(), max_index / 4), units_.size());
    if (options_.route != training_route::features && x_.in_memory() && ranks_.alone()) {
      const feature_size size(map, x_, budget, ranks_);
      const bool closed = map.kernel()->geometry().has_value();
      const auto rows = static_cast<double>(task_.rows.size());
      constexpr double products = 20;
      const double entry_cost =
          closed ? 30 + 2 * static_cast<double>(x_.all().stored()) / static_cast<double>(x_.rows())
                 : size.fill;
      const bool cheaper =
          rows < size.features || products * rows * entry_cost < size.features * size.features;
      if ((closed || size.exact_bytes(x_.rows()) <= budget) &&
          (cheaper || bytes > budget || options_.route == training_route::exact))
        return false;
    }
    if (options_.route == training_route::exact)
      fail(
          {"the exact route needs all rows, and their features, in one machine's memory; leave route "
           "automatic"});
    if (bytes > budget)
      fail({"ridge regression on ", map.features(), " features needs a memory_mib (--memory) of ",
            std::ceil(bytes / mebibyte), "; raise it, or use fewer features or the exact kernel"});
    return true;
  }

  fit_result<Scalar> on_features(const map_pointer<Scalar>& map) {
    const reservation granted(options_.memory_bytes(),
                              normal_equations::bytes(map->features(), units_.size()));
    normal_equations equations(task_, map->features(), ranks_);
    ridge_solution answer{{units_.size(), map->features()}, list<double>(units_.size()), task_.lambda};
    progress_.watch(ranks_, [&] {
      equations.add_rows(*map, x_, progress_);
      answer = equations.solve();
    });
    if (progress_.stopped()) answer.residual = HUGE_VAL;
    return assemble({function_of_weights(map, in_units(answer, map->features()), allowance(), x_.few_rows())},
                    map->dimension(), answer, training_route::features);
  }

  fit_result<Scalar> on_kernel(const kernel_pointer<Scalar>& kernel, Index dimension) {
    const ridge_solution answer = solve_on(kernel, x_.all());
    list<int> order = indices(task_.rows.size());
    std::sort(order.begin(), order.end(), [&](int a, int b) { return task_.rows[a] < task_.rows[b]; });
    list<int> rows = gather(task_.rows, order);
    auto function = make_expansion(kernel, support_vectors(*kernel, x_, rows),
                                   samples<double>(in_units(answer, rows.size())).select(order), allowance());
    return assemble({std::move(function), std::move(rows)}, dimension, answer, training_route::exact);
  }

  /// For a narrow kernel, the rows are first sorted by position, so that distant ones can be skipped.
  ridge_solution solve_on(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x) {
    merge_duplicates(task_, x);
    const training_matrix matrix = matrix_for(kernel, x, task_.rows.size());
    if (matrix.in_float && matrix.in_float->is_local(2 * task_.rows.size())) {
      list<int> order = indices(task_.rows.size());
      matrix.in_float->sort_by_position(task_.rows, order.data(), order.data() + order.size());
      task_.keep(order);
    }
    ridge_solver solver(task_, matrix, options_.memory_bytes(), progress_);
    progress_.watch(ranks_, [&] { solver.solve(); });
    return std::move(solver).answer();
  }

  /// The first `count` values of each target, as a column.
  [[nodiscard]] dense_matrix<double> in_units(const ridge_solution& answer, Index count) const {
    dense_matrix<double> values(count, units_.size());
    for (Index t = 0; t < units_.size(); ++t) {
      for (Index i = 0; i < count; ++i) values(i, t) = units_[t] * answer.values[t][i];
    }
    return values;
  }

  /// How far float may move a prediction.
  [[nodiscard]] double allowance() const {
    const double tolerances = task_.lambda > 0 ? 1000 : 10;
    return std::min(tolerances * task_.tolerance, score_allowance) *
           *std::min_element(units_.begin(), units_.end());
  }

  fit_result<Scalar> assemble(trained_function<Scalar> trained, Index dimension, const ridge_solution& answer,
                              training_route route) {
    model_parts<Scalar> parts{.type = svm_type::ridge,
                              .function = std::move(trained.function),
                              .dimension = dimension,
                              .support_indices = std::move(trained.support_indices)};
    for (Index t = 0; t < units_.size(); ++t)
      parts.biases.push_back(offsets_[t] + units_[t] * answer.biases[t]);
    progress_.finished(answer.residual);
    return {model_from(std::move(parts)),
            {.status = progress_.status(),
             .iterations = answer.iterations,
             .kernel_evaluations = answer.evaluations,
             .seconds = progress_.seconds(),
             .route = route,
             .residual = answer.residual,
             .lambda = answer.lambda}};
  }

  const sample_stream<Scalar>& x_;
  common_options options_;
  const cluster& ranks_;
  monitor progress_;
  ridge_problem task_;
  list<double> offsets_;  ///< a target is offset + unit * its row of the problem
  list<double> units_;
};

}  // namespace rbfsvm::detail
