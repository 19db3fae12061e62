#pragma once

// Platt scaling of one pair's scores.

#include "../model/probability.hpp"

namespace rbfsvm::detail {

/// Platt's fit (1999): the sigmoid of least cross-entropy against targets that are pulled a little off 0 and
/// 1, by Newton's method with step halving. `scores` has those of the positive class first.
inline platt_sigmoid fit_sigmoid(list<double> scores, list<double> weights, Index positives) {
  // A weight is a number of rows, but weights that are all small still speak for as many rows as there are.
  scale_by(weights.data(), std::max(1.0, 1 / largest_magnitude(weights)), weights.size());
  const double plus = std::accumulate(weights.begin(), weights.begin() + positives, 0.0);
  const double minus = std::accumulate(weights.begin() + positives, weights.end(), 0.0);
  platt_sigmoid fit{0, std::log((plus + 1) / (minus + 1))};
  // Standardised scores keep the equations well conditioned, however small C made them.
  const double mean = inner_product(weights.data(), scores.data(), scores.size()) / (plus + minus);
  double squares = 0;
  for (Index i = 0; i < scores.size(); ++i) squares += weights[i] * std::pow(scores[i] -= mean, 2);
  const double spread = std::sqrt(squares / (plus + minus));
  if (!(spread > 1e-12 * std::abs(mean))) return fit;
  scale_by(scores.data(), 1 / spread, scores.size());

  struct assessment {
    double loss = 0;
    platt_sigmoid move;  ///< Newton's
    double promised = 0;
  };
  const auto assess = [&](const platt_sigmoid& trial) {
    double loss = 0;
    double downhill[2] = {};
    double curvature[3] = {};
    for (Index i = 0; i < scores.size(); ++i) {
      const double x = scores[i];
      const double target = i < positives ? (plus + 1) / (plus + 2) : 1 / (minus + 2);
      const double logit = trial.slope * x + trial.offset;
      const double e = std::exp(-std::abs(logit));
      const double p = (logit > 0 ? 1 : e) / (1 + e);
      const double weight = weights[i] * (p * (1 - p) + 1e-12);
      loss += weights[i] * (std::max(logit, 0.0) + std::log(1 + e) - target * logit);
      downhill[0] += weights[i] * (target - p) * x;
      downhill[1] += weights[i] * (target - p);
      curvature[0] += weight * x * x;
      curvature[1] += weight * x;
      curvature[2] += weight;
    }
    const auto [a, b, d] = curvature;
    const platt_sigmoid move{(d * downhill[0] - b * downhill[1]) / (a * d - b * b),
                             (a * downhill[1] - b * downhill[0]) / (a * d - b * b)};
    return assessment{loss, move, move.slope * downhill[0] + move.offset * downhill[1]};
  };
  assessment now = assess(fit);
  double length = 1;
  for (int step = 0; step < 300 && now.promised > 1e-10 * now.loss; ++step) {
    const platt_sigmoid trial{fit.slope + length * now.move.slope, fit.offset + length * now.move.offset};
    const assessment next = assess(trial);
    const bool better = next.loss <= now.loss - 1e-4 * length * now.promised;
    length = better ? 1 : length / 2;
    if (!better) continue;
    fit = trial;
    now = next;
  }
  return {fit.slope / spread, fit.offset - fit.slope * mean / spread};
}

}  // namespace rbfsvm::detail
