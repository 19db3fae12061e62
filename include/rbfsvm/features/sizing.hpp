#pragma once

// Maps sized by the error that they may have, as `approximation_error` measures it on x.

#include "approximation_error.hpp"
#include "fourier.hpp"
#include "nystroem.hpp"
#include "taylor.hpp"

namespace rbfsvm {

struct sizing_options {
  double rms = 0.01;
  /// 0 stands for 16,384, or for 4,096 landmarks, which take time cubic in their number.
  Index max_features = 0;
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 is OpenMP's default
};

namespace detail {

inline Index most_features(const sizing_options& options, Index usual = 16384) {
  return require_range("max_features", options.max_features, 0, max_index) > 0 ? options.max_features : usual;
}

/// Doubles the size until the error is met, then bisects. A random map's error does not fall at every step,
/// so the result is a size that meets the target where the size before it, or 2% less, does not.
template <class Make, class Measure>
auto smallest_map(std::string_view name, const sizing_options& options, Index most, const Make& make,
                  const Measure& measure) {
  require_positive("rms", options.rms);

  Index failing = 0;
  Index size = 1;
  auto best = make(size);
  double earlier = 0;
  for (double error = measure(best); error > options.rms; error = measure(best)) {
    if (size >= most) {
      // Errors fall as a power of the size, and at least as its root.
      const double power =
          failing > 0 ? std::max(0.5, std::log(earlier / error) /
                                          std::log(static_cast<double>(size) / static_cast<double>(failing)))
                      : 0.5;
      fail({"an RMS error of ", options.rms, " would take about ",
            std::ceil(static_cast<double>(size) * std::pow(error / options.rms, 1 / power)), " ", name,
            " features; ", size, " reach ", error, ". Raise max_features or the error"});
    }
    earlier = error;
    failing = std::exchange(size, std::min(2 * size, most));
    best = make(size);
  }
  while (size - failing > std::max<Index>(1, size > 256 ? size / 50 : 0)) {
    const Index middle = (size + failing) / 2;
    auto candidate = make(middle);
    if (measure(candidate) > options.rms) {
      failing = middle;
    } else {
      size = middle;
      best = std::move(candidate);
    }
  }
  return best;
}

}  // namespace detail

/// The lowest degree that meets the target. Throws, with the degree that it would take, if that has more
/// than `max_features`.
template <real T, sample_matrix X>
taylor_kernel<T> smallest_taylor(const rbf_kernel<T>& exact, const X& x, const sizing_options& options = {}) {
  const detail::thread_limit limit(options.threads);

  detail::require_positive("rms", options.rms);
  const auto data = detail::checked_samples<T>(x);
  const auto centre = detail::centre_of(data);
  double error = 0;
  for (int degree = 0; degree <= max_degree; ++degree) {
    auto map = detail::access::make<taylor_kernel<T>>(exact, data.cols(), degree, centre);
    error = approximation_error(map, exact, data, {.seed = options.seed}).rms;
    if (error > options.rms) continue;
    if (map.features() <= detail::most_features(options)) return map;
    detail::fail({"an RMS error of ", options.rms, " would take Taylor degree ", degree, ", with ",
                  detail::monomial_count(data.cols(), degree),
                  " features. Raise max_features or the error, or use Fourier or Nystroem features"});
  }
  detail::fail({"an RMS error of ", options.rms, " would take a Taylor degree above ", max_degree,
                ", which reaches ", error, ". Use Fourier or Nystroem features"});
}

template <real T, sample_matrix X>
fourier_kernel<T> smallest_fourier(const rbf_kernel<T>& exact, const X& x,
                                   const sizing_options& options = {}) {
  const detail::thread_limit limit(options.threads);

  const auto data = detail::checked_samples<T>(x);
  return detail::smallest_map(
      "Fourier", options, detail::most_features(options),
      [&](Index features) {
        return fourier_kernel<T>(exact, data, {.features = features, .seed = options.seed});
      },
      [&](const auto& map) { return approximation_error(map, exact, data, {.seed = options.seed}).rms; });
}

template <sample_matrix X, kernel<X> K>
nystroem_kernel<detail::scalar_of<X, K>> smallest_nystroem(const K& exact, const X& x,
                                                           const sizing_options& options = {}) {
  const detail::thread_limit limit(options.threads);

  return detail::smallest_map(
      "Nystroem", options, std::min<Index>(detail::most_features(options, 4096), detail::height_of(x)),
      [&](Index features) { return nystroem_kernel(exact, x, {.features = features, .seed = options.seed}); },
      [&](const auto& map) { return approximation_error(map, exact, x, {.seed = options.seed}).rms; });
}

}  // namespace rbfsvm
