#pragma once

// How far one kernel is from another, on the pairs of some rows.

#include "../base/random.hpp"
#include "../kernels/gram.hpp"

namespace rbfsvm {

struct error_options {
  /// This many rows are drawn, and every pair of different ones is compared.
  Index rows = 1000;
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 is OpenMP's default
};

struct kernel_error {
  double rms = 0;
  double largest = 0;
  std::int64_t pairs = 0;
};

/// How far `approximate` is from `exact` over sampled pairs of rows. It works in blocks, so memory does not
/// grow with the rows.
template <sample_matrix X, kernel<X> Approximate, kernel<X> Exact>
kernel_error approximation_error(const Approximate& approximate, const Exact& exact, const X& x,
                                 const error_options& options = {}) {
  const detail::thread_limit limit(options.threads);
  const auto data = detail::checked_samples<detail::scalar_of<X, Approximate>>(x);
  detail::require_range("rows", options.rows, 2, max_index);
  if (data.rows() < 2) detail::fail({"x needs two rows to make a pair, but has ", data.rows()});
  // Not the stream from which a map with the same seed took its landmarks.
  random_source random(options.seed ^ 0x5a5a5a5a5a5a5a5a);
  const auto drawn = data.select(random.choose(std::min(options.rows, data.rows()), data.rows()));
  Index block = 1024;
  if constexpr (feature_map<Approximate, X> && !has_dot_form<Approximate>) {
    block = std::clamp<Index>((Index{1} << 24) / static_cast<Index>(approximate.features()), 16, block);
  }
  kernel_error error;
  for (Index i = 0; i < drawn.rows(); i += block) {
    for (Index j = 0; j <= i; j += block) {
      const auto a = drawn.middle_rows(i, std::min(block, drawn.rows() - i));
      const auto b = drawn.middle_rows(j, std::min(block, drawn.rows() - j));
      const auto* other = i == j ? nullptr : &b;
      column_matrix<double> difference =
          (detail::gram_of<detail::matrix_like<X, Approximate>>(approximate, a, other) -
           detail::gram_of<detail::matrix_like<X, Approximate>>(exact, a, other))
              .template cast<double>();
      if (i == j) difference.triangularView<Eigen::Upper>().setZero();
      error.rms += difference.squaredNorm();
      error.largest = std::max(error.largest, difference.cwiseAbs().maxCoeff());
    }
  }
  error.pairs = std::int64_t{drawn.rows()} * (drawn.rows() - 1) / 2;
  error.rms = std::sqrt(error.rms / static_cast<double>(error.pairs));
  return error;
}

}  // namespace rbfsvm
