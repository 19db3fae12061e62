#pragma once

#include "map_training.hpp"

namespace rbfsvm::detail {

/// Trains any SVM type. The overload of `formulate` for its options, in its own header, describes the problems.
template <class Label, class K, class X, class Options>
fit_result<typename X::Scalar, Label> train(const K& kernel, const X& x, const list<double>& labels, const Options& options) {
  using Scalar = typename X::Scalar;
  const samples<Scalar> data = checked_samples(x);
  if (data.rows() == 0) fail({"x has no rows, so there is nothing to train on"});
  check_dimension(kernel, data);
  const collective alone;
  training_run run(formulate(options, labels, alone), common_part(options), data.rows(), alone);
  auto fit = [&] {
    if constexpr (feature_map<K, X>) {
      Index dimension = data.cols();
      if constexpr (requires { kernel.dimension(); }) dimension = kernel.dimension();
      return train_on_map(run, erase_map<X>(kernel, dimension), data);
    } else {
      if (options.route == training_route::features) fail({"route asks for features, but the kernel is not a feature map"});
      if constexpr (std::same_as<K, precomputed_kernel>) {
        const samples<Scalar> numbers = gram_row_numbers(data);
        solve_on_matrix(run, {nullptr, std::make_unique<stored_matrix<Scalar>>(data)}, 0);
        return finish_with_support(run, erase_kernel<X>(kernel), numbers, data.cols(), training_route::exact);
      } else {
        const auto erased = erase_kernel<X>(kernel);
        solve_on_kernel(run, erased, data, run.memory_bytes());
        return finish_with_support(run, erased, data, data.cols(), training_route::exact);
      }
    }
  }();
  return {model<Scalar, Label>(fit.model), std::move(fit.report)};
}

}  // namespace rbfsvm::detail
