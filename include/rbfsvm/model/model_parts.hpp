#pragma once

#include <map>
#include <string>

#include "../data/scaler.hpp"
#include "kernel_expansion.hpp"
#include "probability.hpp"

namespace rbfsvm {

/// In the order of LIBSVM's -s.
enum class svm_type { svc, nu_svc, one_class, svr, nu_svr };

constexpr bool is_classifier(svm_type type) { return type == svm_type::svc || type == svm_type::nu_svc; }
constexpr bool is_regressor(svm_type type) { return type == svm_type::svr || type == svm_type::nu_svr; }

inline constexpr Index max_classes = 1000;

namespace detail {

inline void add_bias(double* scores, Index count, double bias) {
  bool finite = true;
  for (Index j = 0; j < count; ++j) finite &= std::isfinite(scores[j] += bias);
  if (!finite) fail_on_overflow();
}

/// Everything in a model but the type of its labels.
template <class Scalar>
struct model_parts {
  svm_type type = svm_type::svc;
  function_pointer<Scalar> function = nullptr;
  list<double> biases = {};
  Index dimension = 0;
  bool may_be_wider = false;  ///< the dimension is only a lower limit, as in a LIBSVM file
  list<int> support_indices = {};
  list<double> classes = {};  ///< ascending
  /// A tied vote goes to the class with the lowest rank, and a score of exactly 0 to the higher rank of its
  /// pair. Training precedence the classes in order; a LIBSVM file has its own order.
  list<int> precedence = {};
  std::vector<std::string> label_names = {};
  std::optional<scaler> scaling = {};
  calibration probabilities = {};
  std::map<std::string, std::string> notes = {};

  [[nodiscard]] Index outputs() const { return biases.size(); }
  [[nodiscard]] const kernel_expansion<Scalar>* expansion() const {
    return dynamic_cast<const kernel_expansion<Scalar>*>(function.get());
  }

  void check_sample_width(bool sparse, Index width, std::string_view name) const {
    if (!(may_be_wider && width > dimension)) check_width(sparse, width, dimension, name);
  }

  /// Calls `use` on the scores of blocks of checked samples.
  void score(const samples<Scalar>& x, score_sink use) const {
    check_sample_width(x.is_sparse(), x.cols(), "x");
    if (x.rows() < 8) {  // too few to fill the lanes of a panel
      list<double> scores(outputs());
      for (Index i = 0; i < x.rows(); ++i) {
        scratch memory;
        score(x.row(i), memory, scores.data());
        use(i, 1, {scores.data(), 1});
      }
      return;
    }
    const Index block = scaling ? 16384 : x.rows();
    for (Index start = 0; start < x.rows(); start += block) {
      const samples<Scalar> part = x.middle_rows(start, std::min(block, x.rows() - start));
      function->score(scaling ? access::scale_rows(*scaling, part) : part,
                      [&](Index first, Index count, strided<double> scores) {
                        for (Index k = 0; k < outputs(); ++k) {
                          add_bias(scores[k], count, biases[k]);
                        }
                        use(start + first, count, scores);
                      });
    }
  }

  void score(const row_view<Scalar>& sample, scratch& memory, double* out) const {
    std::copy(biases.begin(), biases.end(), out);
    function->score(scaling ? access::scale_rows(*scaling, sample, memory) : sample, memory, out);
    add_bias(out, outputs(), 0);
  }

  /// The prediction for one sample, whose scores are `stride` apart.
  [[nodiscard]] double decide(const double* scores, Index stride) const {
    if (is_regressor(type)) return *scores;
    if (type == svm_type::one_class) return *scores > 0 ? 1 : -1;
    const Index count = classes.size();
    if (count == 2 && *scores != 0 && probabilities.sigmoids.empty())
      return classes[static_cast<Index>(*scores > 0)];
    double support[max_classes];  // votes, or probabilities
    if (probabilities.sigmoids.empty()) {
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
        support[i] = votes[i] + wins;
      }
    } else {
      class_probabilities(scores, stride, support);
    }
    Index best = 0;
    for (Index i = 1; i < count; ++i) {
      if (support[i] > support[best] || (support[i] == support[best] && precedence[i] < precedence[best]))
        best = i;
    }
    return classes[best];
  }

  void class_probabilities(const double* scores, Index stride, double* out) const {
    if (type == svm_type::one_class) {
      out[1] = normal_probability(probabilities.density_marks, *scores);
      out[0] = 1 - out[1];
      return;
    }
    scratch memory;
    auto* adjacent = memory.get<double>(outputs());
    for (Index k = 0; k < outputs(); ++k) adjacent[k] = scores[k * stride];
    couple(probabilities.sigmoids, adjacent, classes.size(), out, memory);
  }
};

}  // namespace detail
}  // namespace rbfsvm
