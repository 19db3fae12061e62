#pragma once

// The driver of every fit, in memory, streamed or across ranks: pose the problems, solve them, assemble the
// model. Each SVM type has its `formulate`, and each kind of kernel its route.

#include "../kernels/gram.hpp"
#include "linear_route.hpp"
#include "ridge_fit.hpp"

namespace rbfsvm::detail {

/// The width of a model on `map`, trained on samples that have `cols` columns.
template <class Map>
Index dimension_for(const Map& map, Index cols) {
  if constexpr (requires { map.dimension(); }) return std::max<Index>(map.dimension(), cols);
  return cols;
}

template <class Scalar>
model<Scalar> assemble(const formulation& form, const dual_solution& answer, trained_function<Scalar> trained,
                       Index dimension) {
  model_parts<Scalar> parts{.type = form.type,
                            .function = std::move(trained.function),
                            .dimension = dimension,
                            .support_indices = std::move(trained.support_indices),
                            .classes = form.classes,
                            .precedence = indices(form.classes.size())};
  for (const output& out : answer.outputs) parts.biases.push_back(out.bias);
  return model_from(std::move(parts));
}

inline training_report report_on(dual_solution answer, const training_job& job, Index rows) {
  training_report report{
      .status = job.progress.status(), .seconds = job.progress.seconds(), .route = answer.route};
  for (const output& out : answer.outputs) {
    report.gap = std::max(report.gap, out.solved.gap / out.margin);
    report.objective += (out.solved.quadratic / 2 - out.solved.linear) / (out.margin * out.margin);
    report.iterations += out.solved.iterations;
    report.kernel_evaluations += out.solved.evaluations;
  }
  answer.type = job.form.type;
  answer.rows = rows;
  answer.c = job.form.c;
  report.solution = shared_as<dual_solution>(std::move(answer));
  return report;
}

template <template <class> class Route, class Scalar, class Options>
fit_result<Scalar> fit(const Route<Scalar>& route, const training_set& set, const Options& given,
                       const cluster& ranks) {
  const common_options options = common_part(given);
  const formulation form = formulate(given, set, route.magnitude());
  if (options.warm_start) check_warm_start(*options.warm_start, form, set.labels.size());
  monitor progress(options.progress, options.stop, options.time_limit_seconds, form.sizes.size());
  const training_job job{form, options, ranks, progress};

  dual_solution answer;
  if (!progress.watch(ranks, [&] { answer = route.solve(job); })) answer.outputs = unsolved_outputs(form);

  auto trained = assemble(form, answer, route.function(answer, form.allowance), route.dimension());
  return {std::move(trained), report_on(std::move(answer), job, set.labels.size())};
}

/// All of a fit, once the kernel's type is erased.
template <template <class> class Route, class Kernel, class Scalar, class Options>
fit_result<Scalar> train_by(const Kernel& kernel, const sample_stream<Scalar>& x, const list<double>& labels,
                            const Options& options, const cluster& ranks) {
  const thread_limit limit(options.threads);
  if constexpr (std::same_as<Options, ridge_options>) {
    return ridge_fit<Scalar>(x, labels, options, ranks).on(kernel);
  } else {
    const training_set set = training_set::of(labels, options, ranks);
    return fit(Route<Scalar>(kernel, x, common_part(options), ranks), set, options, ranks);
  }
}

/// The one entry point. X is the matrix type in which a user's functor gets its rows.
template <class Label, class X, class K, class Scalar, class Options>
fit_result<Scalar, Label> train(const K& kernel, const sample_stream<Scalar>& x, const list<double>& labels,
                                const Options& options, const cluster& ranks = {}) {
  fit_result<Scalar> result;
  if constexpr (feature_map<K, X>) {
    const auto cols = static_cast<Index>(ranks.most(static_cast<double>(x.cols())));
    if (x.rows() > 0) check_dimension(kernel, x.few_rows());
    result =
        train_by<map_route>(erase_map<X>(kernel, dimension_for(kernel, cols)), x, labels, options, ranks);
  } else if constexpr (std::same_as<K, linear_kernel<float>> || std::same_as<K, linear_kernel<double>>) {
    result = train_by<linear_route>(erase_kernel<X>(kernel), x, labels, options, ranks);
  } else {
    check_dimension(kernel, x.all());
    result = train_by<kernel_route>(erase_kernel<X>(kernel), x, labels, options, ranks);
  }
  return {model<Scalar, Label>(result.model), std::move(result.report)};
}

/// A ridge fit may have a row of targets for each row. They are listed one target after another.
template <class Options, class Y>
list<double> labels_for(const Y& y, Index rows, const std::vector<std::string>& names = {}) {
  if constexpr (std::same_as<Options, ridge_options> && eigen_values<Y>) {
    if (y.rows() == rows && y.cols() > 1) {
      list<double> labels;
      for (Index t = 0; t < y.cols(); ++t) labels.append(to_labels(y.col(t), rows));
      return labels;
    }
    if (y.rows() > 1 && y.cols() > 1)
      fail({"y has ", y.rows(), " rows, but x has ", rows, "; give a column for each target"});
  }
  return to_labels(y, rows, names);
}

/// Without `y`, for a one-class model.
template <class Label, class K, sample_matrix X, class Options, class... Y>
fit_result<scalar_of<X, K>, Label> train_in_memory(const K& kernel, const X& x, const Options& options,
                                                   const Y&... y) {
  const thread_limit limit(options.threads);
  const samples_in_memory rows(checked_samples<scalar_of<X, K>>(x));
  if (rows.rows() == 0) fail({"x has no rows, so there is nothing to train on"});
  if constexpr (sizeof...(Y) == 0) {
    return train<Label, X>(kernel, rows, list<double>(rows.rows()), options);
  } else {
    const std::vector<std::string> names = label_names_of(y...);
    auto result = train<double, X>(kernel, rows, labels_for<Options>(y..., rows.rows(), names), options);
    return {with_labels<Label>(result.model, names), std::move(result.report)};
  }
}

}  // namespace rbfsvm::detail
