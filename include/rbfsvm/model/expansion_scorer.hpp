#pragma once

// The ways to compute the scores of a kernel expansion.

#include "../matrix/precision.hpp"
#include "coefficient_blocks.hpp"

namespace rbfsvm::detail {

/// The sum over support vectors i of coefficients(i, output) * k(support vector i, x).
template <class Scalar>
struct expansion_terms {
  kernel_pointer<Scalar> kernel;
  samples<Scalar> support;
  samples<double> coefficients;  ///< with one output, every row stores one
};

template <class Scalar>
class expansion_scorer {
 public:
  virtual ~expansion_scorer() = default;

  /// Blocks of samples should be multiples of this.
  [[nodiscard]] virtual Index strip() const = 0;
  /// Adds the scores of x to sums[output][row]. Rows of `sums` are whole panels.
  virtual void add(const samples<Scalar>& x, strided<double> sums) const = 0;
  virtual void add(const row_view<Scalar>& sample, scratch& memory, double* sums) const = 0;
};

/// By the tile loop, in the precision T.
template <class T, class Scalar>
class tile_scorer final : public expansion_scorer<Scalar> {
 public:
  tile_scorer(const expansion_terms<Scalar>& terms, reference_pointer<T, Scalar> support)
      : reference_(std::move(support)),
        coefficients_(terms.coefficients, strip()),
        packed_(reference_->layout(), reference_->points(), coefficients_.order()) {}

  [[nodiscard]] Index strip() const override { return strip_of(reference_->layout()); }

  void add(const samples<Scalar>& x, strided<double> sums) const override {
    coefficients_.add(*dot_matrix<T, Scalar>(reference_, &x).columns(indices(x.rows())), sums);
  }

  /// Here the sample is the tile's row, and the support vectors are its columns.
  void add(const row_view<Scalar>& sample, scratch& memory, double* sums) const override {
    const auto& reference = *reference_;
    tile_rows<T> row;
    row.add(reference.layout().template make<T>(sample, memory));
    if (!reference.radial() && !(2 * static_cast<double>(row.half_norm[0]) < norm_limit<T>))
      fail_on_overflow();
    constexpr Index width = 24 * panel_width;  // whole strips, and whole blocks of coefficients
    alignas(64) T values[width];
    for (Index first = 0; first < packed_.size(); first += width) {
      const Index count = std::min(width, packed_.size() - first);
      packed_.multiply(row, first, count, {values, width});
      reference.finish(
          {{values, width}, {row.half_norm, 1}, {packed_.half_norms() + first, count}},
          [&](Index, Index j) { return reference.functor_value(coefficients_.order()[first + j], sample); });
      coefficients_.add({values, count}, first, sums);
    }
  }

 private:
  reference_pointer<T, Scalar> reference_;
  coefficient_blocks<T> coefficients_;
  panels<T> packed_;
};

/// By a call of the functor for each pair.
template <class Scalar>
class functor_scorer final : public expansion_scorer<Scalar> {
 public:
  explicit functor_scorer(const expansion_terms<Scalar>& terms)
      : kernel_(terms.kernel),
        support_(kernel_->adapt(terms.support, terms.support.cols())),
        coefficients_(terms.coefficients, panel_width) {}

  [[nodiscard]] Index strip() const override { return panel_width; }

  void add(const samples<Scalar>& x, strided<double> sums) const override {
    coefficients_.add(*functor_matrix<Scalar>(kernel_, support_, &x).columns(indices(x.rows())), sums);
  }

  void add(const row_view<Scalar>& sample, scratch& memory, double* sums) const override {
    std::array<int, 2> starts{};
    const samples<Scalar> x = kernel_->adapt(as_samples(sample, support_.cols(), starts), support_.cols());
    auto* values = memory.get<double>(support_.rows());
    for (Index k = 0; k < support_.rows(); ++k)
      kernel_->evaluate(support_.row(coefficients_.order()[k]), x, tile_lines(1),
                        std::max(support_.cols(), x.cols()), values + k);
    if (support_.rows() > 0) coefficients_.add({values, support_.rows()}, 0, sums);
  }

 private:
  kernel_pointer<Scalar> kernel_;
  samples<Scalar> support_;
  coefficient_blocks<double> coefficients_;
};

}  // namespace rbfsvm::detail
