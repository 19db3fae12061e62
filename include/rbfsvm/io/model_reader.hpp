#pragma once

#include "../features/fourier.hpp"
#include "../features/taylor.hpp"
#include "../kernels/precomputed.hpp"
#include "../kernels/sigmoid.hpp"
#include "model_writer.hpp"

// Reads the model format that docs/model-format.md defines. Nothing in a file is trusted.

namespace rbfsvm {
namespace detail {

inline void expect(bool holds, std::string_view otherwise) {
  if (!holds) fail({otherwise});
}

/// Runs `read`, and reports whatever the library refuses in it as a fault of the file.
template <class Read>
auto blaming_file(std::string_view name, const Read& read) {
  const thread_limit serial(1);
  try {
    return read();
  } catch (const std::invalid_argument& error) {
    fail<file_error>({name, " is not a valid model: ",
                      std::string_view(error.what()).substr(std::string_view("rbfsvm: ").size())});
  }
}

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
    case kernel_kind::sigmoid:
      return erase_kernel<data>(sigmoid_kernel<Scalar>({k.gamma, k.coef0}));
    default:
      return erase_kernel<data>(precomputed_kernel());
  }
}

inline kernel_parameters read_kernel(byte_reader& in) {
  const Index code = in.whole("the kernel", 0, fourier_code);
  kernel_parameters k;
  kernel_description& d = k.description;
  d.kind = code < taylor_code ? static_cast<kernel_kind>(code) : kernel_kind::rbf;
  d.map = code == taylor_code ? map_kind::taylor : code == fourier_code ? map_kind::fourier : map_kind::none;
  d.degree = static_cast<int>(in.whole("the degree", 0, max_degree));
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
    const list<Stored> values = in.items<Stored>(rows * cols);
    x = samples<T>(dense_matrix<T>(dense_view<Stored>(values.data(), rows, cols).template cast<T>()));
  }
  check_rows(x, "a matrix");
  return x;
}

