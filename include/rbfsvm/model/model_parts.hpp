#pragma once

// Everything in a model but the type of its labels.

#include <map>
#include <string>

#include "../data/scaler.hpp"
#include "../data/schema.hpp"
#include "kernel_expansion.hpp"
#include "probability.hpp"

namespace rbfsvm {

/// The first five are in the order of LIBSVM's -s.
enum class svm_type { svc, nu_svc, one_class, svr, nu_svr, ridge };

constexpr bool is_classifier(svm_type type) { return type == svm_type::svc || type == svm_type::nu_svc; }
constexpr bool is_regressor(svm_type type) { return type >= svm_type::svr; }

inline constexpr Index max_classes = 1000;

namespace detail {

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

  /// A classifier has an output for each class in place of each pair, whose score is then a difference. If it
  /// has a single sigmoid, all pairs share that.
  bool by_class = false;

  [[nodiscard]] Index outputs() const { return biases.size(); }
  /// The columns of `decision_values`.
  [[nodiscard]] Index decisions() const { return by_class ? pair_count(outputs()) : outputs(); }

  [[nodiscard]] bool has_many_targets() const { return is_regressor(type) && outputs() > 1; }

  void check_sample_width(bool sparse, Index width, std::string_view name) const {
    if (!(may_be_wider && width > dimension)) check_width(sparse, width, dimension, name);
  }
};

/// The score of classes i < j, from outputs that are `stride` apart.
template <class Scalar>
double pair_score(const model_parts<Scalar>& parts, const double* outputs, Index stride, Index i, Index j) {
  return parts.by_class ? outputs[j * stride] - outputs[i * stride]
                        : outputs[pair_number(i, j, parts.classes.size()) * stride];
}

/// A row of `decision_values`, `apart` in `out`.
template <class Scalar>
void write_decisions(const model_parts<Scalar>& parts, const double* outputs, Index stride, double* out,
                     Index apart = 1) {
  if (parts.by_class)
    return for_each_class_pair(parts.outputs(), [&](Index pair, Index i, Index j) {
      out[pair * apart] = pair_score(parts, outputs, stride, i, j);
    });
  for (Index k = 0; k < parts.outputs(); ++k) out[k * apart] = outputs[k * stride];
}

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
  expect(parts.by_class                  ? classes > 2 && parts.outputs() == classes
         : parts.type == svm_type::ridge ? parts.outputs() > 0
                                         : parts.outputs() == (classifier ? pair_count(classes) : 1),
         "the number of biases does not match the classes");
  for (const double label : parts.classes) {
    expect(label == std::trunc(label) && std::abs(label) < 0x1p53, "a label is not a whole number");
    const Index names = size_of(parts.source.label_names);
    if (classifier && names > 0 && !(label >= 0 && label < static_cast<double>(names)))
      fail({"there are ", names, " label names, so the labels must be from 0 to ", names - 1});
  }
  const auto& [sigmoids, noise, marks, as_libsvm] = parts.probabilities;
  const bool shared = parts.by_class && sigmoids.size() == 1 && sigmoids[0].offset == 0;
  expect((sigmoids.empty() || shared || (classifier && size_of(sigmoids) == parts.decisions())) &&
             (!noise || is_regressor(parts.type)) &&
             (marks.empty() || (parts.type == svm_type::one_class && marks.size() == 10 &&
                                std::is_sorted(marks.begin(), marks.end()))),
         "the probability parameters do not suit the type and the classes");
  for (const platt_sigmoid& sigmoid : sigmoids)
    require_finite("a sigmoid's parameter", sigmoid.slope + sigmoid.offset);
  const schema& source = parts.source;
  tally in_columns = 0;
  for (const table_column& column : source.columns) {
    in_columns += column.features();
    expect(size_of(column.fills) == column.features(),
           "a column of the schema needs a fill for each of its features");
  }
  expect(source.columns.empty() || in_columns == source.features,
         "the schema's columns do not add up to its features");
  for (const Index count : {source.features, size_of(source.feature_names), size_of(source.chosen_columns)})
    expect(count <= parts.dimension || parts.may_be_wider, "the schema has more features than the model");
}

/// The same model in the form that training gives: sparse coefficients, and an output for each pair.
template <class Scalar>
model_parts<Scalar> by_pairs(model_parts<Scalar> parts) {
  const kernel_expansion<Scalar>* terms = parts.function->expansion();
  if (terms == nullptr || terms->coefficients().is_sparse()) return parts;
  sparse_builder<double> coefficients;
  list<double> line(parts.decisions());
  for (Index i = 0; i < terms->support().rows(); ++i) {
    write_decisions(parts, terms->coefficients().row(i).values, 1, line.data());
    for (int k = 0; k < line.size(); ++k) coefficients.add(k, line[k]);
    coefficients.end_row();
  }
  parts.function = make_expansion(terms->kernel(), terms->support(), coefficients.finish(line.size()),
                                  terms->allowance(), terms->description().map == map_kind::nystroem);
  write_decisions(parts, parts.biases.data(), 1, line.data());
  auto& sigmoids = parts.probabilities.sigmoids;
  if (!sigmoids.empty()) sigmoids.resize(static_cast<std::size_t>(line.size()), platt_sigmoid(sigmoids[0]));
  parts.biases = line;
  parts.by_class = false;
  return parts;
}

}  // namespace detail
}  // namespace rbfsvm
