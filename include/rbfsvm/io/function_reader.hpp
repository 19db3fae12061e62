#pragma once

// Reads the decision function of a model file: its kernel, and support vectors or weights.

#include "../features/fourier.hpp"
#include "../features/linear_map.hpp"
#include "../features/taylor.hpp"
#include "../kernels/precomputed.hpp"
#include "../kernels/sigmoid.hpp"
#include "model_writer.hpp"

namespace rbfsvm::detail {

/// What the caller passed for a model on their own functor. `map` is empty unless it is a feature map.
template <class Scalar>
struct given_functor {
  kernel_pointer<Scalar> kernel = nullptr;
  std::function<map_pointer<Scalar>(Index dimension)> map = nullptr;
  bool sparse = false;  ///< the storage of the rows that it takes
};

/// What the sections say of the function, which follows them.
struct function_notes {
  bool landmarks = false;
  list<double> probes = {};
  bool float_coefficients = false;
};

inline constexpr const char* pass_the_functor =
    "it was trained on a functor or feature map of your own; pass that to load_model too";
inline constexpr const char* wrong_functor =
    "the functor gives other values than the one that it was trained on";

template <class T>
taylor_kernel<T> make_taylor(const kernel_parameters& k) {
  return access::make<taylor_kernel<T>>(rbf_kernel<T>::from_gamma(k.description.gamma), k.dimension,
                                        k.description.degree, k.centre);
}

/// Gamma keeps all its bits, whatever the scalar of the samples.
template <class Scalar>
kernel_pointer<Scalar> make_kernel(const kernel_parameters& parameters) {
  using data = dense_matrix<Scalar>;
  const kernel_description& k = parameters.description;
  if (k.map == map_kind::taylor) return erase_kernel<data>(make_taylor<double>(parameters));
  expect(k.map == map_kind::none, "this kernel has no support vectors");
  switch (k.kind) {
    case kernel_kind::linear:
      return erase_kernel<data>(linear_kernel<Scalar>());
    case kernel_kind::polynomial:
      return erase_kernel<data>(polynomial_kernel<Scalar>({k.degree, k.gamma, k.coef0}));
    case kernel_kind::rbf:
      return erase_kernel<data>(rbf_kernel<double>::from_gamma(k.gamma));
    case kernel_kind::matern:
      return erase_kernel<data>(matern_kernel<double>::from_gamma(k.gamma, k.smoothness));
    case kernel_kind::sigmoid:
      return erase_kernel<data>(sigmoid_kernel<Scalar>({k.gamma, k.coef0}));
    default:
      return erase_kernel<data>(precomputed_kernel());
  }
}

inline kernel_parameters read_kernel(byte_reader& in) {
  const Index code = in.whole("the kernel", 0, matern_code);
  kernel_parameters k;
  kernel_description& d = k.description;
  d.kind = code < taylor_code     ? static_cast<kernel_kind>(code)
           : code == functor_code ? kernel_kind::custom
                                  : kernel_kind::rbf;
  d.map = code == taylor_code ? map_kind::taylor : code == fourier_code ? map_kind::fourier : map_kind::none;
  d.degree = static_cast<int>(in.whole("the degree", 0, max_degree));
  if (code == matern_code || (code == fourier_code && d.degree != 0)) {
    d.kind = kernel_kind::matern;
    d.smoothness = matern_kernel<>::from_gamma(1, std::exchange(d.degree, 0) / 2.0).smoothness();
  }
  d.gamma = in.number();
  (code == fourier_code ? k.phase : d.coef0) = in.number();
  k.dimension = in.whole("the dimension", 0, max_index);
  k.centre = {in.array<int>(), in.array<double>()};
  expect(k.centre.columns.size() == k.centre.values.size(),
         "the centre's columns and values differ in number");
  check_row(k.centre.row(), "the centre", 0);
  expect(k.centre.columns.empty() || (k.centre.columns[0] >= 0 && k.centre.columns.back() < k.dimension),
         "the centre is wider than the samples");
  return k;
}

template <class T, class Stored>
samples<T> read_matrix(byte_reader& in) {
  const Index rows = in.whole("the number of rows", 0, max_index);
  const Index cols = in.whole("the number of columns", 0, max_index);
  samples<T> x;
  if (in.flag("the storage")) {
    sparse_builder<T> builder;
    for (Index i = 0; i < rows; ++i) {
      const list<int> columns = in.items<int>(in.items<int>(1)[0]);
      const list<Stored> values = in.items<Stored>(columns.size());
      for (Index k = 0; k < columns.size(); ++k)
        builder.add(require_range("a column", columns[k], 0, cols - 1), static_cast<T>(values[k]));
      builder.end_row();
    }
    x = builder.finish(cols);
  } else {
    expect(cols > 0 || rows <= in.left(), "a matrix has more rows than the file has bytes");
    const list<Stored> values = in.items<Stored>(tally{rows} * cols);
    x = samples<T>(dense_matrix<T>(dense_view<Stored>(values.data(), rows, cols).template cast<T>()));
  }
  check_rows(x, "a matrix");
  return x;
}

template <class Scalar, class Stored>
function_pointer<Scalar> read_expansion(byte_reader& in, const model_parts<Scalar>& parts,
                                        const function_notes& notes, const given_functor<Scalar>& given) {
  const kernel_parameters kernel = read_kernel(in);
  const samples<Scalar> support = read_matrix<Scalar, Stored>(in);
  const samples<double> stored =
      notes.float_coefficients ? read_matrix<double, float>(in) : read_matrix<double, double>(in);
  expect(!(stored.is_sparse() && parts.by_class) && stored.rows() == support.rows() &&
             stored.cols() == parts.outputs() && (stored.cols() != 1 || stored.stored() == stored.rows()),
         "the coefficients do not match the support vectors and the classes");
  expect(parts.support_indices.empty() || parts.support_indices.size() == support.rows(),
         "the training indices do not match the support vectors");
  if (kernel.description.kind == kernel_kind::precomputed) {
    expect(support.cols() == 1 && !support.is_sparse() && !parts.scaling,
           "a precomputed model needs one column of row numbers");
    for (Index i = 0; i < support.rows(); ++i) {
      expect(*support.row(i).values >= 0 &&
                 static_cast<double>(*support.row(i).values) < static_cast<double>(parts.dimension),
             "a row number is out of range");
    }
  } else {
    expect(support.cols() <= parts.dimension, "the support vectors are wider than the samples");
  }
  const bool own = kernel.description.kind == kernel_kind::custom;
  expect(!own || given.kernel, pass_the_functor);
  constexpr double dense_values = 1e7;  // that sparse support vectors may become, or 16 times what they store
  expect(!own || given.sparse ||
             times(support.rows(), support.cols()) <=
                 std::max(dense_values, 16.0 * static_cast<double>(support.stored())),
         "its support vectors are sparse; load it as load_model<sparse_matrix<T>>(path, functor)");
  return make_expansion(own ? given.kernel : make_kernel<Scalar>(kernel), support, stored, in.number(),
                        notes.landmarks);
}

template <class Scalar, class Stored>
function_pointer<Scalar> read_weighted_features(byte_reader& in, const model_parts<Scalar>& parts,
                                                const given_functor<Scalar>& given) {
  kernel_parameters k = read_kernel(in);
  const bool own = k.description.kind == kernel_kind::custom;
  expect(!own || given.map, pass_the_functor);
  const bool fourier = k.description.map == map_kind::fourier;
  auto& frequencies = std::get<samples<Scalar>>(k.frequencies);
  if (fourier) {
    frequencies = read_matrix<Scalar, Stored>(in);
    k.dense = in.flag("the layout");
  }
  const samples<Scalar> probes = own ? read_matrix<Scalar, Stored>(in) : samples<Scalar>();
  expect(!own || probes.is_sparse() || probes.cols() == parts.dimension,
         "the probe rows do not match the samples");
  const samples<double> weights = read_matrix<double, double>(in);
  expect(!weights.is_sparse() && weights.rows() > 0 && weights.cols() == parts.outputs() &&
             parts.outputs() > 0 && !parts.by_class,
         "the weights do not match the classes");
  k.description.features = weights.rows();
  map_pointer<Scalar> map;
  if (fourier) {
    expect(!frequencies.is_sparse() && frequencies.rows() == (weights.rows() + 1) / 2 &&
               frequencies.cols() == k.dimension,
           "the frequencies do not match the weights");
    map = erase_map<dense_matrix<Scalar>>(access::make<fourier_kernel<Scalar>>(k), k.dimension);
  } else if (k.description.map == map_kind::taylor) {
    map = erase_map<dense_matrix<Scalar>>(make_taylor<Scalar>(k), k.dimension);
  } else if (k.description.kind == kernel_kind::linear) {
    map = erase_map<dense_matrix<Scalar>>(linear_map<Scalar>{k.dimension}, k.dimension);
  } else {
    expect(own, "this kernel has no features");
    map = given.map(parts.dimension);
  }
  expect(map->features() == weights.rows(), own ? wrong_functor : "the weights do not match the features");
  return std::make_shared<weighted_features<Scalar>>(map, weights.dense(), probes);
}

}  // namespace rbfsvm::detail
