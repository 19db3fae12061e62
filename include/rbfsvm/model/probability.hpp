#pragma once

#include "../data/one_sample.hpp"
#include "class_pairs.hpp"

// From scores to probabilities.

namespace rbfsvm::detail {

/// The probability of a pair's larger label, given that the class is one of the two.
struct platt_sigmoid {
  double slope = 0;
  double offset = 0;

  [[nodiscard]] double operator()(double score) const {
    return 1 / (1 + std::exp(-(slope * score + offset)));
  }
};

/// What a model knows about its own uncertainty. Each member belongs to one kind of model.
struct calibration {
  list<platt_sigmoid> sigmoids = {};  ///< a classifier's, one for each pair
  list<double> noise_scale = {};    ///< a regressor's, from a LIBSVM file: one Laplace scale of the residuals
  list<double> density_marks = {};  ///< a one-class model's, from a LIBSVM file: ten ascending scores
};

/// The class probabilities p that best agree with the pairs' (Wu, Lin and Weng, 2004, second method): the
/// minimum of p'Hp on sum p = 1. It is proportional to inverse(H + 11') 1, which is found by elimination.
inline void couple(slice<platt_sigmoid> sigmoids, const double* scores, Index classes, double* p,
                   scratch& memory) {
  const auto larger_wins = [&](Index pair) {
    return std::clamp(sigmoids[pair](scores[pair]), 1e-7, 1 - 1e-7);
  };
  if (classes == 2) {
    p[1] = larger_wins(0);
    p[0] = 1 - p[1];
    return;
  }
  const strided<double> h{memory.get<double>(classes * classes), classes};
  std::fill_n(h.data, classes * classes, 1.0);
  std::fill_n(p, classes, 1.0);
  for_each_class_pair(classes, [&](Index pair, Index i, Index j) {
    const double r = larger_wins(pair);
    h[i][i] += r * r;
    h[j][j] += (1 - r) * (1 - r);
    h[i][j] -= r * (1 - r);
  });
  for (Index i = 0; i < classes; ++i) {
    for (Index j = i + 1; j < classes; ++j) {
      const double factor = h[i][j] / h[i][i];
      for (Index k = j; k < classes; ++k) h[j][k] -= factor * h[i][k];
      p[j] -= factor * p[i];
    }
  }
  for (Index i = classes - 1; i >= 0; --i) {
    for (Index j = i + 1; j < classes; ++j) p[i] -= h[i][j] * p[j];
    p[i] /= h[i][i];
  }
  const double total = std::accumulate(p, p + classes, 0.0);
  for (Index i = 0; i < classes; ++i) p[i] = std::max(p[i] / total, 0.0);
}

/// LIBSVM's estimate that a sample is normal: its score's decile among the training scores.
inline double normal_probability(const list<double>& marks, double score) {
  if (score < marks[0]) return 0.001;
  if (score >= marks.back()) return 0.999;
  return static_cast<double>(std::upper_bound(marks.begin(), marks.end(), score) - marks.begin()) / 10;
}

}  // namespace rbfsvm::detail
