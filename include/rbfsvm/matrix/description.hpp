#pragma once

// What a kernel says of itself.

#include <tuple>

#include "../data/columns.hpp"

namespace rbfsvm {

/// The first five are in the order of LIBSVM's -t.
enum class kernel_kind { linear, polynomial, rbf, sigmoid, precomputed, matern, custom };
enum class map_kind { none, taylor, fourier, nystroem, custom };

/// A parameter that the kernel does not have is 0.
struct kernel_description {
  kernel_kind kind = kernel_kind::custom;  ///< the kernel, or the one that the map approximates
  map_kind map = map_kind::none;
  double gamma = 0;
  int degree = 0;  ///< of a polynomial kernel, or of a Taylor map
  double coef0 = 0;
  Index features = 0;     ///< of a map
  double smoothness = 0;  ///< of a Matern kernel

  bool operator==(const kernel_description&) const = default;
};

namespace detail {

/// All that fixes one of the library's kernels or maps, but for Nystroem's.
struct kernel_parameters {
  kernel_description description = {};
  Index dimension = 0;  ///< Taylor's and Fourier's, as is the centre
  origin centre = {};
  /// The rest are Fourier's. The frequencies are in the map's own scalar.
  std::pair<samples<float>, samples<double>> frequencies = {};
  double phase = 0;   ///< of the last feature, if their number is odd
  bool dense = true;  ///< whether samples are multiplied as dense
};

}  // namespace detail
}  // namespace rbfsvm
