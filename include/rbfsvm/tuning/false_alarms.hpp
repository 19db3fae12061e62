#pragma once

// Sets the boundary of a one-class model from rows that it has not seen.

#include "../model/model.hpp"

namespace rbfsvm {

/// The one-class model `trained` with its boundary moved, so that it calls about `rate` of new normal rows
/// novel, and on average no more. `normal` holds normal rows that it was not trained on. nu cannot do this,
/// because the training rows on the boundary stand for new ones outside it.
template <real T, class Label, sample_matrix X>
model<T, Label> with_false_alarm_rate(const model<T, Label>& trained, const X& normal, double rate,
                                      int threads = 0) {
  if (trained.type() != svm_type::one_class) detail::fail({"only a one-class model has a false-alarm rate"});
  if (!(rate > 0 && rate < 1)) detail::fail({"the false-alarm rate must be between 0 and 1, but is ", rate});
  // Without the bias, the tiny scores of a narrow kernel keep their digits.
  auto parts = detail::access::parts(trained.without_calibration());
  parts.biases[0] = 0;
  auto scores = detail::to_numbers(detail::model_from(parts).decision_values(normal, threads), "a score");
  // A new row is below the k-th least of n others with probability k / (n + 1).
  const auto k = static_cast<Index>(rate * static_cast<double>(scores.size() + 1) * (1 + 1e-12));
  if (k == 0)
    detail::fail({"a false-alarm rate of ", rate, " takes at least ", std::ceil(1 / rate) - 1,
                  " held-out rows, but there are ", scores.size()});
  std::sort(scores.begin(), scores.end());
  const double least_normal = scores[std::min(k, scores.size()) - 1];
  parts.biases[0] =
      detail::value_allowance<T> * std::abs(least_normal) + std::numeric_limits<double>::min() - least_normal;
  return detail::model_from<Label>(std::move(parts));
}

}  // namespace rbfsvm
