#pragma once

// The RBF and Matern kernels by random Fourier features.

#include "../base/random.hpp"
#include "../kernels/gram.hpp"
#include "../kernels/matern.hpp"
#include "waves.hpp"

namespace rbfsvm {

enum class frequency_draws {
  orthogonal,   ///< in blocks of orthogonal directions (Yu et al., 2016): unbiased, with less variance
  independent,  ///< the classic draws, with variance (1 - k^2)^2 / features
};

struct fourier_options {
  Index features = 1024;
  std::uint64_t seed = 0;
  frequency_draws draws = frequency_draws::orthogonal;
  int threads = 0;  ///< for building the map; 0 is OpenMP's default
};

inline constexpr Index max_fourier_features = Index{1} << 24;
/// The most numbers in the frequencies: features / 2 * dimension.
inline constexpr Index max_frequency_values = Index{1} << 29;

namespace detail {

/// Rows from N(0, 2 gamma I). A longer list from the same seed starts with the shorter one.
inline dense_matrix<double> draw_frequencies(Index dimension, double gamma, const fourier_options& options) {
  const Index count = (require_range("features", options.features, 1, max_fourier_features) + 1) / 2;
  if (tally{count} * dimension > max_frequency_values) {
    fail({options.features, " Fourier features in ", dimension, " dimensions need more than ",
          max_frequency_values, " numbers; use fewer features, or Nystroem features"});
  }
  // Past 1024 dimensions, independent draws are nearly orthogonal already, and the blocks shrink.
  const Index block = options.draws == frequency_draws::orthogonal
                          ? std::max<Index>(1, std::min(dimension, (Index{1} << 20) / (dimension + 1)))
                          : 1;
  random_source random(options.seed);
  dense_matrix<double> frequencies(count, dimension);
  for (Index i = 0; i < count && dimension > 0; ++i) {
    double* row = &frequencies(i, 0);
    std::generate_n(row, dimension, [&] { return random.normal() * std::sqrt(2 * gamma); });
  }
  // Gram-Schmidt gives Haar-distributed directions. The lengths are chi-distributed and independent of them.
  parallel_blocks(
      dimension > 0 ? count : 0, block, times(count * dimension, block), [&](Index first, Index size) {
        list<double> norms(size);
        for (Index i = 0; i < size; ++i) {
          double* row = &frequencies(first + i, 0);
          norms[i] = inner_product(row, row, dimension);
          for (Index k = 0; k < i; ++k) {
            const double* earlier = &frequencies(first + k, 0);
            add_scaled(row, -inner_product(row, earlier, dimension) / norms[k], earlier, dimension);
          }
          scale_by(row, std::sqrt(norms[i] / inner_product(row, row, dimension)), dimension);
        }
      });
  return frequencies;
}

/// A Matern kernel's frequencies are Student's: normal ones over the root of a mean of 2 nu squares.
inline void lengthen_tails(dense_matrix<double>& frequencies, double smoothness, std::uint64_t seed) {
  random_source random(random_source(seed).bits());
  for (Index i = 0; i < frequencies.rows(); ++i) {
    double squares = 0;
    for (int k = 0; k < 2 * smoothness; ++k) squares += std::pow(random.normal(), 2);
    scale_by(frequencies.data() + i * frequencies.cols(), std::sqrt(2 * smoothness / squares),
             frequencies.cols());
  }
}

template <class T>
struct fourier_map {
  std::shared_ptr<const dense_matrix<T>> frequencies;
  std::shared_ptr<const waves<T>> features;

