#pragma once

// A model from numbers that were found elsewhere.

#include "../matrix/kernel_check.hpp"
#include "model.hpp"

namespace rbfsvm {

struct model_options {
  svm_type type = svm_type::svc;
  /// A classifier's, ascending. By default 0, 1, ...
  std::vector<double> classes = {};
};

/// The model whose decision values are gram(kernel, x, centres) * coefficients + biases. The coefficients
/// have a row for each centre, and a column for each pair of classes, or one column.
template <sample_matrix X, kernel<X> K, sample_matrix Coefficients, target_range Biases>
model<detail::scalar_of<X, K>> make_model(const K& kernel, const X& centres, const Coefficients& coefficients,
                                          const Biases& biases, const model_options& options = {}) {
  using T = detail::scalar_of<X, K>;
  const detail::thread_limit serial(1);
  const auto erased = detail::erase_kernel<X>(kernel);
  detail::require_samples(*erased, "make_model");
  const auto given = detail::checked_samples(coefficients, "coefficients");
  const auto rows = detail::checked_samples<T>(centres, "centres");
  const detail::list<double> offsets = detail::to_numbers(biases, "biases");
  if (given.rows() != rows.rows() || given.cols() != offsets.size()) {
    detail::fail({"coefficients is ", given.rows(), " by ", given.cols(), ", but there are ", rows.rows(),
                  " centres and ", offsets.size(), " biases"});
  }
  detail::model_parts<T> parts{.type = options.type,
                               .biases = offsets,
                               .dimension = rows.cols(),
                               .classes = {options.classes.begin(), options.classes.end()}};
  if (options.type == svm_type::one_class) parts.classes = {-1, 1};
  while (is_classifier(options.type) && options.classes.empty() &&
         detail::pair_count(parts.classes.size()) < offsets.size())
    parts.classes.push_back(static_cast<double>(parts.classes.size()));
  parts.precedence = detail::indices(parts.classes.size());
  detail::check_parts(parts);
  detail::sparse_builder<double> terms;
  for (Index i = 0; i < given.rows(); ++i) {
    const auto row = given.row(i);
    for (Index k = 0; k < row.size; ++k) {
      if (row.values[k] != 0 || given.cols() == 1)
        terms.add(row.column(k), static_cast<double>(row.values[k]));
    }
    if (row.size == 0 && given.cols() == 1) terms.add(0, 0);
    terms.end_row();
  }
  // The scale of a regressor's or a one-class model's scores is not known, so only a classifier may use
  // float.
  parts.function = detail::make_expansion(erased, rows.owned(), terms.finish(given.cols()),
                                          is_classifier(options.type) ? detail::score_allowance : 0);
  return detail::model_from(std::move(parts));
}

}  // namespace rbfsvm