template <class Scalar, class Stored>
function_pointer<Scalar> read_expansion(byte_reader& in, const model_parts<Scalar>& parts) {
  const kernel_parameters kernel = read_kernel(in);
  const samples<Scalar> support = read_matrix<Scalar, Stored>(in);
  const samples<double> stored = read_matrix<double, double>(in);
  expect(stored.is_sparse() && stored.rows() == support.rows() && stored.cols() == parts.outputs() &&
             (stored.cols() != 1 || stored.stored() == stored.rows()),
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
  return std::make_shared<kernel_expansion<Scalar>>(make_kernel<Scalar>(kernel), support, stored,
                                                    in.number());
}

template <class Scalar, class Stored>
function_pointer<Scalar> read_weighted_features(byte_reader& in, const model_parts<Scalar>& parts) {
  kernel_parameters k = read_kernel(in);
  expect(k.description.map != map_kind::none, "this kernel has no features");
  const bool fourier = k.description.map == map_kind::fourier;
  auto& frequencies = std::get<samples<Scalar>>(k.frequencies);
  if (fourier) {
    frequencies = read_matrix<Scalar, Stored>(in);
    k.dense = in.flag("the layout");
  }
  const samples<double> weights = read_matrix<double, double>(in);
  expect(
      !weights.is_sparse() && weights.rows() > 0 && weights.cols() == parts.outputs() && parts.outputs() > 0,
      "the weights do not match the classes");
  k.description.features = weights.rows();
  map_pointer<Scalar> map;
  if (fourier) {
    expect(!frequencies.is_sparse() && frequencies.rows() == (weights.rows() + 1) / 2 &&
               frequencies.cols() == k.dimension,
           "the frequencies do not match the weights");
    map = erase_map<dense_matrix<Scalar>>(access::make<fourier_kernel<Scalar>>(k), k.dimension);
  } else {
    map = erase_map<dense_matrix<Scalar>>(make_taylor<Scalar>(k), k.dimension);
  }
  expect(map->features() == weights.rows(), "the weights do not match the features");
  return std::make_shared<weighted_features<Scalar>>(map, weights.dense(), parts.dimension);
}

/// Checks the parts that do not depend on the kernel.
template <class Scalar>
void check_parts(const model_parts<Scalar>& parts) {
  const Index classes = parts.classes.size();
  const bool classifier = is_classifier(parts.type);
  expect(classifier ? classes >= 1 && classes <= max_classes
                    : classes == (parts.type == svm_type::one_class ? 2 : 0),
         "the number of classes does not suit the type");
  expect(std::adjacent_find(parts.classes.begin(), parts.classes.end(), std::greater_equal<>()) ==
             parts.classes.end(),
         "the labels repeat or are out of order");
  const list<int> all = indices(classes);
  expect(std::is_permutation(parts.precedence.begin(), parts.precedence.end(), all.begin(), all.end()),
         "the order of precedence does not match the classes");
  expect(parts.outputs() == (classifier ? pair_count(classes) : 1),
         "the number of biases does not match the classes");
  for (const double label : parts.classes) {
    expect(label == std::trunc(label), "a label is not a whole number");
    expect(!classifier || parts.label_names.empty() ||
               (label >= 0 && label < static_cast<double>(parts.label_names.size())),
           "a label has no name");
  }
  const auto& [sigmoids, noise, marks] = parts.probabilities;
  expect((sigmoids.empty() || (classifier && sigmoids.size() == parts.outputs())) &&
             (noise.empty() || (is_regressor(parts.type) && noise.size() == 1)) &&
             (marks.empty() || (parts.type == svm_type::one_class && marks.size() == 10 &&
                                std::is_sorted(marks.begin(), marks.end()))),
         "the probability parameters do not suit the type and the classes");
}

template <class Scalar, class Stored>
model_parts<Scalar> read_parts(byte_reader& in) {
  model_parts<Scalar> parts;
  parts.type = static_cast<svm_type>(in.whole("the type", 0, static_cast<int>(svm_type::nu_svr)));
  parts.dimension = in.whole("the dimension", 0, max_index);
  parts.may_be_wider = in.flag("the width rule");
  parts.classes = in.array<double>();
  parts.precedence = in.array<int>();
  parts.biases = in.array<double>();
  parts.support_indices = in.array<int>();
  for (Index count = in.whole("a count", 0, in.left()); count > 0; --count)
    parts.label_names.push_back(in.text());
  for (Index count = in.whole("a count", 0, in.left()); count > 0; --count)
    parts.notes.insert({in.text(), in.text()});
  if (in.flag("the scaler")) {
    std::vector<column_scale> columns;
    for (Index count = in.whole("a count", 0, in.left()); count > 0; --count) {
      columns.push_back(
          {static_cast<int>(in.whole("a column", 0, max_index - 1)), in.number(), in.number(), in.number()});
    }
    parts.scaling = scaler(parts.dimension, std::move(columns));
  }
  for (Index count = in.whole("a count", 0, in.left()); count > 0; --count)
    parts.probabilities.sigmoids.push_back({in.number(), in.number()});
  parts.probabilities.noise_scale = in.array<double>();
  parts.probabilities.density_marks = in.array<double>();
  check_parts(parts);
  parts.function = in.flag("the form") ? read_weighted_features<Scalar, Stored>(in, parts)
                                       : read_expansion<Scalar, Stored>(in, parts);
  expect(in.left() == 8, "there are bytes after its end");
  return parts;
}

}  // namespace detail

/// Whether these bytes start as a model file of this library does.
inline bool is_model_file(std::string_view bytes) { return bytes.starts_with(detail::model_magic); }

/// The model in these bytes, for samples of type T. In the type in which it was trained, it gives the same
/// scores to the last bit. Messages call the bytes `name`.
template <real T = double>
model<T> from_bytes(std::string_view bytes, std::string_view name = "the input") {
  return detail::blaming_file(name, [&] {
    detail::expect(is_model_file(bytes), "it does not start as one; a LIBSVM model needs load_libsvm_model");
    detail::byte_reader in(bytes.substr(detail::model_magic.size()));
    detail::expect(in.left() >= 24, "it is cut short");
    if (const Index version = in.whole("the version", 1, max_index); version > detail::model_version) {
      detail::fail({"it has format version ", version, ", and this library reads up to ",
                    detail::model_version, "; upgrade the library"});
    }
    const std::size_t body = bytes.size() - 8;
    detail::expect(detail::byte_reader(bytes.substr(body)).items<std::uint64_t>(1)[0] ==
                       detail::checksum(bytes.substr(0, body)),
                   "it is cut short or damaged");
    const Index scalar_bytes = in.whole("the scalar's size", 4, 8);
    detail::expect(scalar_bytes % 4 == 0, "the scalar is neither float nor double");
    return model<T>(scalar_bytes == 4 ? detail::read_parts<T, float>(in) : detail::read_parts<T, double>(in));
  });
}

/// Reads the stream, which must be binary, to its end.
template <real T = double>
model<T> load_model(std::istream& in, std::string_view name = "the stream") {
  return from_bytes<T>(detail::read_all(in, name), name);
}

template <real T = double>
model<T> load_model(const std::filesystem::path& path) {
  std::ifstream in = detail::open_for_reading(path);
  return load_model<T>(in, path.string());
}

}  // namespace rbfsvm
