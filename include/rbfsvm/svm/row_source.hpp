#pragma once

// Training on rows that are too many for memory.

#include "../base/random.hpp"
#include "nu_classification.hpp"
#include "one_class.hpp"
#include "regression.hpp"

namespace rbfsvm {

/// Rows that are too many for memory, read a block at a time as often as training needs. Only their labels
/// are kept. `Matrix` is `dense_matrix<T>` or `sparse_matrix<T>`, the storage of the blocks.
template <class Matrix>
class row_source final : detail::sample_stream<typename Matrix::Scalar> {
  using T = typename Matrix::Scalar;
  using visitor = detail::function_ref<void(const samples<T>&, const detail::list<double>&)>;

 public:
  /// Takes the blocks of one pass.
  class sink {
   public:
    explicit sink(visitor use) : use_(use) {}

    template <sample_matrix X, target_range Y>
    void operator()(const X& x, const Y& y) const {
      const samples<T> block = detail::to_samples_of<T>(x);
      use_(detail::in_storage(block, detail::sparse_eigen<Matrix>, block.cols()),
           detail::to_labels(y, block.rows()));
    }

   private:
    visitor use_;
  };

  /// `pass(add)` calls `add(x, y)` on each block, with the same rows in the same order every time.
  /// The constructor makes one pass, to check the rows and to count them.
  explicit row_source(std::function<void(const sink&)> pass) : pass_(std::move(pass)) {
    detail::list<double> labels;
    each_block([&](const samples<T>& x, const detail::list<double>& y) {
      detail::check_rows(x, "the source", labels.size());
      if (labels.empty()) first_ = x.select(detail::spread_over(x.rows(), this->few));
      detail::check_width(x.is_sparse(), x.cols(), first_.cols(), "a block");
      cols_ = std::max(cols_, x.cols());
      labels.append(y);
      detail::require_range("the number of rows", labels.size(), 0, max_index);
    });
    labels_ = std::make_shared<detail::list<double>>(labels);  // a copy has no spare room
  }

  [[nodiscard]] Index rows() const override { return labels_->size(); }
  [[nodiscard]] Index cols() const override { return cols_; }
  [[nodiscard]] Eigen::VectorXd labels() const { return Eigen::VectorXd::Map(labels_->data(), rows()); }

  /// Up to `count` random rows, for building a feature map. One pass.
  [[nodiscard]] Matrix sample(Index count, std::uint64_t seed = 0) const {
    auto chosen = random_source(seed).choose(
        std::min(detail::require_range("count", count, 0, max_index), rows()), rows());
    std::sort(chosen.begin(), chosen.end());
    detail::list<samples<T>> parts;
    read(chosen, 4096, [&](const samples<T>& x) { parts.push_back(x); });
    return detail::stack<Matrix>(parts, cols_);
  }

  /// For fitting a scaler or gamma. One pass.
  [[nodiscard]] column_summary columns() const {
    column_summary summary;
    each_block([&](const samples<T>& x, const detail::list<double>&) { summary.add(column_summary::of(x)); });
    return summary;
  }

  /// The same rows, scaled as they are read.
  [[nodiscard]] row_source scaled(const scaler& scaling) const {
    detail::check_width(detail::sparse_eigen<Matrix>, cols_, scaling.dimension(), "the source");
    row_source result = *this;
    result.cols_ = scaling.dimension();
    result.first_ = detail::access::scale_rows(scaling, first_);
    result.scalers_.push_back(scaling);
    return result;
  }

 private:
  friend struct detail::access;

  [[nodiscard]] std::pair<const detail::sample_stream<T>&, const detail::list<double>&> row_stream() const {
    return {*this, *labels_};
  }

  [[nodiscard]] samples<T> few_rows() const override { return first_; }

  void read(detail::slice<int> chosen, Index block,
            detail::function_ref<void(const samples<T>&)> use) const override {
    Index start = 0;
    Index next = 0;
    detail::list<samples<T>> parts;
    Index waiting = 0;
    pass_(sink([&](const samples<T>& x, const detail::list<double>& y) {
      detail::checkpoint();
      if (start + x.rows() > rows() || !std::equal(y.begin(), y.end(), labels_->begin() + start))
        fail_on_change();
      while (next < chosen.size() && chosen[next] < start + x.rows()) {
        detail::list<int> within;
        for (; next < chosen.size() && chosen[next] < start + x.rows() && waiting < block;
             ++next, ++waiting) {
          within.push_back(chosen[next] - static_cast<int>(start));
        }
        parts.push_back(x.select(within));
        if (!x.is_sparse() && x.cols() != parts[0].cols()) fail_on_change();
        if (waiting < block && next < chosen.size()) continue;
        const samples<T> joined(detail::stack<Matrix>(std::exchange(parts, {}), 0));
        detail::check_rows(joined, "a block that was read again");
        use(with_scalers(joined));
        waiting = 0;
      }
      start += x.rows();
    }));
    if (start != rows()) fail_on_change();
  }

  [[noreturn]] static void fail_on_change() {
    detail::fail({"the source gave other rows when it was read again; it must not change during training"});
  }

  [[nodiscard]] samples<T> with_scalers(samples<T> x) const {
    for (const scaler& scaling : scalers_) x = detail::access::scale_rows(scaling, x);
    return x;
  }

  void each_block(visitor use) const {
    pass_(sink([&](const samples<T>& x, const detail::list<double>& y) {
      if (x.rows() > 0) use(with_scalers(x), y);
    }));
  }

  std::function<void(const sink&)> pass_;
  std::shared_ptr<const detail::list<double>> labels_;
  std::vector<scaler> scalers_;
  samples<T> first_;
  Index cols_ = 0;
};

namespace detail {

template <class Map, class Matrix, class Options>
auto train_on_source(const Map& map, const row_source<Matrix>& source, const Options& options) {
  const auto [stream, labels] = access::row_stream(source);
  return train<double, Matrix>(map, stream, labels, options);
}

}  // namespace detail

// Training on a source takes a feature map, and gives labels in double.

template <class Matrix, feature_map<Matrix> Map>
auto train_svc(const Map& map, const row_source<Matrix>& source, const svc_options& options = {}) {
  return detail::train_on_source(map, source, options);
}

template <class Matrix, feature_map<Matrix> Map>
auto train_nu_svc(const Map& map, const row_source<Matrix>& source, const nu_svc_options& options = {}) {
  return detail::train_on_source(map, source, options);
}

template <class Matrix, feature_map<Matrix> Map>
auto train_svr(const Map& map, const row_source<Matrix>& source, const svr_options& options = {}) {
  return detail::train_on_source(map, source, options);
}

template <class Matrix, feature_map<Matrix> Map>
auto train_nu_svr(const Map& map, const row_source<Matrix>& source, const nu_svr_options& options = {}) {
  return detail::train_on_source(map, source, options);
}

template <class Matrix, feature_map<Matrix> Map>
auto train_ridge(const Map& map, const row_source<Matrix>& source, const ridge_options& options = {}) {
  return detail::train_on_source(map, source, options);
}

template <class Matrix, feature_map<Matrix> Map>
auto train_one_class(const Map& map, const row_source<Matrix>& source,
                     const one_class_options& options = {}) {
  return detail::train_on_source(map, source, options);
}

}  // namespace rbfsvm
