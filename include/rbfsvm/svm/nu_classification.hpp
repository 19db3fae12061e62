#pragma once

// The nu-SVC: a classifier whose parameter bounds the share of support vectors.

#include "classification.hpp"

namespace rbfsvm {
namespace detail {

/// The largest feasible nu, and the smallest class, which sets it.
inline std::array<double, 2> largest_nu(const training_set& set) {
  const auto [least, most] =
      std::minmax_element(set.members.begin(), set.members.end(),
                          [](const row_class& a, const row_class& b) { return a.weight < b.weight; });
  return {2 * least->weight / (least->weight + most->weight),
          set.classes[static_cast<Index>(least - set.members.begin())]};
}

/// The nu-SVC's margin comes out of the solution, and the gap counts after dividing by it. Null if there is
/// none.
inline std::optional<output> solve_for_margin(problem& task, solver_ref solve, double least_margin) {
  const double tolerance = task.tolerance;
  for (solution found;;) {
    try {
      solution next = solve(task);
      next.iterations += found.iterations;
      next.evaluations += found.evaluations;
      found = std::move(next);
    } catch (const convergence_error&) {
      if (task.tolerance == tolerance) throw;
      return std::nullopt;
    }
    const auto [first, second] = found.multiplier;
    const double margin = (second - first) / 2;
    if (found.gap > task.tolerance || (margin > 0 && found.gap <= tolerance * margin)) {  // stopped, or done
      const double unit = margin > 0 ? margin : 1;
      return output{std::move(found), (first + second) / 2 / unit, unit};
    }
    if (margin + found.gap < least_margin) return std::nullopt;
    // The margin is only as right as the gap, so the tolerance falls at most a hundredfold at a time.
    task.tolerance = std::max(0.9 * tolerance * margin, std::min(task.tolerance, found.gap) / 100) + 1e-300;
    task.start.value = std::move(found.value);
    task.known = std::move(found.known);
  }
}

/// nu-SVC: b is in [0, 1] or [-1, 0] by class, and each class's sum is nu / 2 of the pair's weight. Its scale
/// cancels in the margin, so it is chosen to undo that of the weights and of the kernel's values.
inline formulation formulate(const nu_svc_options& options, const training_set& set, double magnitude) {
  const double nu = require_nu(options.nu);
  if (const auto [limit, label] = largest_nu(set); nu > limit * (1 + 1e-12))
    fail({"nu is ", nu, ", but can be at most ", limit, " here, because class ", label, " is so small"});
  formulation form = one_against_one(
      svm_type::nu_svc, set, [&, nu, magnitude](const row_class& negative, const row_class& positive) {
        const double weight = positive.weight + negative.weight;
        const double bound =
            1 / power_of_two_near(weight / (positive.count + negative.count)) / power_of_two_near(magnitude);
        problem task{.tolerance = options.tolerance};
        add_variables(task, positive.rows, set.weights, bound, 0);
        add_variables(task, negative.rows, set.weights, -bound, 0);
        task.start.split = positive.rows.size();
        start_at_share(task, 0, nu * weight / 2 / positive.weight);
        start_at_share(task, 1, nu * weight / 2 / negative.weight);
        return task;
      });
  // A smaller margin would need coefficients of 1e8.
  form.least_margin = 1e-8 / std::max(magnitude, 1.0);
  form.answer = [](const formulation& own, Index k, problem& task, solver_ref solve) {
    if (auto found = solve_for_margin(task, solve, own.least_margin)) return std::move(*found);
    const class_pair pair = class_pairs(own.classes.size())[k];
    throw margin_error("", own.classes[pair.negative], own.classes[pair.positive]);
  };
  return form;
}

/// A nu that leaves no margin is answered with one that was tried and does.
template <template <class> class Route, class Scalar>
fit_result<Scalar> fit(const Route<Scalar>& route, const training_set& set, nu_svc_options options,
                       const cluster& ranks) {
  try {
    return fit<Route, Scalar, nu_svc_options>(route, set, options, ranks);
  } catch (const margin_error& error) {
    const double given = options.nu;
    const double limit = largest_nu(set)[0];
    const double digit = std::pow(10, std::floor(std::log10(limit)) - 2);
    std::string remedy = "raise gamma, or use a C-SVC";
    options.progress = nullptr;
    for (const double share : {0.25, 0.6, 0.99}) {
      options.nu = std::floor((given + share * (limit - given)) / digit) * digit;
      try {
        if (options.nu <= given ||
            !fit<Route, Scalar, nu_svc_options>(route, set, options, ranks).report.converged())
          continue;
        remedy = sentence({"nu = ", options.nu, " works"});
        break;
      } catch (const convergence_error&) {
        remedy = sentence({"so does nu = ", options.nu, ", so raise gamma, or use a C-SVC"});
      }
    }
    const auto [first, second] = error.labels;
    throw margin_error(sentence({"rbfsvm: nu = ", given, " leaves almost no margin between the classes ",
                                 static_cast<long long>(first), " and ", static_cast<long long>(second),
                                 ", which overlap more than it allows; ", remedy}),
                       first, second);
  }
}

}  // namespace detail

/// A nu-support vector classifier (Schoelkopf et al., 2000): at least nu of a pair's rows are support
/// vectors, and at most nu are inside the margin.
template <sample_matrix X, kernel<X> K, label_range Y>
fit_result<detail::scalar_of<X, K>, detail::label_of<Y>> train_nu_svc(const K& kernel, const X& x, const Y& y,
                                                                      const nu_svc_options& options = {}) {
  return detail::train_in_memory<detail::label_of<Y>>(kernel, x, options, y);
}

}  // namespace rbfsvm
