#pragma once

#include "map_training.hpp"

namespace rbfsvm::detail {

/// The width of a model on `map`, trained on samples that have `cols` columns.
template <class Map>
Index dimension_for(const Map& map, Index cols) {
  if constexpr (requires { map.dimension(); }) return std::max<Index>(map.dimension(), cols);
  return cols;
}

/// Trains any SVM type. The overload of `formulate` for its options, in its own header, describes the
/// problems.
template <class Label, class K, class X, class Options>
fit_result<typename X::Scalar, Label> train(const K& kernel, const X& x, const list<double>& labels,
                                            const Options& options) {
  using Scalar = typename X::Scalar;
  const thread_limit limit(options.threads);
  const samples<Scalar> data = checked_samples(x);
  if (data.rows() == 0) fail({"x has no rows, so there is nothing to train on"});
  check_dimension(kernel, data);
  const cluster alone;
  training_run run(formulate(options, labels, alone), common_part(options), data.rows(), alone);
  auto fit = [&] {
    if constexpr (feature_map<K, X>) {
      const Index dimension = dimension_for(kernel, data.cols());
      return train_on_map(run, erase_map<X>(kernel, dimension), data, dimension);
    } else {
      if (options.route == training_route::features)
        fail({"route asks for features, but the kernel is not a feature map"});
      if constexpr (std::same_as<K, precomputed_kernel>) {
        const samples<Scalar> numbers = gram_row_numbers(data);
        solve_on_matrix(run, {std::make_unique<stored_matrix<Scalar>>(data)}, 0);
        return finish_with_support(run, erase_kernel<X>(kernel), numbers, data.cols(), training_route::exact);
      } else {
        const auto erased = erase_kernel<X>(kernel);
        run.link_to_chain(erased, data);
        solve_on_kernel(run, erased, data, run.memory_bytes());
        return finish_with_support(run, erased, data, data.cols(), training_route::exact);
      }
    }
  }();
  return {model<Scalar, Label>(fit.model), std::move(fit.report)};
}

/// The same for rows that are read again and again, or that lie on several machines.
template <class Label, class Matrix, class Map, class Options>
fit_result<typename Matrix::Scalar, Label> train_streamed(const Map& map,
                                                          const sample_stream<typename Matrix::Scalar>& x,
                                                          const list<double>& labels, const Options& options,
                                                          const cluster& ranks = {}) {
  const thread_limit limit(options.threads);
  if (options.route == training_route::exact)
    fail({"the exact route needs all rows in one machine's memory; leave route automatic"});
  const Index dimension = dimension_for(map, static_cast<Index>(ranks.most(static_cast<double>(x.cols()))));
  if (x.rows() > 0) check_width(sparse_eigen<Matrix> || x.first_rows().is_sparse(), x.cols(), dimension);
  if (x.rows() > 0) check_dimension(map, x.first_rows());
  training_run run(formulate(options, labels, ranks), common_part(options), x.rows(), ranks);
  auto fit = train_on_stream(run, erase_map<Matrix>(map, dimension), x, dimension);
  return {model<typename Matrix::Scalar, Label>(fit.model), std::move(fit.report)};
}

}  // namespace rbfsvm::detail
