#pragma once

// The two forms of a model's scores: this interface, and weights on features. kernel_expansion.hpp has the
// other.

#include "../matrix/erased_map.hpp"
#include "../tiles/linear_algebra.hpp"

namespace rbfsvm::detail {

/// Receives the scores of `count` rows from `first` on: scores[output][row - first]. Several threads may call
/// it at once, for different rows.
using score_sink = function_ref<void(Index first, Index count, strided<double> scores)>;

template <class Scalar>
class kernel_expansion;
template <class Scalar>
class weighted_features;

/// A model's scores before the bias, one for each output. An output is a pair of classes, or the only one.
template <class Scalar>
class decision_function {
 public:
  virtual ~decision_function() = default;

  virtual void score(const samples<Scalar>& x, score_sink use) const = 0;
  /// Adds the scores of one sample to `out`.
  virtual void score(const row_view<Scalar>& sample, scratch& memory, double* out) const = 0;
  /// The size of the numbers that define it.
  [[nodiscard]] virtual tally bytes() const = 0;
  [[nodiscard]] virtual kernel_description description() const = 0;

  /// One of these two is the function itself, and the other is null.
  [[nodiscard]] virtual const kernel_expansion<Scalar>* expansion() const { return nullptr; }
  [[nodiscard]] virtual const weighted_features<Scalar>* weighted() const { return nullptr; }
};

template <class Scalar>
using function_pointer = std::shared_ptr<const decision_function<Scalar>>;

/// The rows on which a user's functor is tried when a model is saved and loaded.
inline constexpr Index probe_count = 8;

/// features(x) * weights
template <class Scalar>
class weighted_features final : public decision_function<Scalar> {
 public:
  /// `weights` has a row for each feature and a column for each output. A user's map keeps some of `rows`, on
  /// which a saved model can tell it from another.
  weighted_features(map_pointer<Scalar> map, dense_matrix<double> weights, const samples<Scalar>& rows)
      : map_(std::move(map)), weights_(std::move(weights)) {
    if (map_->kernel()->kind() == kernel_kind::custom)
      probes_ = rows.select(spread_over(rows.rows(), probe_count));
    if (weights_.cols() == 1 || weights_.rows() > 65536) return;
    lines_ = padded_matrix<double>(weights_.rows(), weights_.cols());
    for (Index i = 0; i < weights_.rows(); ++i) std::copy_n(&weights_(i, 0), weights_.cols(), lines_[i]);
  }

  [[nodiscard]] const map_pointer<Scalar>& map() const { return map_; }
  [[nodiscard]] const dense_matrix<double>& weights() const { return weights_; }
  [[nodiscard]] const samples<Scalar>& probes() const { return probes_; }
  [[nodiscard]] const weighted_features* weighted() const override { return this; }

  [[nodiscard]] kernel_description description() const override {
    kernel_description result = map_->kernel()->parameters().description;
    if (result.kind == kernel_kind::custom) result.map = map_kind::custom;
    if (result.map != map_kind::none) result.features = weights_.rows();
    return result;
  }

  [[nodiscard]] tally bytes() const override { return bytes_of<double>(weights_.size()) + map_->bytes(); }

  void score(const samples<Scalar>& x, score_sink use) const override {
    const Index outputs = weights_.cols();
    parallel_blocks(x.rows(), weights_.rows() > 65536 ? 8 : 96, heavy_work, [&](Index first, Index count) {
      list<double> scores(count * outputs);
      add_scores(x.middle_rows(first, count), {scores.data(), outputs});
      const buffer<double> by_output(count * outputs);
      transpose<double>({scores.data(), outputs}, count, outputs, {by_output.data(), count});
      use(first, count, {by_output.data(), count});
    });
  }

  void score(const row_view<Scalar>& sample, scratch& memory, double* out) const override {
    if (map_->score(sample, weights_, memory, out)) return;
    std::array<int, 2> starts{};
    add_scores(as_samples(sample, map_->dimension(), starts), {out, 0});
  }

 private:
  void add_scores(const samples<Scalar>& x, strided<double> out) const {
    const Index outputs = weights_.cols();
    if (outputs == 1 && map_->kernel()->geometry() && score_each(x, out)) return;
    const samples<Scalar> z = map_->transform(x);
    if (lines_.rows() > 0 && !z.is_sparse()) {
      const list<double> values(z.row(0).values, z.row(0).values + z.stored());
      return add_product<double>(out, {values.data(), z.cols()}, lines_.view(),
                                 {.rows = z.rows(), .cols = outputs, .depth = z.cols()});
    }
    for (Index i = 0; i < z.rows(); ++i) add_weighted(z.row(i), weights_, out[i]);
  }

  /// The features of a closed form cost a multiplication each, so storing them would be most of the work.
  [[nodiscard]] bool score_each(const samples<Scalar>& x, strided<double> out) const {
    alignas(64) std::byte stack[1 << 14];
    for (Index i = 0; i < x.rows(); ++i) {
      scratch memory(stack, sizeof(stack));
      if (!map_->score(x.row(i), weights_, memory, out[i])) return false;
    }
    return true;
  }

  map_pointer<Scalar> map_;
  dense_matrix<double> weights_;
  padded_matrix<double> lines_;

  samples<Scalar> probes_;
};

}  // namespace rbfsvm::detail
