#pragma once

// The answer to all the problems of a fit.

#include <tuple>

#include "../model/weights.hpp"
#include "formulation.hpp"

namespace rbfsvm::detail {

/// What is left of problems that were never started.
inline list<output> unsolved_outputs(const formulation& form) {
  list<output> outputs(form.sizes.size());
  for (output& out : outputs) out.solved.forget_measures();
  return outputs;
}

/// What a kernel matrix is made from.
template <class Scalar>
struct matrix_source {
  kernel_pointer<Scalar> kernel;
  samples<Scalar> x;
};

/// It is also a warm start. One with no outputs starts a chain of fits.
struct dual_solution {
  list<output> outputs = {};
  training_route route = training_route::exact;
  /// A column for each output, if the model is to hold weights on features.
  column_matrix<double> weights = {};
  /// One of the two is set if the outputs have their products.
  std::pair<matrix_source<float>, matrix_source<double>> source = {};
  svm_type type = svm_type::svc;
  Index rows = 0;
  double c = 1;
};

/// The rows with a non-zero value, ascending, and their coefficients in each output.
struct support_set {
  list<int> rows;
  samples<double> coefficients;

  support_set(const list<output>& outputs, Index all_rows) {
    list<Index> starts(all_rows + 2);
    for (const output& out : outputs) {
      for (const int row : out.rows) ++starts[row + 2];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const buffer<entry<double>> entries(starts.back());
    for (int k = 0; k < outputs.size(); ++k) {
      const output& out = outputs[k];
      for (Index i = 0; i < out.rows.size(); ++i)
        entries[starts[out.rows[i] + 1]++] = {k, out.solved.value[i] / out.margin};
    }
    sparse_builder<double> builder;
    for (int row = 0; row < all_rows; ++row) {
      if (starts[row] == starts[row + 1]) continue;
      rows.push_back(row);
      for (Index k = starts[row]; k < starts[row + 1]; ++k) {
        // A regressor's row may have both its variables off zero.
        if (k + 1 < starts[row + 1] && entries[k + 1].key == entries[k].key) {
          entries[k + 1].value += entries[k].value;
        } else {
          builder.add(entries[k].key, entries[k].value);
        }
      }
      builder.end_row();
    }
    coefficients = builder.finish(outputs.size());
  }

  /// The weights that go with the coefficients. `features_of(rows)` gives the features of some rows.
  template <class T>
  [[nodiscard]] column_matrix<double> weights(Index features,
                                              function_ref<samples<T>(slice<int>)> features_of) const {
    const scoped to_the_end(context.overdue, nullptr);
    return weights_of<T>(coefficients, features, [&](Index first, Index count) {
      return features_of(slice<int>(rows).part(first, count));
    });
  }
};

}  // namespace rbfsvm::detail
