#pragma once

#include "../kernels/kernel_table.hpp"
#include "decision_function.hpp"

namespace rbfsvm::detail {

/// sums[output][j] += the sum over i of coefficients(i, output) * k(row i, column j). Each kernel value is
/// computed once, however many outputs use it. Rows of `sums` are whole panels.
template <class T>
void accumulate_outputs(const column_set<T>& columns, slice<int> rows, const samples<double>& coefficients,
                        strided<double> sums) {
  if (rows.empty()) return;
  if (coefficients.cols() == 1)
    return accumulate(columns, rows, {coefficients.row(0).values, rows.size()}, sums.data, 1);
  for_each_strip(columns, rows.size(), 1, [&](Index first, Index count) {
    for_each_tile(columns, rows, first, count, [&](Index top, Index height, strided<T> tile) {
      vectorised([&]<int Bytes>() RBFSVM_INLINE {
        for (Index j = 0; j < count; j += panel_width) {
          for (Index r = 0; r < height; ++r) {
            alignas(64) double line[panel_width] = {};
            add_scaled<Bytes>(line, 1.0, tile[r] + j, panel_width);
            const auto own = coefficients.row(top + r);
            const strided<double> target = sums.from(0, first + j);
            for (Index k = 0; k < own.size; ++k)
              add_scaled<Bytes>(target[own.columns[k]], own.values[k], line, panel_width);
          }
        }
      });
    });
  });
}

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
        all_(indices(support_.rows())),
        allowance_(allowance) {
    const auto geometry = kernel_->geometry();
    if (!geometry) return;
    if (sizeof(Scalar) == 4 && geometry->radial && support_.rows() > 0 && allowance > 0) {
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
  };

  template <class T>
  [[nodiscard]] prepared<T> prepare(double accuracy) const {
    const auto reference = std::make_shared<reference_points<T, Scalar>>(kernel_, support_, accuracy, 1);
    return {reference, {reference->layout(), reference->points(), all_, 1}};
  }

  template <class T>
  void add_scores(const reference_pointer<T, Scalar>& reference, const samples<Scalar>& x,
                  strided<double> sums) const {
    const dot_matrix<T, Scalar> matrix(reference, &x, 1);
    accumulate_outputs(*matrix.columns(indices(x.rows()), 1), all_, coefficients_, sums);
  }

  void add_scores(const samples<Scalar>& x, strided<double> sums) const {
    if (coarse_.reference) return add_scores(coarse_.reference, x, sums);
    if (fine_.reference) return add_scores(fine_.reference, x, sums);
    const functor_matrix<Scalar> matrix(kernel_, support_, x);
    accumulate_outputs(*matrix.columns(indices(x.rows()), 1), all_, coefficients_, sums);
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
    add_scores(coarse_.reference, x, {difference.data(), panel_width});
    for (double& score : difference) score = -score;
    add_scores<double>(std::make_shared<reference_points<double, Scalar>>(kernel_, support_, HUGE_VAL, 1), x,
                       {difference.data(), panel_width});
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
    constexpr Index width = 16 * panel_width;
    alignas(64) T values[width];
    for (Index first = 0; first < support_.rows(); first += width) {
      const Index count = std::min(width, support_.rows() - first);
      model.packed.multiply(row, first, count, {values, width});
      reference.finish({{values, width}, {row.half_norm, 1}, {model.packed.half_norms() + first, count}},
                       [&](Index, Index j) {
                         std::array<int, 2> bounds{};
                         return reference.exact(
                             static_cast<int>(first + j),
                             kernel_->adapt(as_samples(sample, support_.cols(), bounds), support_.cols()), 0);
                       });
      if (coefficients_.cols() == 1) {
        *out += inner_product(values, coefficients_.row(first).values, count);
        continue;
      }
      for (Index j = 0; j < count; ++j) {
        const auto value = static_cast<double>(values[j]);
        const auto own = coefficients_.row(first + j);
        for (Index k = 0; k < own.size; ++k) out[own.columns[k]] += own.values[k] * value;
      }
    }
  }

  kernel_pointer<Scalar> kernel_;
  samples<Scalar> support_;
  samples<double> coefficients_;
  list<int> all_;
  double allowance_;
  prepared<float> coarse_;
  prepared<double> fine_;
};

}  // namespace rbfsvm::detail
