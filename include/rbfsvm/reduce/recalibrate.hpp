#pragma once

// Gives a small model the probabilities of its teacher, as nearly as its own scores allow.

#include "../model/model.hpp"
#include "../tuning/platt.hpp"

namespace rbfsvm::detail {

/// The slope at which the softmax of each row of `scores` has the least cross-entropy against `wanted`.
inline double shared_slope(const dense_matrix<double>& scores, const column_matrix<double>& wanted,
                           double unit) {
  double low = 1e-3 / unit;
  double high = 1e3 / unit;
  for (int halving = 0; halving < 16; ++halving) {
    const double middle = std::sqrt(low * high);
    double rise = 0;
    for (Index i = 0; i < scores.rows(); ++i) {
      Eigen::RowVectorXd given = middle * scores.row(i);
      softmax(given.data(), given.size());
      rise += (given - wanted.row(i)).dot(scores.row(i));
    }
    (rise > 0 ? high : low) = middle;
  }
  return low;
}

/// Both models take the `rows` as they are. `unit` is about the size of a margin.
template <class T>
calibration matching_calibration(const model_parts<T>& original, const model_parts<T>& student,
                                 const samples<T>& rows, double unit) {
  calibration result = student.probabilities;
  if (result.sigmoids.empty() && result.density_marks.empty()) return result;
  const dense_matrix<double> scores = outputs_of(student, rows);
  list<double> own(scores.data(), scores.data() + scores.size());
  if (student.type == svm_type::one_class) {  // each mark keeps the share of the rows that are below it
    const column_matrix<double> before = model_from(original).decision_values(rows);
    std::sort(own.begin(), own.end());
    for (double& mark : result.density_marks)
      mark = own[std::min((before.array() < mark).count(), own.size() - 1)];
    return result;
  }
  const column_matrix<double> wanted = model_from(original).probabilities(rows);
  if (student.by_class) return {{{shared_slope(scores, wanted, unit), 0}}};
  // Each row counts for both classes, by their probabilities.
  own.append(list<double>(own));
  list<double> weights(wanted.data(), wanted.data() + wanted.size());
  std::rotate(weights.begin(), weights.begin() + rows.rows(), weights.end());
  return {{fit_sigmoid(own, weights, rows.rows())}};
}

}  // namespace rbfsvm::detail
