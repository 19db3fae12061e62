#pragma once

// From samples to scores, and from scores to predictions.

#include "model_parts.hpp"

namespace rbfsvm::detail {

/// The most memory that the threads of one prediction hold for scores.
inline constexpr double scoring_bytes = 256 << 20;

inline void check_room(Index given, Index needed) {
  if (given != needed) fail({"out has ", given, " entries, but the result has ", needed});
}

inline void add_bias(double* scores, Index count, double bias) {
  bool finite = true;
  for (Index j = 0; j < count; ++j) finite &= std::isfinite(scores[j] += bias);
  if (!finite) fail_on_overflow();
}

/// Calls `use` on the scores of blocks of checked samples.
template <class Scalar>
void score_rows(const model_parts<Scalar>& parts, const samples<Scalar>& x, score_sink use) {
  parts.check_sample_width(x.is_sparse(), x.cols(), "x");
  // A thread holds the scores of about two hundred rows. With very many outputs it takes one row at a time,
  // and so do rows that are too few to fill the lanes of a panel.
  const bool many_outputs = parts.outputs() > 65536;
  const double thread_bytes =
      static_cast<double>(parts.outputs() * Index{sizeof(double)}) * (many_outputs ? 4 : 200);
  const thread_limit limit(
      static_cast<int>(std::clamp<double>(scoring_bytes / (thread_bytes + 1), 1, thread_count())));
  if (many_outputs || x.rows() < 8) {
    return parallel_for(x.rows(), many_outputs ? heavy_work : 0, [&](Index i) {
      scratch memory;
      use(i, 1, {score_row(parts, x.row(i), memory), 1});
    });
  }
  const Index block = parts.scaling ? 16384 : x.rows();
  for (Index start = 0; start < x.rows(); start += block) {
    const samples<Scalar> part = x.middle_rows(start, std::min(block, x.rows() - start));
    parts.function->score(parts.scaling ? access::scale_rows(*parts.scaling, part) : part,
                          [&](Index first, Index count, strided<double> scores) {
                            for (Index k = 0; k < parts.outputs(); ++k)
                              add_bias(scores[k], count, parts.biases[k]);
                            use(start + first, count, scores);
                          });
  }
}

/// A row for each sample and a column for each output, or one of zeros if there is none.
template <class Scalar>
dense_matrix<double> outputs_of(const model_parts<Scalar>& parts, const samples<Scalar>& x) {
  dense_matrix<double> scores = dense_matrix<double>::Zero(x.rows(), std::max<Index>(parts.outputs(), 1));
  score_rows(parts, x, [&](Index first, Index count, strided<double> found) {
    transpose<double>(found, parts.outputs(), count, {&scores(first, 0), scores.cols()});
  });
  return scores;
}

/// The scores of one sample, in `memory`.
template <class Scalar>
double* score_row(const model_parts<Scalar>& parts, const row_view<Scalar>& sample, scratch& memory) {
  auto* out = memory.get<double>(parts.outputs());
  std::copy(parts.biases.begin(), parts.biases.end(), out);
  parts.function->score(parts.scaling ? access::scale_rows(*parts.scaling, sample, memory) : sample, memory,
                        out);
  add_bias(out, parts.outputs(), 0);
  return out;
}

template <class Scalar>
void count_votes(const model_parts<Scalar>& parts, const double* scores, Index stride, double* out) {
  const Index count = parts.classes.size();
  // Scores of classes are in the order of their votes.
  for (Index i = 0; parts.by_class && i < count; ++i) out[i] = scores[i * stride];
  if (parts.by_class) return;
  int votes[max_classes];
  std::fill_n(votes, count, 0);
  for (Index i = 0; i < count; ++i) {
    int wins = 0;
    for (Index j = i + 1; j < count; ++j, scores += stride) {
      const int larger = *scores == 0 ? static_cast<int>(parts.precedence[j] > parts.precedence[i])
                                      : static_cast<int>(*scores > 0);
      votes[j] += larger;
      wins += 1 - larger;
    }
    out[i] = votes[i] + wins;
  }
}

template <class Scalar>
void class_probabilities(const model_parts<Scalar>& parts, const double* scores, Index stride, double* out,
                         scratch& memory) {
  if (parts.classes.size() == 2) {
    out[1] = parts.type == svm_type::one_class
                 ? normal_probability(parts.probabilities.density_marks, *scores)
                 : bounded_probability(parts.probabilities.sigmoids[0], *scores);
    out[0] = 1 - out[1];
    return;
  }
  const slice<platt_sigmoid> sigmoids = parts.probabilities.sigmoids;
  if (sigmoids.size() == 1) {  // coupling it would give just this
    for (Index i = 0; i < parts.outputs(); ++i) out[i] = sigmoids[0].slope * scores[i * stride];
    return softmax(out, parts.outputs());
  }
  const strided<double> h = coupling_matrix(
      sigmoids, [&](Index i, Index j) { return pair_score(parts, scores, stride, i, j); },
      parts.classes.size(), memory);
  parts.probabilities.as_libsvm ? couple_by_sweeps(h, places_in(parts.precedence), out, memory)
                                : couple_exactly(h, parts.classes.size(), out);
}

/// The prediction for one sample, whose scores are `stride` apart.
template <class Scalar>
double decide(const model_parts<Scalar>& parts, const double* scores, Index stride, scratch& memory) {
  if (parts.has_many_targets())
    fail({"this model has ", parts.outputs(),
          " targets; decision_values and decision_values_one predict them"});
  if (is_regressor(parts.type)) return *scores;
  if (parts.type == svm_type::one_class) return *scores > 0 ? 1 : -1;
  const Index count = parts.classes.size();
  const bool by_vote = parts.probabilities.sigmoids.empty() || parts.probabilities.as_libsvm;
  if (by_vote && count == 2 && *scores != 0) return parts.classes[static_cast<Index>(*scores > 0)];
  double support[max_classes];
  by_vote ? count_votes(parts, scores, stride, support)
          : class_probabilities(parts, scores, stride, support, memory);
  Index best = 0;
  for (Index i = 1; i < count; ++i) {
    if (support[i] > support[best] ||
        (support[i] == support[best] && parts.precedence[i] < parts.precedence[best]))
      best = i;
  }
  return parts.classes[best];
}

}  // namespace rbfsvm::detail
