#pragma once

#include <array>

#include "../base/memory.hpp"
#include "../base/simd.hpp"

// Every SVM type is this problem, in the signed coefficients b of the decision function:
//
//   minimise b'Kb / 2 + linear'b   subject to   lower <= b <= upper, and the sum of b fixed in each group.
//
// A variable's pull is minus its gradient, -(Kb + linear). At the optimum, no variable that can rise is
// pulled harder than one of its group that can fall. The largest such excess is the KKT gap (Chang and Lin,
// 2011).

namespace rbfsvm::detail {

/// The variables before `split` are the first group, and the rest the second. Only the nu types have two.
inline constexpr int max_groups = 2;

/// Variables within their bounds.
struct variables {
  list<double> lower;
  list<double> upper;
  list<double> value;
  list<double> pull;
  Index split = 0;

  [[nodiscard]] Index size() const { return value.size(); }
  [[nodiscard]] Index begin(int group) const { return group == 0 ? 0 : split; }
  [[nodiscard]] Index end(int group) const { return group == 0 ? split : size(); }
  [[nodiscard]] int group_of(Index i) const { return i < split ? 0 : 1; }
  [[nodiscard]] bool is_free(Index i) const { return std::min(value[i] - lower[i], upper[i] - value[i]) > 0; }

  [[nodiscard]] list<int> free() const {
    return where(size(), [&](int i) { return is_free(i); });
  }

  /// `chosen` has those of the first group first.
  [[nodiscard]] variables subset(slice<int> chosen) const {
    return {gather(lower, chosen), gather(upper, chosen), gather(value, chosen), gather(pull, chosen),
            std::lower_bound(chosen.begin(), chosen.end(), split) - chosen.begin()};
  }

  /// The pulls of the variables from i on: `rising` where they can rise and `falling` where they can fall.
  /// Elsewhere the first is -absent and the second +absent.
  template <class V>
  RBFSVM_INLINE void load_pulls(V& rising, V& falling, Index i, double absent = HUGE_VAL) const {
    V now;
    V bound;
    load(now, value.data() + i);
    load(rising, pull.data() + i);
    load(bound, lower.data() + i);
    falling = now > bound ? rising : V{} + absent;
    load(bound, upper.data() + i);
    rising = now < bound ? rising : V{} - absent;
  }
};

/// The variables that have moved, and how far each has fallen.
struct moves {
  list<int> places;
  list<double> falls;

  /// `before[k]` was the value of variable `chosen[k]`.
  moves(const variables& v, slice<int> chosen, const list<double>& before)
      : places(where(chosen.size(), [&](int k) { return before[k] != v.value[chosen[k]]; })),
        falls(places.size()) {
    for (Index k = 0; k < places.size(); ++k) {
      falls[k] = before[places[k]] - v.value[chosen[places[k]]];
      places[k] = chosen[places[k]];
    }
  }
};

/// K b for some values b. A problem on the same kernel and rows can start from it without computing it again.
struct known_product {
  list<double> value = {};  ///< empty if nothing is known
  list<double> product = {};
  list<int> exact = {};  ///< 1 where the product is exact
  double doubt = 0;      ///< how far the others may be off

  [[nodiscard]] known_product subset(slice<int> chosen) const {
    return value.empty()
               ? known_product{}
               : known_product{gather(value, chosen), gather(product, chosen), gather(exact, chosen), doubt};
  }
};

struct problem {
  variables start = {};  ///< feasible, with the pulls at b = 0, which are -linear
  list<int> rows = {};   ///< the sample of each variable
  double tolerance = 0;
  known_product known = {};
};

/// For each group, the hardest pull on a variable that can rise and the weakest on one that can fall.
struct extremes {
  std::array<double, max_groups> hardest{-HUGE_VAL, -HUGE_VAL};
  std::array<double, max_groups> weakest{HUGE_VAL, HUGE_VAL};

  [[nodiscard]] double top(int group) const { return hardest[static_cast<std::size_t>(group)]; }
  [[nodiscard]] double bottom(int group) const { return weakest[static_cast<std::size_t>(group)]; }
  [[nodiscard]] double gap(int group) const { return std::max(0.0, top(group) - bottom(group)); }
  [[nodiscard]] double gap() const { return std::max(gap(0), gap(1)); }

