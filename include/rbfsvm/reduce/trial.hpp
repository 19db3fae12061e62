#pragma once

// A fair test of small models. A model scores too well on the rows that it was trained on, so holding some of
// those out from its student is not enough: the teacher is trained again without them.

#include "../svm/classification.hpp"
#include "../svm/regression.hpp"
#include "../tuning/metrics.hpp"
#include "teacher.hpp"

namespace rbfsvm::detail {

/// Whether most of the support vectors are among these rows. Like the rest of this file, it takes a model
/// without its scaler.
template <class T>
bool was_trained_on(const model_parts<T>& parts, const samples<T>& rows) {
  const kernel_expansion<T>* terms = parts.function->expansion();
  if (terms == nullptr || terms->description().map != map_kind::none || terms->support().rows() == 0)
    return false;
  const samples<T> some = terms->support().select(spread_over(terms->support().rows(), 16));
  const column_matrix<T> values = gram_of(terms->kernel(), rows, &some);
  constexpr T same = 1 - T{1e-5F};
  return 4 * (values.colwise().maxCoeff().array() > same).count() > some.rows();
}

/// Trained as `parts` was, but on these rows. The largest coefficient of a class is its C, or is free of any
/// C that is larger. Of a regressor's rows, the support vectors are those on the tube or outside it. A ridge
/// model's errors are lambda times its coefficients.
template <class T>
model_parts<T> trained_alike(const model_parts<T>& parts, const samples<T>& rows, const list<double>& y,
                             double support_share, double memory_mib, const stop_signal& stop) {
  const auto kernel = rbf_kernel<T>::from_gamma(parts.function->description().gamma);
  const samples<double>& coefficients = parts.function->expansion()->coefficients();
  const list<class_pair> pairs = class_pairs(parts.classes.size());
  list<double> bounds(std::max<Index>(parts.classes.size(), 1), 1e-100);
  for (Index i = 0; i < coefficients.rows(); ++i) {
    const row_view<double> own = coefficients.row(i);
    double& bound = bounds[pairs.empty() ? 0 : class_of(own, pairs)];
    bound = std::max(bound, largest_magnitude({own.values, own.values + own.size}));
  }
  if (pairs.empty()) {
    const Eigen::VectorXd predicted = model_from(parts).predict(rows);
    list<double> errors(y.size());
    for (Index i = 0; i < y.size(); ++i) errors[i] = std::abs(predicted[i] - y[i]);
    if (parts.type == svm_type::ridge) {
      const double lambda =
          std::sqrt(inner_product(errors.data(), errors.data(), y.size()) / static_cast<double>(y.size()) /
                    std::max(coefficients.dense().array().square().mean(), 1e-300));
      return access::parts(
          train_ridge(kernel, rows, y, {.lambda = lambda, .memory_mib = memory_mib, .stop = stop}).model);
    }
    std::sort(errors.begin(), errors.end());
    const double epsilon =
        errors[static_cast<Index>(std::max(1 - support_share, 0.0) * static_cast<double>(y.size() - 1))];
    const double tolerance = std::max(1e-3, 0.1 * parts.function->expansion()->allowance());
    return access::parts(train_svr(kernel, rows, y,
                                   {.c = bounds[0],
                                    .epsilon = epsilon,
                                    .tolerance = tolerance,
                                    .memory_mib = memory_mib,
                                    .stop = stop})
                             .model);
  }
  svc_options options{.memory_mib = memory_mib, .stop = stop};
  for (const double label : y) options.class_weights[label] = bounds[count_below(parts.classes, label)];
  return access::parts(train_svc(kernel, rows, y, options).model);
}

/// Rows of which a fifth is held out, and a teacher that has not seen those.
template <class T>
class trial {
 public:
  /// A one-class model has no `y`; its own answers take that place.
  trial(const model_parts<T>& original, const samples<T>& rows, const list<double>& y, double memory_mib,
        std::uint64_t seed, const stop_signal& stop)
      : teacher_(original) {
    // Every fifth row of each class is held out, so a class of fewer stays whole.
    list<int> order = random_source(seed).choose(rows.rows(), rows.rows());
    if (is_classifier(original.type))
      std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return y[a] < y[b]; });
    list<int> kept;
    list<int> held;
    for (Index k = 0, run = 0; k < order.size(); ++k) {
      run = k > 0 && is_classifier(original.type) && y[order[k]] != y[order[k - 1]] ? 1 : run + 1;
      (run % 5 == 0 ? held : kept).push_back(order[k]);
    }
    rows_ = rows.select(kept);
    if (original.type == svm_type::one_class) {
      // A row on the boundary itself, as many support vectors are, may fall on either side.
      const teacher<T> source(original, rows);
      const dense_matrix<double> scores = source.scores(rows);
      held.erase_if([&](int i) { return std::abs(scores(i, 0)) < 0.1 * source.unit(); });
    } else if (was_trained_on(original, rows)) {
      const double share = static_cast<double>(original.function->expansion()->support().rows()) /
                           static_cast<double>(rows.rows());
      teacher_ = trained_alike(original, rows_, gather(y, kept), share, memory_mib, stop);
      checkpoint();
    }
    if (held.empty())
      fail({"x has too few rows to measure a loss on; give more rows, or the number of centres"});
    held_ = rows.select(held);
    truth_ = gather(y, held);
    expected_ = predictions(teacher_);
  }

  [[nodiscard]] const model_parts<T>& reference() const { return teacher_; }
  [[nodiscard]] const samples<T>& rows() const { return rows_; }
  [[nodiscard]] const list<double>& truth() const { return truth_; }
  [[nodiscard]] const list<double>& expected() const { return expected_; }

  [[nodiscard]] list<double> predictions(const model_parts<T>& parts) const {
    return to_numbers(model_from(parts).predict(held_), "a prediction");
  }

  /// In points of accuracy, or in percent of the mean squared error. With `caution`, a standard error is
  /// added.
  [[nodiscard]] double loss(const list<double>& predicted, bool caution) const {
    const bool regressor = is_regressor(teacher_.type);
    const auto errors = [&](const list<double>& given) -> Eigen::ArrayXd {
      const Eigen::ArrayXd off =
          Eigen::ArrayXd::Map(given.data(), given.size()) - Eigen::ArrayXd::Map(truth_.data(), truth_.size());
      return regressor ? Eigen::ArrayXd(off.square()) : (off != 0).cast<double>();
    };
    const Eigen::ArrayXd rise = errors(predicted) - errors(expected_);
    const double likely =
        rise.mean() +
        (caution ? std::sqrt((rise - rise.mean()).square().mean() / static_cast<double>(rise.size())) : 0);
    if (regressor) return 100 * likely / std::max(errors(expected_).mean(), 1e-300);
    // So that a rare class cannot be dropped whole, a fifth of the loss in balanced accuracy counts if that
    // is more.
    const metric balanced = metrics::balanced_accuracy();
    return 100 * std::max(likely, (balanced(truth_, expected_) - balanced(truth_, predicted)) / 5);
  }

 private:
  model_parts<T> teacher_;
  samples<T> rows_;
  samples<T> held_;
  list<double> truth_;
  list<double> expected_;
};

}  // namespace rbfsvm::detail