  fourier_map(kernel_parameters parameters, dense_matrix<T> w)
      : frequencies(shared_as<dense_matrix<T>>(std::move(w))) {
    std::get<samples<T>>(parameters.frequencies) =
        samples<T>({frequencies->data(), frequencies->rows(), frequencies->cols()}, frequencies);
    features = shared_as<waves<T>>(std::move(parameters));
  }
};

template <class T, class Scalar>
fourier_map<T> draw_fourier_map(kernel_description kernel, const samples<Scalar>& x,
                                const fourier_options& options) {
  dense_matrix<double> frequencies = draw_frequencies(x.cols(), kernel.gamma, options);
  if (kernel.kind == kernel_kind::matern) lengthen_tails(frequencies, kernel.smoothness, options.seed);
  kernel.map = map_kind::fourier;
  kernel.features = options.features;
  const auto totals = column_totals(x);
  origin centre = centre_of(x, totals);
  const double filled = frame::fill_per_row(totals, x.rows(), centre);
  return {{.description = kernel,
           .dimension = x.cols(),
           .centre = std::move(centre),
           .phase = 2 * std::numbers::pi * random_source(~options.seed).uniform(),
           .dense = totals.empty() ? x.cols() <= 1024 : frame::suits_dense(filled, x.cols())},
          frequencies.template cast<T>()};
}

template <class T>
samples<T> fourier_features(const waves<T>& map, const samples<T>& x) {
  return dense_features<T>(x, map.parameters().description.features,
                           [&](const samples<T>& block, strided<T> out) { map.write(block, out); });
}

template <class T>
void score_waves(const waves<T>& map, const row_view<T>& sample, const dense_matrix<double>& weights,
                 scratch& memory, double* out) {
  T* z = memory.get<T>(weights.rows());
  map.write(sample, memory, z);
  add_weighted(row_view<T>{z, nullptr, weights.rows()}, weights, out);
}

}  // namespace detail

/// Random Fourier features (Rahimi and Recht, 2007): sqrt(2 / D) [cos w.x, sin w.x] for D / 2 frequencies w,
/// the cosines first. An odd D adds one last feature cos(w.x + phase), which keeps the estimate unbiased.
/// `Exact` is `rbf_kernel<T>` or `matern_kernel<T>`.
template <real T = double, class Exact = rbf_kernel<T>>
class fourier_kernel {
 public:
  using Scalar = T;

  fourier_kernel(const std::type_identity_t<Exact>& exact, Index dimension,
                 const fourier_options& options = {})
      : fourier_kernel(
            exact,
            samples<T>(dense_matrix<T>(0, detail::require_range("the dimension", dimension, 0, max_index))),
            options) {}

  /// The samples do not change the features. They show where float is accurate, and whether rows are sparse.
  template <sample_matrix X>
  fourier_kernel(const std::type_identity_t<Exact>& exact, const X& x, const fourier_options& options = {})
      : exact_(exact), map_(draw(exact, x, options)) {}

  [[nodiscard]] const Exact& exact() const { return exact_; }
  [[nodiscard]] Index features() const { return kernel_record().description.features; }
  [[nodiscard]] Index dimension() const { return kernel_record().dimension; }
  [[nodiscard]] std::int64_t bytes() const { return detail::bytes_of<T>(frequencies().size()); }
  /// One frequency a row.
  [[nodiscard]] const dense_matrix<T>& frequencies() const { return *map_.frequencies; }

  /// O(features * d). Use `gram` or `transform` for many pairs.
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

  /// For a model that is read from a file, which never asks for `exact()`.
  explicit fourier_kernel(const detail::kernel_parameters& parameters)
      : exact_(rbf_kernel<T>::from_gamma(parameters.description.gamma)),
        map_(parameters, std::get<samples<T>>(parameters.frequencies).dense()) {}

  template <class X>
  static detail::fourier_map<T> draw(const Exact& exact, const X& x, const fourier_options& options) {
    const detail::thread_limit limit(options.threads);
    return detail::draw_fourier_map<T>(detail::access::kernel_record(exact).description,
                                       detail::checked_samples(x), options);
  }

  [[nodiscard]] const detail::kernel_parameters& kernel_record() const { return map_.features->parameters(); }
  [[nodiscard]] samples<T> features_of(const samples<T>& x) const {
    return fourier_features(*map_.features, x);
  }

  void score_features(const detail::row_view<T>& sample, const dense_matrix<double>& weights,
                      detail::scratch& memory, double* out) const {
    detail::score_waves(*map_.features, sample, weights, memory, out);
  }

  Exact exact_;
  detail::fourier_map<T> map_;
};

template <class Exact, class X>
fourier_kernel(const Exact&, const X&) -> fourier_kernel<typename Exact::Scalar, Exact>;
template <class Exact, class X>
fourier_kernel(const Exact&, const X&, const fourier_options&)
    -> fourier_kernel<typename Exact::Scalar, Exact>;

}  // namespace rbfsvm
