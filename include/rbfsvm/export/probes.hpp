#pragma once

// Rows on which an exported model is tried, and whether float is precise enough on them.

#include "../base/random.hpp"
#include "flat_model.hpp"

namespace rbfsvm::detail {

/// Rows of z where the terms are large: the model's own points if they are rows, and otherwise random rows of
/// about unit length.
inline dense_matrix<double> probe_points(const flat_model& flat) {
  const Index width = flat.inputs.size();
  const Index most = std::clamp<Index>((1 << 20) / (width + 1), 1, 32);
  const bool own = flat.points.rows() > 0 && flat.kind != term_kind::wave && flat.kind != term_kind::monomial;
  if (own) return flat.points.select(spread_over(flat.points.rows(), most)).dense();
  dense_matrix<double> z(most, width);
  random_source random(0);
  std::generate_n(z.data(), z.size(), [&] { return random.normal() / std::sqrt(width); });
  return z;
}

/// The inputs that become z.
inline dense_matrix<double> raw_rows(const flat_model& flat, dense_matrix<double> z) {
  for (Index c = 0; c < z.cols(); ++c) {
    const column_scale& own = flat.inputs[c];
    z.col(c) = z.col(c).array() * (own.factor != 0 ? 1 / own.factor : 0) + own.from;
  }
  return z;
}

struct term_size {
  double value = 0;  ///< about its size
  double error = 0;  ///< in units of rounding
};

inline term_size size_of_term(const flat_model& flat, Index j, const row_view<double>& z, double norm) {
  if (flat.kind == term_kind::column) return {z.values[j], 2 * std::abs(z.values[j])};
  const Index place = flat.kind == term_kind::wave ? j / 2 : j;
  const row_view<double> p = flat.points.row(place);
  const double product = row_product(p, z.values);
  const double growth = 2 + std::sqrt(p.size) / 2;  // of the errors in a sum
  const double lengths =
      flat.kind == term_kind::monomial ? 0 : std::sqrt(norm * inner_product(p.values, p.values, p.size));
  switch (flat.kind) {
    case term_kind::gaussian:
    case term_kind::matern: {
      const double square = std::max(norm + flat.offsets[j] - 2 * product, 0.0);
      const double blur =
          p.sparse ? growth * (norm + flat.offsets[j]) : growth * square + 2 * std::sqrt(square * norm);
      if (flat.kind == term_kind::gaussian) return {std::exp(-square), std::exp(-square) * (2 + blur)};
      const double value = matern_function(flat.degree + 0.5)(std::sqrt(square));
      // No slope in the square exceeds the value, but near the cusp of the roughest.
      return {value,
              value * (4 + blur / (flat.degree > 0 ? 2 : std::sqrt(square + 0x1p-24 * blur + 1e-300)))};
    }
    case term_kind::power:
      return {std::pow(product + flat.coef0, flat.degree),
              (growth * flat.degree + 1) * std::pow(lengths + std::abs(flat.coef0), flat.degree)};
    case term_kind::tangent:
      return {std::tanh(product + flat.coef0), 1 + growth * lengths};
    case term_kind::series: {
      const double value = std::exp(std::abs(product) - (norm + flat.offsets[j]) / 2);
      return {value, value * (2 + growth * (norm + flat.offsets[j]))};
    }
    case term_kind::wave:
      return {1, 4 + growth * lengths / std::sqrt(p.size + 1)};
    default: {
      double value = std::exp(-norm / 2);
      for (Index k = 0; k < p.size; ++k) value *= std::pow(z.values[p.columns[k]], p.values[k]);
      return {value, std::abs(value) * (2 + flat.degree + norm)};
    }
  }
}

/// About how far float would move a score of these rows. The errors of the terms and of each partial sum are
/// taken as independent.
inline double float_error(const flat_model& flat, const list<double>& biases, const dense_matrix<double>& z) {
  constexpr double safely_in_range = 1e30;
  double worst = 0;
  double largest = 0;
  for (const column_scale& own : flat.inputs)
    largest = std::max(
        {largest, std::abs(own.from), std::abs(own.factor), own.factor != 0 ? 1 / std::abs(own.factor) : 0});
  for (Index i = 0; i < z.rows(); ++i) {
    list<double> sums = biases;
    list<double> squares(biases.size());
    const double norm = z.row(i).squaredNorm();
    for (Index j = 0; j < flat.weights.rows(); ++j) {
      const auto [value, error] = size_of_term(flat, j, {&z(i, 0), nullptr, z.cols(), false}, norm);
      const row_view<double> weights = flat.weights.row(j);
      for (Index k = 0; k < weights.size; ++k) {
        const double sum = sums[weights.column(k)] += value * weights.values[k];
        squares[weights.column(k)] += std::pow(error * weights.values[k], 2) + sum * sum;
        largest = std::max({largest, std::abs(weights.values[k]), error, norm});
      }
    }
    worst = std::max(worst, largest_magnitude(squares));
  }
  return largest < safely_in_range ? 0x1p-24 * std::sqrt(worst) : HUGE_VAL;
}

}  // namespace rbfsvm::detail
