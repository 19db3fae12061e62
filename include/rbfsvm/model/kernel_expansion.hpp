#pragma once

// A decision function on support vectors.

#include "decision_function.hpp"
#include "local_scorer.hpp"

namespace rbfsvm::detail {

/// Whether a file can store these as floats, and lose nothing.
inline bool holds_floats(const samples<double>& x) {
  return !x.is_sparse() && std::all_of(x.row(0).values, x.row(0).values + x.stored(), [](double value) {
    return std::abs(value) < 1e38 && static_cast<double>(static_cast<float>(value)) == value;
  });
}

template <class Scalar>
class kernel_expansion final : public decision_function<Scalar> {
 public:
  /// Float is used only where it moves no score by more than `allowance`. With `landmarks`, the support
  /// vectors are those of a Nystroem map.
  kernel_expansion(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& support,
                   const samples<double>& coefficients, double allowance, bool landmarks)
      : terms_{kernel, support, coefficients},
        allowance_(allowance),
        landmarks_(landmarks && support.rows() > 0),
        scorer_(fastest_scorer()) {}

  [[nodiscard]] const kernel_pointer<Scalar>& kernel() const { return terms_.kernel; }
  [[nodiscard]] const samples<Scalar>& support() const { return terms_.support; }
  [[nodiscard]] const samples<double>& coefficients() const { return terms_.coefficients; }
  [[nodiscard]] double allowance() const { return allowance_; }
  [[nodiscard]] const kernel_expansion* expansion() const override { return this; }

  [[nodiscard]] kernel_description description() const override {
    kernel_description result = kernel()->parameters().description;
    if (landmarks_) result.map = map_kind::nystroem;
    if (landmarks_) result.features = support().rows();
    return result;
  }

  [[nodiscard]] tally bytes() const override {
    const tally per_coefficient =
        holds_floats(coefficients())
            ? sizeof(float)
            : sizeof(double) + (outputs() > 1 && coefficients().is_sparse() ? sizeof(int) : 0);
    return support().bytes() + coefficients().stored() * per_coefficient;
  }

  void score(const samples<Scalar>& x, score_sink use) const override {
    const double work = times(x.rows(), support().stored()) + 20 * times(x.rows(), support().rows());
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

  template <class T>
  [[nodiscard]] scorer_pointer scorer_on(const reference_pointer<T, Scalar>& points) const {
    if (outputs() == 1 && points->reach() > 0)
      return unique_as<expansion_scorer<Scalar>, local_scorer<T, Scalar>>(terms_, points);
    return unique_as<expansion_scorer<Scalar>, tile_scorer<T, Scalar>>(terms_, points);
  }

  [[nodiscard]] scorer_pointer scorer_in_double() const {
    if (auto points = reference_within<double>(kernel(), support(), value_allowance<double>, true))
      return scorer_on<double>(points);
    return unique_as<expansion_scorer<Scalar>, functor_scorer<Scalar>>(terms_);
  }

  /// Only a radial kernel's rounding is known before the samples are.
  [[nodiscard]] scorer_pointer fastest_scorer() const {
    if constexpr (std::same_as<Scalar, float>) {
      constexpr double worth_a_trial = 1e-3;  // the rounding of an entry
      const bool radial = kernel()->geometry().value_or(dot_geometry()).radial;
      if (const auto points = radial && allowance_ > 0
                                  ? reference_within<float>(kernel(), support(), worth_a_trial, false)
                                  : nullptr) {
        auto in_float = scorer_on<float>(points);
        if (precise_enough(points->rounding(0) * largest_sum(), allowance_,
                           [&] { return error_of(*in_float); }))
          return in_float;
      }
    }
    return scorer_in_double();
  }

  /// Of the sizes of one output's coefficients.
  [[nodiscard]] double largest_sum() const {
    list<double> sums(outputs());
    for (Index i = 0; i < support().rows(); ++i) {
      const auto own = coefficients().row(i);
      for (Index k = 0; k < own.size; ++k) sums[own.column(k)] += std::abs(own.values[k]);
    }
    return largest_magnitude(sums);
  }

  /// On some support vectors, which is where kernel values and their errors are largest.
  [[nodiscard]] double error_of(const expansion_scorer<Scalar>& scorer) const {
    const samples<Scalar> x = support().select(spread_over(support().rows(), panel_width));
    list<double> difference(outputs() * panel_width);
    scorer.add(x, {difference.data(), panel_width});
    scale_by(difference.data(), -1, difference.size());
    tile_scorer<double, Scalar>(terms_,
                                shared_as<reference_points<double, Scalar>>(kernel(), support(), HUGE_VAL))
        .add(x, {difference.data(), panel_width});
    for (Index k = 0; k < difference.size(); ++k)
      difference[k] = k % panel_width < x.rows() ? difference[k] : 0;
    return largest_magnitude(difference);
  }

  expansion_terms<Scalar> terms_;
  double allowance_;
  bool landmarks_;
  scorer_pointer scorer_;
};

template <class Scalar>
function_pointer<Scalar> make_expansion(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& support,
                                        const samples<double>& coefficients, double allowance,
                                        bool landmarks = false) {
  return shared_as<decision_function<Scalar>, kernel_expansion<Scalar>>(kernel, support, coefficients,
                                                                        allowance, landmarks);
}

}  // namespace rbfsvm::detail
