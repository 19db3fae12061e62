#pragma once

// One call from raw rows to a scaled, tuned model on the RBF kernel.

#include "../kernels/rbf.hpp"
#include "../model/make_model.hpp"
#include "../svm/regression.hpp"
#include "calibration.hpp"
#include "staged_search.hpp"

namespace rbfsvm {

enum class feature_scaling { min_max, standard, none };

struct tuning_options {
  /// These two are for a classifier: it is calibrated, and its classes weigh the same in total.
  bool probabilities = false;
  bool balanced = false;

  /// By default accuracy, balanced if the classes are, or the RMSE.
  std::optional<rbfsvm::metric> metric = {};
  feature_scaling scaling = feature_scaling::min_max;

  /// Each is searched unless it is given. gamma refers to the scaled features.
  std::optional<double> c = {};
  std::optional<double> gamma = {};
  std::optional<double> epsilon = {};

  /// The rest are as in `grid_options`, but the weights apply to the fits too.
  int folds = 5;
  std::uint64_t seed = 0;
  weight_vector sample_weights = {};
  std::vector<missing_value> missing = {};
  double memory_mib = 1024;
  int threads = 0;
  std::function<void(double)> progress = {};
  stop_signal stop = {};
  /// Of a ridge fit; searched unless it is given.
  std::optional<double> lambda = {};
};

namespace detail {

/// Scales the rows of one fold, and trains on them.
template <class T>
struct scaled_fit {
  svm_type type;
  const tuning_options& options;
  double spread;

