#pragma once

// Everything in a model but the type of its labels, and the way from scores to predictions.

#include <map>
#include <string>

#include "../data/scaler.hpp"
#include "../data/schema.hpp"
#include "kernel_expansion.hpp"
#include "probability.hpp"

namespace rbfsvm {

/// In the order of LIBSVM's -s.
enum class svm_type { svc, nu_svc, one_class, svr, nu_svr };

constexpr bool is_classifier(svm_type type) { return type == svm_type::svc || type == svm_type::nu_svc; }
constexpr bool is_regressor(svm_type type) { return type == svm_type::svr || type == svm_type::nu_svr; }

inline constexpr Index max_classes = 1000;

namespace detail {

/// The most memory that the threads of one prediction hold for scores.
inline constexpr double scoring_bytes = 256 << 20;

inline void add_bias(double* scores, Index count, double bias) {
  bool finite = true;
  for (Index j = 0; j < count; ++j) finite &= std::isfinite(scores[j] += bias);
  if (!finite) fail_on_overflow();
}

template <class Scalar>
struct model_parts {
  svm_type type = svm_type::svc;
  function_pointer<Scalar> function = nullptr;
  list<double> biases = {};
  Index dimension = 0;
  bool may_be_wider = false;  ///< the dimension is only a lower limit, as in a LIBSVM file
  list<int> support_indices = {};
  list<double> classes = {};  ///< ascending
  /// A tied vote goes to the class whose number here is least, and a score of exactly 0 to the greater of its
  /// pair. Training numbers the classes in order; a LIBSVM file has its own order.
  list<int> precedence = {};
  schema source = {};
  std::optional<scaler> scaling = {};
  calibration probabilities = {};
  std::map<std::string, std::string> notes = {};

  [[nodiscard]] Index outputs() const { return biases.size(); }

  void check_sample_width(bool sparse, Index width, std::string_view name) const {
    if (!(may_be_wider && width > dimension)) check_width(sparse, width, dimension, name);
  }

  /// Calls `use` on the scores of blocks of checked samples.
  void score(const samples<Scalar>& x, score_sink use) const {
    check_sample_width(x.is_sparse(), x.cols(), "x");
    // A thread holds the scores of about two hundred rows. With very many outputs it takes one row at a time,
    // and so do rows that are too few to fill the lanes of a panel.
    const bool many_outputs = outputs() > 65536;
    const double thread_bytes =
        static_cast<double>(outputs() * Index{sizeof(double)}) * (many_outputs ? 4 : 200);
    const thread_limit limit(
        static_cast<int>(std::clamp<double>(scoring_bytes / (thread_bytes + 1), 1, thread_count())));
    if (many_outputs || x.rows() < 8) {
      return parallel_for(x.rows(), many_outputs ? heavy_work : 0, [&](Index i) {
        scratch memory;
        use(i, 1, {score(x.row(i), memory), 1});
      });
    }
    const Index block = scaling ? 16384 : x.rows();
    for (Index start = 0; start < x.rows(); start += block) {
      const samples<Scalar> part = x.middle_rows(start, std::min(block, x.rows() - start));
      function->score(scaling ? access::scale_rows(*scaling, part) : part,
                      [&](Index first, Index count, strided<double> scores) {
                        for (Index k = 0; k < outputs(); ++k) add_bias(scores[k], count, biases[k]);
                        use(start + first, count, scores);
                      });
    }
  }

  /// The scores of one sample, in `memory`.
  double* score(const row_view<Scalar>& sample, scratch& memory) const {
    auto* out = memory.get<double>(outputs());
    std::copy(biases.begin(), biases.end(), out);
    function->score(scaling ? access::scale_rows(*scaling, sample, memory) : sample, memory, out);
    add_bias(out, outputs(), 0);
    return out;
  }

