#pragma once

// From scores to probabilities.

#include <optional>

#include "../data/one_sample.hpp"
#include "class_pairs.hpp"

namespace rbfsvm {

/// The probability of a pair's larger label, given that the class is one of the two.
struct platt_sigmoid {
  double slope = 0;
  double offset = 0;

  [[nodiscard]] double operator()(double score) const {
    return 1 / (1 + std::exp(-(slope * score + offset)));
  }
};

/// What a model knows about its own uncertainty.
struct calibration {
  std::vector<platt_sigmoid> sigmoids = {};  ///< a classifier's, one for each pair
  /// A regressor's, from a LIBSVM file: the Laplace scale of the residuals.
  std::optional<double> noise_scale = {};
  std::vector<double> density_marks = {};  ///< a one-class model's, from a LIBSVM file: ten ascending scores
  /// As in LIBSVM, `predict` still votes, and the pairs are coupled by its short iteration.
  bool as_libsvm = false;
};

namespace detail {

/// Turns logits into probabilities. A single one is that of the second of two classes, against 0.
template <class T>
void softmax(T* logits, Index count) {
  const T top = std::max(*std::max_element(logits, logits + count), count == 1 ? T{0} : logits[0]);
  T sum = count == 1 ? std::exp(-top) : 0;
  for (Index k = 0; k < count; ++k) sum += logits[k] = std::exp(std::max(logits[k] - top, T{-30}));
  for (Index k = 0; k < count; ++k) logits[k] /= sum;
}

/// Never quite 0 or 1, so that the coupling has one answer.
inline double bounded_probability(const platt_sigmoid& sigmoid, double score) {
  return std::clamp(sigmoid(score), 1e-7, 1 - 1e-7);
}

/// Class probabilities p best agree with the pairs' where p'Hp is least on sum p = 1 (Wu, Lin and Weng, 2004,
/// second method). This is H.
template <class Score>
strided<double> coupling_matrix(slice<platt_sigmoid> sigmoids, const Score& score, Index classes,
                                scratch& memory) {
  const strided<double> h{memory.get<double>(classes * classes), classes};
  std::fill_n(h.data, classes * classes, 0.0);
  for_each_class_pair(classes, [&](Index pair, Index i, Index j) {
    const double r = bounded_probability(sigmoids[pair], score(i, j));
    h[i][i] += r * r;
    h[j][j] += (1 - r) * (1 - r);
    h[i][j] = h[j][i] = -r * (1 - r);
  });
  return h;
}

/// The minimum is proportional to inverse(H + 11') 1, which is found by elimination.
inline void couple_exactly(strided<double> h, Index classes, double* p) {
  for (Index k = 0; k < classes * classes; ++k) h.data[k] += 1;
  std::fill_n(p, classes, 1.0);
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

/// The paper's sweeps over the classes in `order`, ended where LIBSVM ends them. That is soon enough to
/// decide a close call, so its models need the same.
inline void couple_by_sweeps(strided<const double> h, slice<int> order, double* p, scratch& memory) {
  const Index classes = order.size();
  const double tolerance = 0.005 / static_cast<double>(classes);
  std::fill_n(p, classes, 1 / static_cast<double>(classes));
  auto* hp = memory.get<double>(classes);
  for (Index i = 0; i < classes; ++i) hp[i] = inner_product(h[i], p, classes);
  for (Index sweep = 0; sweep < std::max<Index>(100, classes); ++sweep) {
    const double level = inner_product(hp, p, classes);
    if (std::all_of(hp, hp + classes, [&](double value) { return std::abs(value - level) < tolerance; }))
      break;
    for (const int i : order) {
      const double step = (inner_product(hp, p, classes) - hp[i]) / h[i][i];
      p[i] += step;
      add_scaled(hp, step, h[i], classes);
      for (double* values : {p, hp}) scale_by(values, 1 / (1 + step), classes);
    }
  }
}

/// LIBSVM's estimate that a sample is normal: its score's decile among the training scores.
inline double normal_probability(const std::vector<double>& marks, double score) {
  if (score < marks[0]) return 0.001;
  if (score >= marks.back()) return 0.999;
  return static_cast<double>(std::upper_bound(marks.begin(), marks.end(), score) - marks.begin()) / 10;
}

}  // namespace detail
}  // namespace rbfsvm