  fit_result<T> operator()(const samples<T>& x, const Eigen::VectorXd& y, const grid_point& point,
                           const Eigen::VectorXi& rows) const {
    // A fold may be left with one class, which it then always predicts.
    if (type == svm_type::svc && y.minCoeff() == y.maxCoeff())
      return {make_model(rbf_kernel<T>::from_gamma(1), x.middle_rows(0, 0), column_matrix<double>(),
                         list<double>(), {type, {y[0]}}),
              {}};
    weight_vector weights;
    if (options.sample_weights.size() > 0)
      weights = gather(options.sample_weights, {rows.data(), rows.size()});
    std::optional<scaler> scaling;
    if (options.scaling == feature_scaling::min_max) scaling = scaler::min_max(x, weights);
    if (options.scaling == feature_scaling::standard) scaling = scaler::standard(x, weights);
    const samples<T> scaled = scaling ? scaling->transform(x) : x;
    const auto kernel = rbf_kernel<T>::from_gamma(point.gamma);
    const auto complete = [&](auto own) {
      own.sample_weights = weights;
      own.memory_mib = options.memory_mib;
      own.stop = point.stop;
      if constexpr (requires { own.warm_start; }) own.warm_start = point.warm_start;
      return own;
    };
    // Dividing the targets by their spread would be the same as multiplying C, epsilon and the tolerance by
    // it.
    fit_result<T> result =
        type == svm_type::svc
            ? train_svc(kernel, scaled, y, complete(svc_options{.c = point.c, .balanced = options.balanced}))
        : type == svm_type::ridge
            ? train_ridge(kernel, scaled, y, complete(ridge_options{point.lambda}))
            : train_svr(kernel, scaled, y,
                        complete(svr_options{point.c, point.epsilon, 1e-3 * std::max(spread, 1.0)}));
    if (scaling) result.model = result.model.with_scaler(*scaling);
    return result;
  }
};

template <class T>
grid_result<model<T>> tune(svm_type type, const samples<T>& x, const list<double>& labels,
                           const tuning_options& options) {
  if (x.rows() == 0) fail({"x has no rows, so there is nothing to train on"});
  if (is_regressor(type) && (options.probabilities || options.balanced))
    fail({"probabilities and balanced are for a classifier; use tune_svc"});
  // The labels are checked here, or every cell would fail with the same message.
  const training_set set =
      type == svm_type::svc
          ? training_set::of(labels, svc_options{.sample_weights = options.sample_weights}, {})
          : training_set::of(labels, svr_options{.sample_weights = options.sample_weights}, {});
  grid_options grid = usual_grid(type, set.spread);
  if (type == svm_type::ridge ? options.c || options.epsilon : options.lambda.has_value())
    fail({"lambda is for tune_ridge, and c and epsilon are for the others"});
  if (options.lambda) grid.lambda = {*options.lambda};
  if (options.c) grid.c = {require_positive("c", *options.c)};
  if (options.gamma) grid.gamma = {require_positive("gamma", *options.gamma)};
  if (options.epsilon) grid.epsilon = {*options.epsilon};
  grid.metric = options.metric.value_or(options.balanced ? metrics::balanced_accuracy() : grid.metric);
  grid.folds = options.folds;
  grid.seed = options.seed;
  grid.progress = options.progress;
  grid.memory_mib = require_positive("memory_mib", options.memory_mib);
  grid.sample_weights = options.sample_weights;
  grid.lone_classes = true;
  grid.missing = options.missing;
  grid.stop = options.stop;

  const scaled_fit<T> fit{type, options, set.spread};
  grid_result<model<T>> result = staged_search(fit, x, labels, grid);
  if (!options.probabilities || result.cancelled) return result;
  grid_point best = result.best.point;
  best.stop = options.stop;
  const auto fit_best = [&](const samples<T>& rows, const Eigen::VectorXd& y,
                            const Eigen::VectorXi& numbers) {
    auto fitted = fit(rows, y, best, numbers);
    if (!fitted.report.converged()) throw interrupted();
    return fitted;
  };
  result.cancelled = !unless_interrupted([&] {
    result.model = calibrate(result.model, fit_best, x, labels,
                             {options.folds, options.seed, 0, false, options.memory_mib,
                              options.sample_weights, true, options.missing});
  });
  return result;
}

template <class Label, class X, class Y>
grid_result<model<scalar_of<X>, Label>> tune_on(svm_type type, const X& x, const Y& y,
                                                const tuning_options& options) {
  const thread_limit limit(options.threads);
  const auto rows = checked_samples(x);
  const std::vector<std::string> names = label_names_of(y);
  auto found = tune(type, rows, to_labels(y, rows.rows(), names), options);
  return {with_labels<Label>(found.model, names), found.best, found.best_on_edge, std::move(found.table),
          found.cancelled};
}

/// What the readers return.
template <class Data>
concept table = requires(const Data& data) { data.x, data.y, data.schema, data.missing; };

template <class Data>
auto tune_table(svm_type type, const Data& data, tuning_options options) {
  options.missing = data.missing;
  auto result = tune_on<double>(type, data.x, data.y, options);
  result.model = result.model.with_schema(data.schema);
  return result;
}

}  // namespace detail

/// Scales the features, finds C and gamma by `staged_search`, fits them on all rows, and calibrates if asked.
/// The model takes raw rows, and predicts labels like those of y.
template <sample_matrix X, label_range Y>
auto tune_svc(const X& x, const Y& y, const tuning_options& options = {}) {
  return detail::tune_on<detail::label_of<Y>>(svm_type::svc, x, y, options);
}

/// The same for regression, with epsilon too. The targets may have any unit.
template <sample_matrix X, target_range Y>
auto tune_svr(const X& x, const Y& targets, const tuning_options& options = {}) {
  return detail::tune_on<detail::target_of<Y>>(svm_type::svr, x, targets, options);
}

/// The same for ridge regression, with lambda in place of C.
template <sample_matrix X, target_range Y>
auto tune_ridge(const X& x, const Y& targets, const tuning_options& options = {}) {
  return detail::tune_on<detail::target_of<Y>>(svm_type::ridge, x, targets, options);
}

/// On a `dataset`, each fold fills the missing values again, and the model gets the schema.
template <detail::table Data>
auto tune_svc(const Data& data, const tuning_options& options = {}) {
  return detail::tune_table(svm_type::svc, data, options);
}

template <detail::table Data>
auto tune_svr(const Data& data, const tuning_options& options = {}) {
  return detail::tune_table(svm_type::svr, data, options);
}

template <detail::table Data>
auto tune_ridge(const Data& data, const tuning_options& options = {}) {
  return detail::tune_table(svm_type::ridge, data, options);
}

}  // namespace rbfsvm
