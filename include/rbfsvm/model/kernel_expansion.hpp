#pragma once

#include "decision_function.hpp"
#include "expansion_scorer.hpp"

namespace rbfsvm::detail {

inline double largest_magnitude(const list<double>& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

/// A decision function on support vectors.
template <class Scalar>
class kernel_expansion final : public decision_function<Scalar> {
 public:
  /// Float is used only where it moves no score by more than `allowance`.
  kernel_expansion(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& support,
                   const samples<double>& coefficients, double allowance)
      : terms_{kernel, support, coefficients}, allowance_(allowance), scorer_(fastest_scorer()) {}

  [[nodiscard]] const kernel_pointer<Scalar>& kernel() const { return terms_.kernel; }
  [[nodiscard]] const samples<Scalar>& support() const { return terms_.support; }
  [[nodiscard]] const samples<double>& coefficients() const { return terms_.coefficients; }
  [[nodiscard]] double allowance() const { return allowance_; }

  [[nodiscard]] Index bytes() const override {
    const Index per_coefficient = sizeof(double) + (outputs() > 1 ? sizeof(int) : 0);
    return support().bytes() + coefficients().stored() * per_coefficient;
  }

  void score(const samples<Scalar>& x, score_sink use) const override {
    const double work =
        static_cast<double>(x.rows()) * static_cast<double>(support().stored() + 20 * support().rows());
    const Index block = std::max(scorer_->strip(), (outputs() > 1 || x.rows() < 4096 ? 1 : 4) * panel_width);
    parallel_blocks(x.rows(), block, work, [&](Index first, Index count) {
      const Index stride = round_up(count, panel_width);
      const buffer<double> sums(outputs() * stride);
      std::fill_n(sums.data(), outputs() * stride, 0.0);
      scorer_->add(x.middle_rows(first, count), {sums.data(), stride});
      use(first, count, {sums.data(), stride});
    });
  }

  void score(const row_view<Scalar>& sample, scratch& memory, double* out) const override {
    scorer_->add(sample, memory, out);
  }

 private:
  using scorer_pointer = std::unique_ptr<expansion_scorer<Scalar>>;

  [[nodiscard]] Index outputs() const { return coefficients().cols(); }

  [[nodiscard]] scorer_pointer fastest_scorer() const {
    const auto geometry = kernel()->geometry();
    if (!geometry) return scorer_pointer(new functor_scorer<Scalar>(terms_));
    if constexpr (std::same_as<Scalar, float>) {
      if (geometry->radial && support().rows() > 0 && allowance_ > 0) {
        auto coarse = std::make_unique<tile_scorer<float, Scalar>>(terms_, HUGE_VAL);
        if (is_enough(*coarse)) return coarse;
      }
    }
    return scorer_pointer(new tile_scorer<double, Scalar>(terms_, promised_accuracy<double>));
  }

  /// If the bound on float's error is not small enough, float is tried on some support vectors, which is
  /// where kernel values and their errors are largest.
  [[nodiscard]] bool is_enough(const tile_scorer<float, Scalar>& coarse) const {
    list<double> weights(outputs());
    for (Index i = 0; i < support().rows(); ++i) {
      const auto own = coefficients().row(i);
      for (Index k = 0; k < own.size; ++k) weights[own.columns[k]] += std::abs(own.values[k]);
    }
    if (coarse.rounding() * largest_magnitude(weights) <= allowance_) return true;
    if (!(coarse.rounding() < 1e-3)) return false;
    const samples<Scalar> x = support().select(spread_over(support().rows(), panel_width));
    list<double> difference(outputs() * panel_width);
    coarse.add(x, {difference.data(), panel_width});
    for (double& score : difference) score = -score;
    tile_scorer<double, Scalar>(terms_, HUGE_VAL).add(x, {difference.data(), panel_width});
    for (Index k = 0; k < difference.size(); ++k)
      difference[k] = k % panel_width < x.rows() ? difference[k] : 0;
    return 4 * largest_magnitude(difference) <= allowance_;
  }

  expansion_terms<Scalar> terms_;
  double allowance_;
  scorer_pointer scorer_;
};

}  // namespace rbfsvm::detail
