#pragma once

#include "../base/threads.hpp"
#include "../model/model_parts.hpp"
#include "../solver/kkt.hpp"
#include "options.hpp"

// What an SVM type tells the solvers, and what it makes of their answer.

namespace rbfsvm::detail {

/// One solved problem. The score is (the sum of value * kernel) / margin + bias.
struct output {
  solution solved;
  double bias = 0;
  double margin = 1;
  list<int> rows = {};        ///< those of `solved.value`, once its zeros are dropped
  list<int> known_rows = {};  ///< those of `solved.known`
};

using solver_ref = function_ref<solution(const problem&)>;

/// An SVM type on given labels and weights.
struct formulation {
  svm_type type;
  list<double> classes = {};
  list<Index> sizes = {};  ///< the variables of each problem, on all machines
  double c = 1;            ///< the scale of the bounds
  double score_scale = 1;  ///< the margin, or the spread of the targets
  std::function<problem(Index)> pose = {};
  std::function<output(problem&, solver_ref)> solve = {};
};

/// For a problem with one group, the level of the gradients is the bias.
inline output solve_plainly(const problem& task, solver_ref solve) {
  output result{solve(task)};
  result.bias = result.solved.multiplier[0];
  return result;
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

/// The checked weight of each row.
inline list<double> row_weights(const Eigen::VectorXd& given, Index rows) {
  if (given.size() == 0) return list<double>(rows, 1.0);
  if (given.size() != rows)
    fail({"sample_weights has ", given.size(), " entries, but x has ", rows, " rows"});
  for (Index i = 0; i < rows; ++i) {
    if (given[i] >= 0 && std::isfinite(given[i])) continue;
    fail({"sample_weights has ", given[i], " in row ", i, "; a weight must be finite and not negative"});
  }
  return {given.data(), given.data() + rows};
}

/// The rows that count, and their total weight on all machines.
inline std::pair<list<int>, double> weighted_rows(const list<double>& weights, const cluster& ranks) {
  list<int> rows = where(weights.size(), [&](int i) { return weights[i] != 0; });
  const double total = ranks.total(std::accumulate(weights.begin(), weights.end(), 0.0));
  if (total == 0) fail({"x has no rows with a positive weight, so there is nothing to train on"});
  return {std::move(rows), require_finite("the sum of sample_weights", total)};
}

/// Labels or targets of any arithmetic type, checked, in double.
template <class Y>
list<double> to_labels(const Eigen::DenseBase<Y>& y, Index rows) {
  if (y.size() != rows)
    fail({"y has ", y.size(), " entries, but x has ", rows, " rows; give one label for each row"});
  const Eigen::VectorXd values = finite_vector(y, "y");
  return {values.data(), values.data() + rows};
}

}  // namespace rbfsvm::detail
