#pragma once

// The gradient of an output of a model on a radial kernel.

#include "model.hpp"

namespace rbfsvm {
namespace detail {

/// The sum over the centres c of coefficient * k'(r) / r * (x - c), times the scaler's factors. It takes the
/// differences themselves, because an interpolant's coefficients are large and cancel.
template <class T>
column_matrix<double> gradients_of(const model_parts<T>& parts, const samples<T>& raw, Index output) {
  const kernel_expansion<T>* terms = parts.function->expansion();
  if (list<double> none; terms == nullptr || !terms->kernel()->slopes(none))
    fail(
        {"only a model on rbf_kernel, matern_kernel or radial_kernel, or on Nystroem features of one, has "
         "gradients"});
  parts.check_sample_width(raw.is_sparse(), raw.cols(), "x");
  require_range("output", output, 0, parts.decisions() - 1);
  const samples<T> x = parts.scaling ? access::scale_rows(*parts.scaling, raw) : raw;
  const samples<double> coefficients = by_pairs(parts).function->expansion()->coefficients();
  const list<int> used =
      where(coefficients.rows(), [&](int i) { return value_at(coefficients.row(i), output) != 0; });
  list<double> factors(used.size());
  for (Index k = 0; k < used.size(); ++k) factors[k] = value_at(coefficients.row(used[k]), output);
  const Index width = std::max({parts.dimension, x.cols(), terms->support().cols()});
  check_feature_values(x.rows(), width);
  list<double> chain(width, !parts.scaling || parts.scaling->others() == other_columns::kept ? 1 : 0);
  for (const column_scale& own :
       parts.scaling ? slice<column_scale>(parts.scaling->columns()) : slice<column_scale>{})
    chain[own.column] = own.factor;
  column_matrix<double> result(x.rows(), width);
  parallel_for(x.rows(), 200 * times(x.rows(), used.size()), [&](Index i) {
    list<double> slopes(used.size());
    for (Index k = 0; k < used.size(); ++k)
      slopes[k] = squared_distance(x.row(i), terms->support().row(used[k]));
    terms->kernel()->slopes(slopes);
    list<double> sums(width);
    for (Index k = 0; k < used.size(); ++k) {
      for_each_pair(x.row(i), terms->support().row(used[k]),
                    [&, factor = factors[k] * slopes[k]](Index c, double own, double centre) {
                      sums[c] += factor * (own - centre);
                    });
    }
    for (Index c = 0; c < width; ++c) result(i, c) = sums[c] * chain[c];
  });
  return result;
}

}  // namespace detail

/// For each row of x, the gradient of a column of `decision_values` with respect to the raw input.
template <real T, class Label, sample_matrix X>
column_matrix<double> gradients(const model<T, Label>& trained, const X& x, Index output = 0,
                                int threads = 0) {
  const detail::thread_limit limit(threads);
  return detail::gradients_of(detail::access::parts(trained), detail::checked_samples<T>(x), output);
}

}  // namespace rbfsvm
