#pragma once

// An SVM type as the solvers' problems, and how a solution becomes scores.

#include "../solver/kkt.hpp"
#include "options.hpp"
#include "training_set.hpp"

namespace rbfsvm::detail {

/// One solved problem, which is one output of a model.
/// The score is (the sum of value * kernel) / margin + bias.
struct output {
  solution solved = {};
  double bias = 0;
  double margin = 1;
  list<int> rows = {};        ///< those of `solved.value`, whose zeros are dropped
  list<int> known_rows = {};  ///< those of `solved.known`
};

using solver_ref = function_ref<solution(const problem&)>;

struct formulation {
  svm_type type;
  list<double> classes = {};
  list<Index> sizes = {};              ///< the variables of each problem, on all ranks
  double c = 1;                        ///< the scale of the bounds
  double allowance = score_allowance;  ///< how far rounding may move a score
  double least_margin = 0;             ///< of a nu-SVC
  std::function<problem(Index)> pose = {};

  /// Solves problem k, and reads its bias from the multipliers: by default, their mean over the groups.
  output (*answer)(const formulation&, Index k, problem&, solver_ref) = [](const formulation& form, Index,
                                                                           problem& task, solver_ref solve) {
    output out{solve(task)};
    const auto [first, second] = out.solved.multiplier;
    out.bias = form.type == svm_type::nu_svr ? (first + second) / 2 : first;
    return out;
  };

  [[nodiscard]] Index largest_problem() const { return *std::max_element(sizes.begin(), sizes.end()); }
};

/// The power of two nearest to a scale. Dividing by it changes no digit.
inline double power_of_two_near(double scale) {
  return scale > 0 ? std::exp2(std::round(std::log2(scale))) : 1;
}

/// Adds a variable for each of `rows` to the last group, in [0, bound] or [bound, 0], where the bound is
/// `scale` times the row's weight. A problem's positive variables come first, and those of one sign by
/// ascending row.
inline void add_variables(problem& task, slice<int> rows, const list<double>& weights, double scale,
                          double gradient) {
  variables& v = task.start;
  Index next = v.size();
  task.rows.append({rows.begin(), rows.end()});
  for (list<double>* part : {&v.lower, &v.upper, &v.value, &v.gradient}) part->resize(task.rows.size());
  for (const int row : rows) {
    (scale > 0 ? v.upper : v.lower)[next] = scale * weights[row];
    v.gradient[next++] = gradient;
  }
  v.split = v.size();
}

/// Starts a group at this share of the sum of its bounds, with few variables off zero. They are spread over
/// the rows, since files are often sorted.
inline void start_at_share(problem& task, int group, double share) {
  variables& v = task.start;
  double owed = 0;
  for (Index i = v.begin(group); i < v.end(group); ++i) {
    const double bound = v.upper[i] + v.lower[i];
    owed += share * std::abs(bound);
    if (owed < std::abs(bound)) continue;
    v.value[i] = bound;
    owed -= std::abs(bound);
  }
  for (Index i = v.begin(group); i < v.end(group) && owed > 0; ++i) {
    if (v.value[i] != 0) continue;
    const double bound = v.upper[i] + v.lower[i];
    v.value[i] = std::copysign(std::min(owed, std::abs(bound)), bound);
    owed -= std::abs(v.value[i]);
  }
}

inline double require_nu(double nu) {
  if (!(nu > 0 && nu <= 1)) fail({"nu must be above 0 and at most 1, but is ", nu});
  return nu;
}

}  // namespace rbfsvm::detail