  [[nodiscard]] double middle(int group) const {
    if (std::isinf(top(group))) return std::isinf(bottom(group)) ? 0 : bottom(group);
    return std::isinf(bottom(group)) ? top(group) : (top(group) + bottom(group)) / 2;
  }
};

inline extremes measure(const variables& v) {
  return vectorised([&]<int Bytes>() RBFSVM_INLINE {
    extremes result;
    for (std::size_t group = 0; group < max_groups; ++group) {
      using wide = typename simd<double, Bytes>::vector;
      wide hardest = wide{} - HUGE_VAL;
      wide weakest = hardest;  // negated
      for_lanes<double, Bytes>(
          v.begin(static_cast<int>(group)), v.end(static_cast<int>(group)),
          [&]<class V>(Index i) RBFSVM_INLINE {
            V rising;
            V falling;
            v.load_pulls(rising, falling, i);
            falling = -falling;
            if constexpr (sizeof(V) == Bytes) {
              raise_to(hardest, rising);
              raise_to(weakest, falling);
            } else {
              result.hardest[group] = std::max<double>(result.hardest[group], +rising[0]);
              result.weakest[group] = std::min<double>(result.weakest[group], -falling[0]);
            }
          });
      result.hardest[group] = std::max(result.hardest[group], largest_lane(hardest));
      result.weakest[group] = std::min(result.weakest[group], -largest_lane(weakest));
    }
    return result;
  });
}

struct solution {
  list<double> value;
  std::array<double, max_groups>
      level{};  ///< the pull on each group's free variables, from which comes the bias
  double gap = 0;
  double quadratic = 0;  ///< b'Kb
  double linear = 0;     ///< linear'b
  Index iterations = 0;
  Index evaluations = 0;    ///< of kernel entries, or of products with a row of features
  Eigen::VectorXd weights;  ///< the sum of b times features, from a solver that has them
  known_product known;      ///< of `value`, from the exact solver

  [[nodiscard]] double objective() const { return quadratic / 2 + linear; }
};

/// Combines numbers across the machines that each hold a part of the variables. This one has them all.
class collective {
 public:
  virtual ~collective() = default;
  [[nodiscard]] virtual bool alone() const { return true; }
  virtual void sum(double* /*values*/, Index /*count*/) const {}
  virtual void largest(double* /*values*/, Index /*count*/) const {}
  /// Gives every machine the first one's values.
  virtual void share(double* /*values*/, Index /*count*/) const {}
  /// The values of every machine, one list after another.
  [[nodiscard]] virtual list<double> joined(list<double> values) const { return values; }

  [[nodiscard]] double total(double value) const {
    sum(&value, 1);
    return value;
  }

  [[nodiscard]] double most(double value) const {
    largest(&value, 1);
    return value;
  }

  [[nodiscard]] extremes combined(const extremes& e) const {
    std::array all{e.top(0), e.top(1), -e.bottom(0), -e.bottom(1)};
    largest(all.data(), 4);
    return {{all[0], all[1]}, {-all[2], -all[3]}};
  }
};

/// What the final values and pulls say.
inline solution conclude(const problem& task, const variables& v, const collective& everyone = {}) {
  const extremes e = everyone.combined(measure(v));
  solution result;
  result.value = v.value;
  result.gap = e.gap();
  for (int group = 0; group < max_groups; ++group) {
    double sum = 0;
    double count = 0;
    for (Index i = v.begin(group); i < v.end(group); ++i) {
      if (v.value[i] == 0) continue;
      result.quadratic += v.value[i] * (task.start.pull[i] - v.pull[i]);
      result.linear -= v.value[i] * task.start.pull[i];
      if (!v.is_free(i)) continue;
      sum += v.pull[i];
      ++count;
    }
    count = everyone.total(count);
    result.level[static_cast<std::size_t>(group)] = count > 0 ? everyone.total(sum) / count : e.middle(group);
  }
  result.quadratic = everyone.total(result.quadratic);
  result.linear = everyone.total(result.linear);
  return result;
}

[[noreturn]] inline void fail_to_converge(double gap, double tolerance, std::string_view because) {
  fail<convergence_error>(
      {"training stopped at a KKT gap of ", gap, ", above the tolerance of ", tolerance, ": ", because,
       ". The likely cause is a C that is very large for this kernel, or unscaled features; lower C, "
       "scale the features, or raise gamma or the tolerance"});
}

}  // namespace rbfsvm::detail
