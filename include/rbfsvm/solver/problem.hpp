#pragma once

// Every SVM type is this dual problem, in the signed coefficients b of the decision function (Bottou and Lin,
// 2007):
//
//   maximise p'b - b'Kb / 2   subject to   lower <= b <= upper, and the sum of b fixed in each group.
//
// Its gradient is p - Kb. At the optimum, no variable that can rise has a larger gradient than one of its
// group that can fall. The largest such excess is the KKT gap.

#include <array>
#include <cmath>
#include <limits>

#include "../base/list.hpp"

namespace rbfsvm::detail {

/// The variables before `split` are the first group, and the rest the second. Only the nu types have two.
inline constexpr int max_groups = 2;

struct variables {
  list<double> lower;
  list<double> upper;
  list<double> value;
  list<double> gradient;
  Index split = 0;

  [[nodiscard]] Index size() const { return value.size(); }
  [[nodiscard]] int groups() const { return split < size() ? 2 : 1; }
  [[nodiscard]] Index begin(int group) const { return group == 0 ? 0 : split; }
  [[nodiscard]] Index end(int group) const { return group == 0 ? split : size(); }
  [[nodiscard]] int group_of(Index i) const { return i < split ? 0 : 1; }
  [[nodiscard]] bool is_free(Index i) const { return std::min(value[i] - lower[i], upper[i] - value[i]) > 0; }
  [[nodiscard, gnu::noinline]] list<int> free() const {
    return where(size(), [&](int i) { return is_free(i); });
  }

  /// `chosen` has those of the first group first.
  [[nodiscard, gnu::noinline]] variables subset(slice<int> chosen) const {
    return {gather(lower, chosen), gather(upper, chosen), gather(value, chosen), gather(gradient, chosen),
            count_below(chosen, split)};
  }
};

/// K b for some values b. A problem on the same kernel and rows can start from it without computing it again.
struct known_product {
  list<double> value = {};  ///< empty if nothing is known
  list<double> product = {};
  list<int> corrected = {};  ///< 1 where the product was computed in double
  double error = 0;          ///< how far the others may be off

  [[nodiscard, gnu::noinline]] known_product subset(slice<int> chosen) const {
    if (value.empty()) return {};
    return {gather(value, chosen), gather(product, chosen), gather(corrected, chosen), error};
  }
};

struct problem {
  variables start = {};  ///< feasible values, with the gradient at b = 0, which is p
  list<int> rows = {};   ///< the sample of each variable
  double tolerance = 0;
  known_product known = {};
};

struct solution {
  list<double> value;
  /// Of each group's sum: the gradient of its free variables. The bias comes from these.
  std::array<double, max_groups> multiplier{};
  double gap = 0;
  double quadratic = 0;  ///< b'Kb
  double linear = 0;     ///< p'b
  tally iterations = 0;
  tally evaluations = 0;              ///< of kernel entries, or of products with a row of features
  Eigen::VectorXd weights;            ///< the sum of b times features, from a solver that has them
  known_product known;                ///< of `value`, from the exact solver
  double highest_rising = -HUGE_VAL;  ///< the largest gradient in the first group of a variable that can rise

  /// For a fit that was stopped with no time to measure these.
  void forget_measures() {
    gap = HUGE_VAL;
    quadratic = linear = std::numeric_limits<double>::quiet_NaN();
  }
};

}  // namespace rbfsvm::detail
