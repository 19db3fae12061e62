#pragma once

// Float, double or the functor? One rule decides everywhere: take the cheapest whose error is within what the
// work allows. The kinds of work differ only in that allowance.

#include "dot_matrix.hpp"
#include "functor_matrix.hpp"
#include "gram_block.hpp"

namespace rbfsvm::detail {

/// For a kernel value or a feature that is returned as T, relative to the largest.
template <class T>
inline constexpr double value_allowance = sizeof(T) == 4 ? 1e-5 : 1e-12;
/// For a kernel value in a descent, which is corrected afterwards. With less than a digit it would need too
/// many corrections.
inline constexpr double descent_allowance = 0.1;
/// For a score, relative to the margin or to the spread of the targets.
inline constexpr double score_allowance = 0.01;

inline bool precise_enough(double bound, double allowance) { return bound <= allowance; }

/// A bound on a sum is far too generous, because errors cancel. Then `trial()` measures the error on a few
/// rows where it is largest.
inline bool precise_enough(double bound, double allowance, function_ref<double()> trial) {
  constexpr double unseen_rows = 4;  // may be worse by this factor
  return precise_enough(bound, allowance) || precise_enough(unseen_rows * trial(), allowance);
}

/// The samples ready for the tile loop in T, or null if that is not precise enough. With `repair`, a radial
/// kernel has its functor compute the near pairs that are not.
template <class T, class Scalar>
reference_pointer<T, Scalar> reference_within(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x,
                                              double allowance, bool repair) {
  if (!kernel->geometry()) return nullptr;
  auto points = shared_as<reference_points<T, Scalar>>(kernel, x, repair ? allowance : HUGE_VAL);
  // On a.b alone, the functor would round as much as tiles in double. A user's form may cancel in any way.
  if (std::same_as<T, double> && kernel->kind() != kernel_kind::custom) return points;
  if (repair && points->radial()) {
    // Past this squared length, or this error, so many pairs need repair that double is faster.
    constexpr double longest_repaired = 200;
    constexpr double worst_repaired = 1e-3;
    const bool few = points->largest_norm() < longest_repaired && points->worst_error() < worst_repaired;
    return std::same_as<T, double> || few ? points : nullptr;
  }
  return precise_enough(points->relative_rounding(), allowance) ? points : nullptr;
}

/// The matrix in double between x and `other`, or x again if that is null: from `points` if there are any.
template <class Scalar>
std::unique_ptr<kernel_matrix<double>> matrix_in_double(const reference_pointer<double, Scalar>& points,
                                                        const kernel_pointer<Scalar>& kernel,
                                                        const samples<Scalar>& x,
                                                        const std::type_identity_t<samples<Scalar>>* other) {
  if (points) return unique_as<kernel_matrix<double>, dot_matrix<double, Scalar>>(points, other);
  return unique_as<kernel_matrix<double>, functor_matrix<Scalar>>(kernel, x, other);
}

template <class Scalar>
std::unique_ptr<kernel_matrix<double>> matrix_in_double(const kernel_pointer<Scalar>& kernel,
                                                        const samples<Scalar>& x,
                                                        const std::type_identity_t<samples<Scalar>>* other) {
  return matrix_in_double(reference_within<double>(kernel, x, value_allowance<double>, true), kernel, x,
                          other);
}

/// One square matrix in double, and in float too if that serves a descent.
struct training_matrix {
  std::unique_ptr<kernel_matrix<double>> in_double;
  std::unique_ptr<kernel_matrix<float>> in_float = nullptr;
  /// For each row, the first that has the same entries. It is empty where sharing them would not pay.
  list<int> first_copies = {};

  /// For problems of up to this many variables.
  template <class Scalar>
  static training_matrix of(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x, Index variables) {
    training_matrix matrix{matrix_in_double(kernel, x, nullptr)};
    if (!matrix.repays_float(variables)) return matrix;
    if (variables >= least_with_copies) matrix.find_copies(x);
    if (const auto points = reference_within<float>(kernel, x, descent_allowance, false))
      matrix.in_float = unique_as<kernel_matrix<float>, dot_matrix<float, Scalar>>(points, nullptr);
    return matrix;
  }

  /// Null for a small problem, which would spend more on a second precision than it saves.
  [[nodiscard]] const kernel_matrix<float>* in_float_for(Index variables) const {
    return repays_float(variables) ? in_float.get() : nullptr;
  }

 private:
  static constexpr Index least_with_copies = 4000;

  template <class Scalar>
  void find_copies(const samples<Scalar>& x) {
    first_copies = detail::first_copies(x);
    if (10 * where(x.rows(), [&](int i) { return first_copies[i] != i; }).size() < x.rows())
      first_copies = {};
  }

  [[nodiscard]] bool repays_float(Index variables) const {
    return variables > 100 && !is_one_block(variables, in_double->cost());
  }
};

}  // namespace rbfsvm::detail
