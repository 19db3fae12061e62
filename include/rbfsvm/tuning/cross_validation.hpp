#pragma once

// Cross-validation.

#include "folds.hpp"
#include "metrics.hpp"

namespace rbfsvm {

struct validation_options {
  /// More folds than rows leave one row out at a time.
  int folds = 5;
  std::uint64_t seed = 0;
  rbfsvm::metric metric = metrics::accuracy();
  /// For the folds and their fits together; 0 is OpenMP's default.
  int threads = 0;
  /// x is a Gram matrix, for `precomputed_kernel`.
  bool precomputed = false;
  /// For all fits together; 0 is the budget that each of them names.
  double memory_mib = 0;
  /// For the metric. Rows of weight 0 are not fitted on; the callable applies other weights itself.
  weight_vector sample_weights = {};
  /// Lets a class have a single row. One fold then lacks it, and gets that row wrong.
  bool lone_classes = false;

  /// Those of a `dataset`. Each fold fills them from its own training rows.
  std::vector<missing_value> missing = {};
};

struct validation_result {
  /// The metric over all rows, each predicted by the model that did not see it.
  double score = 0;
  /// The metric within each fold, or NaN where it is not defined.
  Eigen::VectorXd fold_scores;
  /// What the metric was given: predictions, or decision values.
  Eigen::VectorXd predictions;

  /// Of the score.
  double standard_error = 0;
};

namespace detail {

/// No fit could do better, so it ends a search at once.
struct unsuitable_metric : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// What `measure` needs for the held-out rows of a fold.
template <class Model, class Fold>
list<double> predict_held_out(const Model& trained, const Fold& part, const metric& measure) {
  if (measure.on_classes && is_regressor(trained.type()))
    fail<unsuitable_metric>(
        {"the metric ", measure.name,
         " is for classes; for a regressor set metric to metrics::rmse() or r_squared()"});
  if (measure.on_scores && trained.biases().size() != 1)
    fail<unsuitable_metric>({"the metric ", measure.name, " needs two classes"});
  return measure.on_scores ? to_numbers(trained.decision_values(part.held_x), "a score")
                           : to_numbers(trained.predict(part.held_x), "a prediction");
}

}  // namespace detail

/// Seeded cross-validation, stratified if the metric is on classes.
///
/// `fit(x, y)` gets a training fold and returns a model, or a model and its report. Build the scaler and any
/// feature map inside it, so that they never see the held-out rows. If it takes a last argument, that is the
/// fold's row numbers as an Eigen::VectorXi, for sample weights. Enums and strings reach it as numbers. It
/// may be called on several threads at once.
template <class Fit, sample_matrix X, label_range Y>
validation_result cross_validate(const Fit& fit, const X& x, const Y& y,
                                 const validation_options& options = {}) {
  const detail::thread_limit limit(options.threads);
  const detail::folded_data<X, Y> data(x, y, options, options.metric.on_classes);
  validation_result result{0, Eigen::VectorXd(data.folds()), Eigen::VectorXd(data.labels().size())};
  detail::list<detail::list<int>> held(data.folds());
  data.run(data.folds(), options.memory_mib, [&](Index k) {
    const auto part = data[k];
    const auto values = detail::predict_held_out(detail::model_of(part.train(fit)), part, options.metric);
    for (Index i = 0; i < values.size(); ++i) result.predictions[part.held[i]] = values[i];
    held[k] = part.held;
  });
  result.score = options.metric(data.labels(), result.predictions, options.sample_weights);
  result.standard_error =
      options.metric.standard_error(data.labels(), result.predictions, options.sample_weights);
  for (Index k = 0; k < data.folds(); ++k) {
    const auto truth = detail::gather(data.labels(), held[k]);
    const auto predicted = detail::gather(result.predictions, held[k]);
    const auto weights = detail::gather(data.weights(), held[k]);
    try {
      result.fold_scores[k] = options.metric(truth, predicted, weights);
    } catch (const std::invalid_argument&) {
      result.fold_scores[k] = std::numeric_limits<double>::quiet_NaN();
    }
  }
  return result;
}

}  // namespace rbfsvm