  /// The prediction for one sample, whose scores are `stride` apart.
  [[nodiscard]] double decide(const double* scores, Index stride, scratch& memory) const {
    if (is_regressor(type)) return *scores;
    if (type == svm_type::one_class) return *scores > 0 ? 1 : -1;
    const Index count = classes.size();
    const bool by_vote = probabilities.sigmoids.empty() || probabilities.as_libsvm;
    if (by_vote && count == 2 && *scores != 0) return classes[static_cast<Index>(*scores > 0)];
    double support[max_classes];
    by_vote ? count_votes(scores, stride, support) : class_probabilities(scores, stride, support, memory);
    Index best = 0;
    for (Index i = 1; i < count; ++i) {
      if (support[i] > support[best] || (support[i] == support[best] && precedence[i] < precedence[best]))
        best = i;
    }
    return classes[best];
  }

  void count_votes(const double* scores, Index stride, double* out) const {
    const Index count = classes.size();
    int votes[max_classes];
    std::fill_n(votes, count, 0);
    for (Index i = 0; i < count; ++i) {
      int wins = 0;
      for (Index j = i + 1; j < count; ++j, scores += stride) {
        const int larger =
            *scores == 0 ? static_cast<int>(precedence[j] > precedence[i]) : static_cast<int>(*scores > 0);
        votes[j] += larger;
        wins += 1 - larger;
      }
      out[i] = votes[i] + wins;
    }
  }

  void class_probabilities(const double* scores, Index stride, double* out, scratch& memory) const {
    if (classes.size() == 2) {
      out[1] = type == svm_type::one_class ? normal_probability(probabilities.density_marks, *scores)
                                           : bounded_probability(probabilities.sigmoids[0], *scores);
      out[0] = 1 - out[1];
      return;
    }
    const strided<double> h = coupling_matrix(probabilities.sigmoids, scores, stride, classes.size(), memory);
    probabilities.as_libsvm ? couple_by_sweeps(h, places_in(precedence), out, memory)
                            : couple_exactly(h, classes.size(), out);
  }
};

/// Checks the parts that do not depend on the kernel.
template <class Scalar>
void check_parts(const model_parts<Scalar>& parts) {
  const Index classes = parts.classes.size();
  const bool classifier = is_classifier(parts.type);
  expect(classifier ? classes >= 1 && classes <= max_classes
                    : classes == (parts.type == svm_type::one_class ? 2 : 0),
         "the number of classes does not suit the type");
  expect(std::adjacent_find(parts.classes.begin(), parts.classes.end(), std::greater_equal<>()) ==
             parts.classes.end(),
         "the labels repeat or are out of order");
  const list<int> all = indices(classes);
  list<int> places = parts.precedence;
  std::sort(places.begin(), places.end());
  expect(places == all, "the order of precedence does not match the classes");
  expect(parts.outputs() == (classifier ? pair_count(classes) : 1),
         "the number of biases does not match the classes");
  for (const double label : parts.classes) {
    expect(label == std::trunc(label) && std::abs(label) < 0x1p53, "a label is not a whole number");
    const Index names = std::ssize(parts.source.label_names);
    if (classifier && names > 0 && !(label >= 0 && label < static_cast<double>(names)))
      fail({"there are ", names, " label names, so the labels must be from 0 to ", names - 1});
  }
  const auto& [sigmoids, noise, marks, as_libsvm] = parts.probabilities;
  expect((sigmoids.empty() || (classifier && std::ssize(sigmoids) == parts.outputs())) &&
             (!noise || is_regressor(parts.type)) &&
             (marks.empty() || (parts.type == svm_type::one_class && marks.size() == 10 &&
                                std::is_sorted(marks.begin(), marks.end()))),
         "the probability parameters do not suit the type and the classes");
  for (const platt_sigmoid& sigmoid : sigmoids)
    require_finite("a sigmoid's parameter", sigmoid.slope + sigmoid.offset);
  const schema& source = parts.source;
  for (const Index count :
       {source.features, std::ssize(source.feature_names), std::ssize(source.chosen_columns)})
    expect(count <= parts.dimension || parts.may_be_wider, "the schema has more features than the model");
}

}  // namespace detail
}  // namespace rbfsvm
