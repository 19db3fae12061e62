#pragma once

#include "../kernels/kernel_table.hpp"
#include "coefficient_blocks.hpp"
#include "decision_function.hpp"

namespace rbfsvm::detail {

inline double largest_magnitude(const list<double>& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

/// The sum over support vectors i of coefficients(i, output) * k(support vector i, x).
template <class Scalar>
class kernel_expansion final : public decision_function<Scalar> {
 public:
  /// The coefficients are sparse, and with one output every row stores one. Float is used only where it moves
  /// no score by more than `allowance`.
  kernel_expansion(kernel_pointer<Scalar> kernel, samples<Scalar> support, samples<double> coefficients,
                   double allowance)
      : kernel_(std::move(kernel)),
        support_(std::move(support)),
        coefficients_(std::move(coefficients)),
        order_(order_by_class(coefficients_)),
        allowance_(allowance) {
    const auto geometry = kernel_->geometry();
    if (sizeof(Scalar) == 4 && geometry && geometry->radial && support_.rows() > 0 && allowance > 0) {
      coarse_ = prepare<float>(HUGE_VAL);
      if (float_is_enough()) return;
      coarse_ = {};
    }
    fine_ = prepare<double>(promised_accuracy<double>);
  }

  [[nodiscard]] const kernel_pointer<Scalar>& kernel() const { return kernel_; }
  [[nodiscard]] const samples<Scalar>& support() const { return support_; }
  [[nodiscard]] const samples<double>& coefficients() const { return coefficients_; }
  [[nodiscard]] double allowance() const { return allowance_; }

  [[nodiscard]] Index bytes() const override {
    const Index per_coefficient = sizeof(double) + (coefficients_.cols() > 1 ? sizeof(int) : 0);
    return support_.bytes() + coefficients_.stored() * per_coefficient;
  }

  void score(const samples<Scalar>& x, int threads, score_sink use) const override {
    const Index outputs = coefficients_.cols();
    const double work =
        static_cast<double>(x.rows()) * static_cast<double>(support_.stored() + 20 * support_.rows());
    const bool wide = (coarse_.reference ? coarse_.packed.strip() : fine_.packed.strip()) > panel_width;
    const Index block = wide                             ? 8 * panel_width
                        : outputs > 1 || x.rows() < 4096 ? panel_width
                                                         : 4 * panel_width;
    parallel_blocks(x.rows(), block, threads_for(work, threads), [&](Index first, Index count) {
      const Index stride = round_up(count, panel_width);
      const buffer<double> sums(outputs * stride);
      std::fill_n(sums.data(), outputs * stride, 0.0);
      add_scores(x.middle_rows(first, count), {sums.data(), stride});
      use(first, count, {sums.data(), stride});
    });
  }

  void score(const row_view<Scalar>& sample, scratch& memory, double* out) const override {
    if (coarse_.reference) return score_one(coarse_, sample, memory, out);
    if (fine_.reference) return score_one(fine_, sample, memory, out);
    std::array<int, 2> starts{};
    score(as_samples(sample, support_.cols(), starts), 1, [&](Index, Index, strided<double> scores) {
      for (Index k = 0; k < coefficients_.cols(); ++k) out[k] += *scores[k];
    });
  }

 private:
  /// The support vectors as rows, for batches, and as columns, for single samples.
  template <class T>
  struct prepared {
    reference_pointer<T, Scalar> reference;
    panels<T> packed;
    coefficient_blocks<T> blocks;  ///< unless there is one output
  };

  template <class T>
  [[nodiscard]] prepared<T> prepare(double accuracy) const {
    prepared<T> model;
    if (kernel_->geometry()) {
      model.reference = std::make_shared<reference_points<T, Scalar>>(kernel_, support_, accuracy, 1);
      model.packed = {model.reference->layout(), model.reference->points(), order_, 1};
    }
    if (coefficients_.cols() != 1)
      model.blocks = {coefficients_, order_, std::min(tile_height, tile_size / model.packed.strip())};
    return model;
  }

  template <class T>
  void add_scores(const prepared<T>& model, const kernel_matrix<T>& matrix, Index count,
                  strided<double> sums) const {
    if (order_.empty()) return;
    const auto columns = matrix.columns(indices(count), 1);
    if (coefficients_.cols() != 1) return model.blocks.accumulate(*columns, order_, sums);
    accumulate(*columns, order_, {coefficients_.row(0).values, order_.size()}, sums.data, 1);
  }

  template <class T>
  void add_scores(const prepared<T>& model, const samples<Scalar>& x, strided<double> sums) const {
    add_scores(model, dot_matrix<T, Scalar>(model.reference, &x, 1), x.rows(), sums);
  }

  void add_scores(const samples<Scalar>& x, strided<double> sums) const {
    if (coarse_.reference) return add_scores(coarse_, x, sums);
    if (fine_.reference) return add_scores(fine_, x, sums);
    add_scores(fine_, functor_matrix<Scalar>(kernel_, support_, x), x.rows(), sums);
  }

  /// If the bound on float's error is not small enough, float is tried on some support vectors, which is
  /// where kernel values and their errors are largest.
  [[nodiscard]] bool float_is_enough() const {
    const double rounding = coarse_.reference->rounding(0);
    list<double> weights(coefficients_.cols());
    for (Index i = 0; i < support_.rows(); ++i) {
      const auto own = coefficients_.row(i);
      for (Index k = 0; k < own.size; ++k) weights[own.columns[k]] += std::abs(own.values[k]);
    }
    if (rounding * largest_magnitude(weights) <= allowance_) return true;
    if (!(rounding < 1e-3)) return false;
    const samples<Scalar> x = support_.select(spread_over(support_.rows(), panel_width));
    list<double> difference(coefficients_.cols() * panel_width);
    add_scores(coarse_, x, {difference.data(), panel_width});
    for (double& score : difference) score = -score;
    add_scores(prepare<double>(HUGE_VAL), x, {difference.data(), panel_width});
    for (Index k = 0; k < difference.size(); ++k)
      difference[k] = k % panel_width < x.rows() ? difference[k] : 0;
    return 4 * largest_magnitude(difference) <= allowance_;
  }

  template <class T>
  void score_one(const prepared<T>& model, const row_view<Scalar>& sample, scratch& memory,
                 double* out) const {
    const auto& reference = *model.reference;
    tile_rows<T> row;
    row.add(reference.layout().template make<T>(sample, memory));
    if (!reference.radial() && !(2 * static_cast<double>(row.half_norm[0]) < norm_limit<T>))
      fail_on_overflow();
    constexpr Index width = 24 * panel_width;  // whole blocks and strips
    alignas(64) T values[width];
    for (Index first = 0; first < support_.rows(); first += width) {
      const Index count = std::min(width, support_.rows() - first);
      model.packed.multiply(row, first, count, {values, width});
      reference.finish({{values, width}, {row.half_norm, 1}, {model.packed.half_norms() + first, count}},
                       [&](Index, Index j) {
                         std::array<int, 2> bounds{};
                         return reference.exact(
                             order_[first + j],
                             kernel_->adapt(as_samples(sample, support_.cols(), bounds), support_.cols()), 0);
                       });
      if (coefficients_.cols() == 1) {
        *out += inner_product(values, coefficients_.row(first).values, count);
      } else {
        model.blocks.accumulate(values, first, count, out);
      }
    }
  }

  kernel_pointer<Scalar> kernel_;
  samples<Scalar> support_;
  samples<double> coefficients_;
  list<int> order_;
  double allowance_;
  prepared<float> coarse_;
  prepared<double> fine_;
};

}  // namespace rbfsvm::detail
