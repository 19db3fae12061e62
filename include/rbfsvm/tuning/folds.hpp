#pragma once

// Rows dealt into folds, for cross-validation, search and calibration.

#include "../base/random.hpp"
#include "../data/missing.hpp"
#include "../svm/classification.hpp"

namespace rbfsvm::detail {

/// The rows in the order in which they are dealt: class by class, if the labels are classes. Rows of weight 0
/// come last, so they change nothing for the others.
inline list<int> dealing_order(const list<double>& labels, const list<double>& weights, bool stratified,
                               bool lone_classes, std::uint64_t seed) {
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
  return order;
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
    y.resize(kept.size());
    for (Index i = 0; i < kept.size(); ++i) y[i] = static_cast<Label>(labels[kept[i]]);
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

/// Checked data, dealt into folds. The callable gets rows like those of X, and the numbers of labels like Y.
template <class X, class Y>
class folded_data {
 public:
  using part = fold<matrix_like<X>, number_of<label_of<Y>>>;

  template <class Options>
  folded_data(const X& x, const Y& y, const Options& options, bool stratified)
      : x_(checked_samples(x)),
        missing_(options.missing),
        names_(label_names_of(y)),
        labels_(to_labels(y, x_.rows(), names_)),
        weights_(checked_weights(options.sample_weights, x_.rows())),
        precomputed_(options.precomputed),
        stratified_(stratified),
        order_(dealing_order(labels_, weights_, stratified, options.lone_classes, options.seed)),
        folds_(
            static_cast<int>(std::min<Index>(require_range("folds", options.folds, 2, max_index), size()))),
        fold_of_(x_.rows()) {
    if (precomputed_) check_gram(x_);
    for (int k = 0; k < order_.size(); ++k) fold_of_[order_[k]] = k % folds_;
  }

  [[nodiscard]] int folds() const { return folds_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const list<double>& labels() const { return labels_; }
  [[nodiscard]] const list<double>& weights() const { return weights_; }

  /// The rows that count.
  [[nodiscard]] Index size() const {
    return x_.rows() - static_cast<Index>(std::count(weights_.begin(), weights_.end(), 0));
  }

  /// The weight of each row in a score, which is 0 if no fold holds it out.
  [[nodiscard]] list<double> held_weights() const {
    list<double> weights = weights_;
    for (Index i = 0; i < weights.size(); ++i) weights[i] = fold_of_[i] < folds_ ? weights[i] : 0;
    return weights;
  }

  /// The rows that count, in a run for each class.
  [[nodiscard]] list<slice<int>> runs() const {
    list<slice<int>> found;
    for (Index first = 0, k = 1, end = size(); k <= end; ++k) {
      if (k < end && !(stratified_ && labels_[order_[k]] != labels_[order_[first]])) continue;
      found.push_back({&order_[first], k - first});
      first = k;
    }
    return found;
  }

  /// About `rows` of the rows, with some of each class in each fold. A larger sample contains a smaller one.
  /// Only as many folds are held out as it takes to have `enough_held` rows.
  [[nodiscard]] folded_data sample(Index rows, Index enough_held) const {
    folded_data result = *this;
    const int unused = std::numeric_limits<int>::max();
    const Index all = size();
    for (const slice<int> run : runs()) {
      const auto taken = std::max<Index>(
          static_cast<Index>(std::ceil(times(run.size(), rows) / static_cast<double>(all))), folds_);
      for (Index k = taken; k < run.size(); ++k) result.weights_[run[k]] = 0;
    }
    for (Index i = 0; i < x_.rows(); ++i) result.fold_of_[i] = result.weights_[i] != 0 ? fold_of_[i] : unused;
    result.folds_ = static_cast<int>(
        std::min<double>(folds_, std::ceil(times(folds_, enough_held) / static_cast<double>(rows))));
    return result;
  }

  [[nodiscard]] part operator[](Index number) const {
    return split([&](int i) { return fold_of_[i] != number && weights_[i] != 0; },
                 where(x_.rows(), [&](int i) { return fold_of_[i] == number; }));
  }

  /// All rows that count. A model on a Gram matrix must know all its columns, so there they all stay.
  [[nodiscard]] part whole() const {
    return split([&](int i) { return precomputed_ || weights_[i] != 0; }, {});
  }

  /// Calls `fit(k)` for each k below `count`, side by side. Each has its fold, a scaled copy, and points in
  /// both precisions.
  void run(Index count, double memory_mib, function_ref<void(Index)> fit) const {
    const double share = static_cast<double>(size()) / static_cast<double>(x_.rows());
    run_fits(count, memory_mib, share * static_cast<double>(4 * x_.bytes() + tally{100} * x_.rows()), fit);
  }

 private:
  [[nodiscard]] part split(function_ref<bool(int)> is_kept, list<int> held) const {
    const list<int> kept = where(x_.rows(), is_kept);
    return {refilled(x_, missing_, kept), labels_, kept, std::move(held), precomputed_};
  }

  samples<scalar_of<X>> x_;
  std::vector<missing_value> missing_;
  std::vector<std::string> names_;
  list<double> labels_;
  list<double> weights_;
  bool precomputed_;
  bool stratified_;
  list<int> order_;
  int folds_;
  list<int> fold_of_;
};

}  // namespace rbfsvm::detail
