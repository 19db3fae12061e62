#pragma once

// Any model as plain tables: scores = biases + the sum over terms j of value_j(z) * weights[j], where z is
// the input with each column shifted and scaled.

#include "../kernels/gram.hpp"
#include "../kernels/matern.hpp"
#include "../model/model.hpp"
#include "../model/weights.hpp"

namespace rbfsvm {

/// The most numbers in one table of an exported model, and the most features.
inline constexpr Index max_export_values = Index{1} << 26;

namespace detail {

/// What a term's value is, where p is its row of `points`.
enum class term_kind {
  column,    ///< z[j]
  gaussian,  ///< exp(-|z - p|^2)
  matern,    ///< a polynomial of this degree in r = |z - p|, times exp(-r)
  power,     ///< (z.p + coef0)^degree
  tangent,   ///< tanh(z.p + coef0)
  series,    ///< exp(-(|z|^2 + |p|^2) / 2) times the series of exp(z.p), up to the degree
  wave,      ///< two terms for each point: the cosine and the sine of z.p + offset
  monomial,  ///< exp(-|z|^2 / 2) times the product of z[c]^p[c]
};

struct flat_model {
  term_kind kind = term_kind::column;
  int degree = 0;
  double coef0 = 0;
  list<column_scale> inputs = {};  ///< one for each column
  samples<double> points = {};
  list<double> offsets = {};  ///< of waves; the squared lengths of other points
  samples<double> weights = {};
};

inline void check_export_size(double values) {
  if (values > max_export_values)
    fail({"this model needs a table of more than ", max_export_values, " numbers in C; reduce it first"});
}

/// Dense, unless less than half of it is filled.
inline samples<double> in_smaller_storage(const samples<double>& x) {
  const samples<double> filled(x.sparse());
  check_export_size(static_cast<double>(filled.stored()));
  return in_storage(filled, 2 * static_cast<double>(filled.stored()) < times(x.rows(), x.cols()), x.cols());
}

/// (x - centre) * scale
template <class T>
samples<double> measured_from(const samples<T>& x, const origin& centre, double scale, Index width) {
  sparse_builder<double> rows;
  for (Index i = 0; i < x.rows(); ++i) {
    centre.for_each_offset(x.row(i), [&](int column, double offset) { rows.add(column, offset * scale); });
    rows.end_row();
  }
  return in_smaller_storage(rows.finish(width));
}

/// Calls `use(powers)` on the monomials of this degree in the variables below `end`, in the order of their
/// features. `powers` pairs the later variables, descending, with their powers.
inline void for_each_monomial(int degree, int end, list<std::pair<int, int>>& powers,
                              function_ref<void()> use) {
  if (degree == 0) return use();
  for (int last = 0; last < end; ++last) {
    for (int power = 1; power <= degree; ++power) {
      powers.emplace_back(last, power);
      for_each_monomial(degree - power, last, powers, use);
      powers.pop_back();
    }
  }
}

/// Leaves out those that have no weight.
inline void add_monomials(flat_model& flat, const dense_matrix<double>& weights) {
  sparse_builder<double> points;
  sparse_builder<double> kept;
  list<std::pair<int, int>> powers;
  Index feature = 0;
  for (int degree = 0; degree <= flat.degree; ++degree) {
    for_each_monomial(degree, static_cast<int>(flat.inputs.size()), powers, [&] {
      const auto own = weights.row(feature++);
      if (own.isZero(0)) return;
      double factor = 1;
      for (Index k = powers.size() - 1; k >= 0; --k) {
        points.add(powers[k].first, powers[k].second);
        for (int j = 2; j <= powers[k].second; ++j) factor /= std::sqrt(j);
      }
      for (int k = 0; k < own.size(); ++k) kept.add(k, factor * own[k]);
      points.end_row();
      kept.end_row();
    });
  }
  flat.points = points.finish(flat.inputs.size());
  flat.weights = kept.finish(weights.cols());
}

template <class T>
void add_waves(flat_model& flat, const kernel_parameters& map, const dense_matrix<double>& weights,
               double scale) {
  const auto& frequencies = std::get<samples<T>>(map.frequencies);
  const Index pairs = weights.rows() / 2;
  dense_matrix<double> in_turn = dense_matrix<double>::Zero(2 * frequencies.rows(), weights.cols());
  for (Index j = 0; j < frequencies.rows(); ++j) {
    in_turn.row(2 * j) = weights.row(j < pairs ? j : 2 * pairs);
    if (j < pairs) in_turn.row(2 * j + 1) = weights.row(pairs + j);
    flat.offsets.push_back(std::remainder(
        dot(frequencies.row(j), map.centre.row()) + (j < pairs ? 0 : map.phase), 2 * std::numbers::pi));
  }
  flat.points = measured_from(frequencies, {}, 1 / scale, flat.inputs.size());
  flat.weights =
      samples<double>(dense_matrix<double>(in_turn * std::sqrt(2 / static_cast<double>(weights.rows()))));
}

/// The model's scaler, and then (x - centre) * scale. The result is 0 at `from`, so that rounding does not
/// depend on the data's distance from the origin.
inline list<column_scale> joined_scales(const std::optional<scaler>& first, Index width, const origin& centre,
                                        double scale) {
  list<column_scale> inputs(width, {.factor = !first || first->others() == other_columns::kept ? 1.0 : 0.0});
  for (const column_scale& own : first ? slice<column_scale>(first->columns()) : slice<column_scale>{})
    inputs[own.column] = own;
  for (Index c = 0; c < width; ++c) {
    column_scale& own = inputs[c];
    own.to -= value_at(centre.row(), c);
    if (own.factor != 0) own.from -= std::exchange(own.to, 0) / own.factor;
    own.factor *= scale;
    own.to *= scale;
  }
  return inputs;
}

template <class T>
flat_model flatten(const model_parts<T>& parts) {
  const kernel_expansion<T>* terms = parts.function->expansion();
  const kernel_parameters& k =
      (terms != nullptr ? terms->kernel() : parts.function->weighted()->map()->kernel())->parameters();
  const auto [kind, map, gamma, degree, coef0, features, smoothness] = k.description;
  if (kind == kernel_kind::custom || (terms != nullptr && map == map_kind::fourier))
    fail({"a model on your own functor or feature map cannot be written as C"});
  const Index width = parts.dimension;
  check_export_size(static_cast<double>(width));
  const bool linear = kind == kernel_kind::linear || kind == kernel_kind::precomputed;
  const bool matern = kind == kernel_kind::matern && map == map_kind::none;
  const bool radial = matern || (kind == kernel_kind::rbf && map == map_kind::none);
  const origin centre = radial ? centre_of(terms->support()) : k.centre;
  const double scale = linear ? 1
                              : std::sqrt(gamma * (matern                    ? 4 * smoothness
                                                   : map == map_kind::taylor ? 2
                                                                             : 1));
  flat_model flat{.degree = matern ? static_cast<int>(smoothness) : degree,
                  .coef0 = coef0,
                  .inputs = joined_scales(parts.scaling, width, centre, scale)};
  if (terms == nullptr) {
    const dense_matrix<double>& weights = parts.function->weighted()->weights();
    flat.kind = linear ? term_kind::column : map == map_kind::taylor ? term_kind::monomial : term_kind::wave;
    if (flat.kind == term_kind::column) flat.weights = to_samples(weights).owned();
    if (flat.kind == term_kind::monomial) add_monomials(flat, weights);
    if (flat.kind == term_kind::wave) add_waves<T>(flat, k, weights, scale);
  } else if (linear) {
    check_export_size(times(width, parts.outputs()));
    dense_matrix<double> weights = dense_matrix<double>::Zero(width, parts.outputs());
    for (Index i = 0; i < terms->support().rows(); ++i) {
      const row_view<T> own = terms->support().row(i);
      if (kind == kernel_kind::precomputed)
        add_row(&weights(static_cast<Index>(*own.values), 0), 1, terms->coefficients().row(i));
      for (Index c = 0; c < own.size && kind == kernel_kind::linear; ++c)
        add_row(&weights(own.column(c), 0), static_cast<double>(own.values[c]), terms->coefficients().row(i));
    }
    flat.weights = samples<double>(std::move(weights));
  } else {
    flat.kind = matern                         ? term_kind::matern
                : radial                       ? term_kind::gaussian
                : map == map_kind::taylor      ? term_kind::series
                : kind == kernel_kind::sigmoid ? term_kind::tangent
                                               : term_kind::power;
    flat.points = measured_from(terms->support(), centre, scale, width);
    for (Index j = 0; j < flat.points.rows(); ++j)
      flat.offsets.push_back(dot(flat.points.row(j), flat.points.row(j)));
    flat.weights = terms->coefficients();
  }
  flat.weights = in_smaller_storage(flat.weights);
  return flat;
}

}  // namespace detail
}  // namespace rbfsvm
