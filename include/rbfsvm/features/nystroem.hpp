#pragma once

// The Nystroem approximation of any positive definite kernel (Williams and Seeger, 2001).

#include "../matrix/kernel_check.hpp"
#include "landmarks.hpp"
#include "whitening.hpp"

namespace rbfsvm {

enum class landmark_choice {
  k_means,           ///< cluster centres
  uniform,           ///< random rows
  pivoted_cholesky,  ///< rows drawn in proportion to what the earlier ones leave unexplained
  given,             ///< the rows of x themselves, whatever `features` says
};

struct nystroem_options {
  Index features = 1024;
  std::uint64_t seed = 0;
  landmark_choice landmarks = landmark_choice::k_means;
  int threads = 0;  ///< for building the map; 0 is OpenMP's default
};

inline constexpr Index max_landmarks = 32768;

namespace detail {

template <class T>
struct nystroem_state {
  kernel_pointer<T> exact;
  samples<T> landmarks;
  whitened_kernel<double, T> in_double;
  std::optional<whitened_kernel<T, T>> in_float = {};  ///< if that is precise enough

  void write(const samples<T>& x, strided<T> out) const {
    in_float ? in_float->write(x, out) : in_double.write(x, out);
  }
};

template <class T>
using nystroem_pointer = std::shared_ptr<const nystroem_state<T>>;

/// Nearly dependent landmarks magnify the rounding of kernel values, and a large C would fit that noise.
template <class T>
bool float_will_do(const nystroem_state<T>& both) {
  // A score is off by the typical error of a feature times the length of the weights, which reaches 1000.
  constexpr double allowance = score_allowance / 1000;
  return precise_enough(HUGE_VAL, allowance, [&] {
    const samples<T> x = both.landmarks.select(spread_over(both.landmarks.rows(), panel_width));
    dense_matrix<T> rough(x.rows(), both.landmarks.rows());
    dense_matrix<T> right(rough.rows(), rough.cols());
    both.write(x, {rough.data(), rough.cols()});
    both.in_double.write(x, {right.data(), right.cols()});
    return static_cast<double>((rough - right).norm() / right.norm()) *
           std::sqrt(static_cast<double>(x.rows()) / static_cast<double>(rough.size()));
  });
}

template <class T>
nystroem_pointer<T> build_nystroem(const kernel_pointer<T>& exact, const samples<T>& x,
                                   const nystroem_options& options) {
  if (x.rows() == 0) fail({"x has no rows to take landmarks from"});
  require_samples(*exact, "Nystroem features");
  if (exact->kind() == kernel_kind::custom) kernel_sample::of(exact, x).require_symmetry();
  const Index wanted = options.landmarks == landmark_choice::given ? x.rows() : options.features;
  const Index count = std::min(require_range("features", wanted, 1, max_index), x.rows());
  require_range("the number of landmarks", count, 1, max_landmarks);
  random_source random(options.seed);
  const bool draws_pivots = options.landmarks == landmark_choice::pivoted_cholesky;
  // The cleverer choices look at a pool of rows, so that their cost does not grow with the data.
  const Index pool_size = count * (draws_pivots ? 4 : options.landmarks == landmark_choice::k_means ? 16 : 1);
  samples<T> pool = x.select(random.choose(std::min(pool_size, x.rows()), x.rows()));
  if (options.landmarks == landmark_choice::k_means && pool.rows() > count) {
    const samples<T> first = pool.middle_rows(0, count);
    // Float tells the nearest centre wherever it gives the kernel's values to a few digits.
    constexpr double few_digits = 1e-3;
    pool = reference_within<float>(exact, first, few_digits, false) && exact->geometry()->radial
               ? k_means<float>(pool, first, exact->geometry()->scale)
               : k_means<double>(pool, first);
  }
  constexpr double lost_in_rounding = sizeof(T) == 4 ? 1e-6 : 1e-12;
  const pivoted_cholesky factor(*matrix_in_double(exact, pool, nullptr), indices(pool.rows()), count,
                                lost_in_rounding, draws_pivots ? &random : nullptr);
  if (!factor.is_definite())
    fail(
        {"the kernel is not positive definite on these rows, so no features have it as their dot product; "
         "train on the kernel itself"});
  const Index rank = factor.pivots().size();
  if (rank == 0) fail({"the kernel is not positive on any landmark, so it has no Nystroem features"});
  padded_matrix<double> upper(rank, rank);
  for (Index i = 0; i < rank; ++i) {
    for (Index j = i; j < rank; ++j) upper[i][j] = factor[i][factor.pivots()[j]];
  }
  const samples<T> chosen = pool.select(factor.pivots());
  const padded_matrix<double> inverse = triangular_inverse(upper);
  nystroem_state<T> built{exact, chosen, {exact, chosen, inverse}};
  if constexpr (std::same_as<T, float>) {
    built.in_float.emplace(exact, chosen, inverse);
    if (!float_will_do(built)) built.in_float.reset();
  }
  return shared_as<nystroem_state<T>>(std::move(built));
}

template <class T>
samples<T> nystroem_features(const nystroem_state<T>& map, const samples<T>& x) {
  return dense_features<T>(x, map.landmarks.rows(),
                           [&](const samples<T>& block, strided<T> out) { map.write(block, out); });
}

}  // namespace detail

/// Nystroem features over a kernel: z(x) = inverse(L) k(landmarks, x), where L L' is the landmarks' Gram
/// matrix. Landmarks that add nothing, such as duplicates, are dropped, so `features()` may be fewer than
/// were asked for. The map is exact wherever one sample is a landmark.
template <real T>
class nystroem_kernel {
 public:
  using Scalar = T;

  template <sample_matrix X, kernel<X> K>
  nystroem_kernel(const K& exact, const X& x, const nystroem_options& options = {}) {
    const detail::thread_limit limit(options.threads);
    state_ = detail::build_nystroem(detail::erase_kernel<X>(exact), detail::checked_samples<T>(x), options);
  }

  [[nodiscard]] Index features() const { return landmarks().rows(); }
  [[nodiscard]] Index dimension() const { return landmarks().cols(); }
  [[nodiscard]] const samples<T>& landmarks() const { return state_->landmarks; }

  /// O(features^2). Use `gram` or `transform` for many pairs.
  template <class A, class B>
  T operator()(const A& a, const B& b) const {
    return detail::product_of_features(*this, a, b);
  }

  template <sample_matrix X>
  [[nodiscard]] column_matrix<T> transform(const X& x, int threads = 0) const {
    const detail::thread_limit limit(threads);
    return detail::column_major_features(*this, detail::checked_samples<T>(x));
  }

 private:
  friend struct detail::access;

  [[nodiscard]] samples<T> features_of(const samples<T>& x) const { return nystroem_features(*state_, x); }

  [[nodiscard]] detail::landmark_form<T> landmark_form() const {
    return {state_->exact, landmarks(), state_->in_double.whitening().view()};
  }

  detail::nystroem_pointer<T> state_;
};

template <class K, sample_matrix X>
nystroem_kernel(const K&, const X&) -> nystroem_kernel<detail::scalar_of<X, K>>;
template <class K, sample_matrix X>
nystroem_kernel(const K&, const X&, const nystroem_options&) -> nystroem_kernel<detail::scalar_of<X, K>>;

}  // namespace rbfsvm
