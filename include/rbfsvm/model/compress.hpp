#pragma once

// A model on support vectors as one on a feature map, and how closely two models agree.

#include "model.hpp"
#include "weights.hpp"

namespace rbfsvm {

/// A model with support vectors, turned without retraining into one with weights on `map`, which should
/// approximate its kernel: the weights are the sum of coefficient * transform(support vector). Its size and
/// prediction time no longer depend on the support vectors. If the model scales, build the map on scaled
/// samples. Large coefficients magnify the map's error, so measure the `agreement`.
template <real T, class Label, feature_map<dense_matrix<T>> Map>
model<T, Label> compress(const model<T, Label>& original, const Map& map, int threads = 0) {
  const detail::thread_limit limit(threads);

  const samples<T>& support = original.support_vectors();
  auto parts = detail::by_pairs(detail::access::parts(original));
  if (parts.function->expansion()->kernel()->kind() == kernel_kind::precomputed) {
    detail::fail({"a model on a precomputed kernel has no samples to compress"});
  }
  if constexpr (requires { map.dimension(); }) {
    parts.check_sample_width(false, map.dimension(), "the feature map");
    parts.dimension = map.dimension();
    parts.may_be_wider = false;
    if (parts.scaling) parts.scaling = parts.scaling->widened(parts.dimension);
  }
  const auto erased = detail::erase_map<dense_matrix<T>>(map, parts.dimension);
  auto weights = detail::weights_of<T>(
      parts.function->expansion()->coefficients(), erased->features(),
      [&](Index first, Index count) { return erased->transform(support.middle_rows(first, count)); });
  parts.function = detail::function_of_weights(erased, std::move(weights),
                                               parts.function->expansion()->allowance(), support);
  parts.support_indices = {};
  return detail::model_from<Label>(std::move(parts));
}

struct model_agreement {
  double labels = 0;  ///< the share of rows with the same prediction
  double rms = 0;     ///< of the differences in decision values
  double largest = 0;
};

/// How closely two models of the same problem agree on x.
template <real T, class Label, class Other, sample_matrix X>
model_agreement agreement(const model<T, Label>& first, const model<T, Other>& second, const X& x,
                          int threads = 0) {
  const detail::thread_limit limit(threads);

  const auto data = detail::checked_samples<T>(x);
  if (data.rows() == 0) detail::fail({"x has no rows to compare the models on"});
  if (detail::access::parts(first).classes != detail::access::parts(second).classes)
    detail::fail({"the two models have different classes"});
  model_agreement result;
  const Index decisions = detail::access::parts(first).decisions();
  const Index step = std::clamp<Index>((Index{1} << 22) / (decisions + 1), 1, 4096);
  for (Index start = 0; start < data.rows(); start += step) {
    const auto block = data.middle_rows(start, std::min(step, data.rows() - start));
    const column_matrix<double> difference = first.decision_values(block) - second.decision_values(block);
    result.rms += difference.squaredNorm();
    result.largest = std::max(result.largest, difference.template lpNorm<Eigen::Infinity>());
  }
  result.labels = static_cast<double>(
      (model<T>(first).predict(data).array() == model<T>(second).predict(data).array()).count());
  result.labels /= static_cast<double>(data.rows());
  result.rms = std::sqrt(result.rms / detail::times(data.rows(), std::max<Index>(decisions, 1)));
  return result;
}

}  // namespace rbfsvm
