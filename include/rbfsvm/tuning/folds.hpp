#pragma once

// Rows dealt into folds, for cross-validation, search and calibration.

#include "../base/random.hpp"
#include "../svm/classification.hpp"

namespace rbfsvm::detail {

/// The fold of each row. Each class is dealt out evenly, if the labels are classes. Rows of weight 0 are
/// dealt last, so they change nothing for the others.
inline list<int> deal_folds(const list<double>& labels, const list<double>& weights, bool stratified,
                            bool lone_classes, int folds, std::uint64_t seed) {
  const list<int> weighted = where(labels.size(), [&](int i) { return weights[i] != 0; });
  if (weighted.size() < 2) fail({"x has ", weighted.size(), " rows that count, too few to cross-validate"});
  list<int> order = gather(weighted, random_source(seed).choose(weighted.size(), weighted.size()));
  if (stratified) {
    constexpr std::string_view remedy = "for regression set metric to metrics::rmse() or r_squared()";
    check_class_labels(labels, remedy);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return labels[a] < labels[b]; });
    for (Index k = 0; k < order.size() && !lone_classes; ++k) {
      const auto shares_class = [&](Index other) {
        return other >= 0 && other < order.size() && labels[order[other]] == labels[order[k]];
      };
      if (shares_class(k - 1) || shares_class(k + 1)) continue;
      fail({"class ", labels[order[k]],
            " has one row, so one fold would be trained without it; add rows of it, remove it, or set "
            "lone_classes; ",
            remedy});
    }
  }
  order.append(where(labels.size(), [&](int i) { return weights[i] == 0; }));
  list<int> fold_of(labels.size());
  for (int k = 0; k < order.size(); ++k) fold_of[order[k]] = k % folds;
  return fold_of;
}

/// What a callable that fits returns: a model, or a model and its report.
template <class Fitted>
const auto& model_of(const Fitted& fitted) {
  if constexpr (requires { fitted.model; }) {
    return fitted.model;
  } else {
    return fitted;
  }
}

/// One fold: the rows to fit on and those held out.
template <class Matrix, class Label>
struct fold {
  using Scalar = typename Matrix::Scalar;

  list<int> kept;
  list<int> held;
  Matrix x;
  Eigen::VectorX<Label> y;
  samples<Scalar> held_x;

  /// A precomputed matrix keeps only the columns of the kept rows.
  fold(const samples<Scalar>& all, const list<double>& labels, list<int> kept_rows, list<int> held_rows,
       bool precomputed)
      : kept(std::move(kept_rows)), held(std::move(held_rows)) {
    const auto rows_of = [&](const list<int>& rows) {
      if (!precomputed) return all.select(rows);
      dense_matrix<Scalar> part(rows.size(), kept.size());
      for (Index i = 0; i < rows.size(); ++i) {
        for (Index j = 0; j < kept.size(); ++j) part(i, j) = all.row(rows[i]).values[kept[j]];
      }
      return samples<Scalar>(std::move(part));
    };
    x = to_matrix<Matrix>(rows_of(kept));
    y = dense_row<double>(gather(labels, kept).data(), kept.size()).template cast<Label>();
    held_x = rows_of(held);
  }

  /// Calls `fit(x, y, extra...)`, with the numbers of the rows as a last argument if it takes them.
  template <class Fit, class... Extra>
  auto train(const Fit& fit, const Extra&... extra) const {
    if constexpr (std::invocable<const Fit&, const Matrix&, const Eigen::VectorX<Label>&, const Extra&...>) {
      return fit(x, y, extra...);
    } else {
      return fit(x, y, extra...,
                 Eigen::VectorXi(Eigen::Map<const Eigen::VectorXi>(kept.data(), kept.size())));
    }
  }
};

/// Checked data, dealt into folds.
template <class X, class Y>
class folded_data {
 public:
  template <class Options>
  folded_data(const X& x, const Eigen::DenseBase<Y>& y, const Options& options, bool stratified)
      : x_(checked_samples(x)),
        labels_(to_labels(y, x.rows())),
        weights_(checked_weights(options.sample_weights, x.rows())),
        precomputed_(options.precomputed),
        folds_(static_cast<int>(std::min<tally>(require_range("folds", options.folds, 2, max_index),
                                                x.rows() - std::count(weights_.begin(), weights_.end(), 0)))),
        fold_of_(deal_folds(labels_, weights_, stratified, options.lone_classes, folds_, options.seed)) {
    if (precomputed_) check_gram(x_);
  }

  [[nodiscard]] int folds() const { return folds_; }
  [[nodiscard]] const list<double>& labels() const { return labels_; }
  [[nodiscard]] const list<double>& weights() const { return weights_; }
  [[nodiscard]] dense_row<double> truth() const { return {labels_.data(), labels_.size()}; }
  [[nodiscard]] fold<matrix_like<X>, typename Y::Scalar> operator[](Index number) const {
    return {x_, labels_, where(x_.rows(), [&](int i) { return fold_of_[i] != number && weights_[i] != 0; }),
            where(x_.rows(), [&](int i) { return fold_of_[i] == number; }), precomputed_};
  }

  /// Calls `fit(k)` for each k below `count`, side by side. Each has its fold, a scaled copy, and points in
  /// both precisions.
  void run(Index count, double memory_mib, function_ref<void(Index)> fit) const {
    run_fits(count, memory_mib, static_cast<double>(4 * x_.bytes() + tally{100} * x_.rows()), fit);
  }

  /// All rows that count. A model on a Gram matrix must know all its columns, so there they all stay.
  [[nodiscard]] fold<matrix_like<X>, typename Y::Scalar> whole() const {
    return {x_,
            labels_,
            where(x_.rows(), [&](int i) { return precomputed_ || weights_[i] != 0; }),
            {},
            precomputed_};
  }

 private:
  samples<typename X::Scalar> x_;
  list<double> labels_;
  list<double> weights_;
  bool precomputed_;
  int folds_;
  list<int> fold_of_;
};

}  // namespace rbfsvm::detail
