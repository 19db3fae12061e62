#pragma once

#include "../features/fourier.hpp"
#include "../features/taylor.hpp"
#include "../kernels/precomputed.hpp"
#include "../kernels/sigmoid.hpp"
#include "../model/model.hpp"
#include "binary.hpp"

// Writes the model format that docs/model-format.md defines.

namespace rbfsvm {
namespace detail {

inline constexpr std::string_view model_magic = "\x89RBFSVM\n";
inline constexpr Index model_version = 1;

/// The first five are in the order of LIBSVM's -t.
enum class kernel_code { linear, polynomial, rbf, sigmoid, precomputed, taylor, fourier };

/// A closed-form kernel as numbers.
struct kernel_description {
  kernel_code code = kernel_code::linear;
  int degree = 0;
  double gamma = 0;
  double coef0 = 0;
  Index dimension = 0;  ///< Taylor's, as is the centre
  origin centre = {};
};

/// The description of one of the library's kernels whose own scalar is `Own`.
template <class Own, class Scalar>
std::optional<kernel_description> describe_in(const erased_kernel<Scalar>& kernel) {
  using description = kernel_description;
  if (kernel.template target<linear_kernel<Own>>()) return description{};
  if (kernel.template target<precomputed_kernel>()) return description{kernel_code::precomputed};
  if (const auto* k = kernel.template target<rbf_kernel<Own>>())
    return description{kernel_code::rbf, 0, static_cast<double>(k->gamma())};
  if (const auto* k = kernel.template target<polynomial_kernel<Own>>()) {
    return description{kernel_code::polynomial, k->options().degree, k->options().gamma, k->options().coef0};
  }
  if (const auto* k = kernel.template target<sigmoid_kernel<Own>>())
    return description{kernel_code::sigmoid, 0, k->options().gamma, k->options().coef0};
  if (const auto* k = kernel.template target<taylor_kernel<Own>>()) {
    return description{kernel_code::taylor,
                       k->degree(),
                       static_cast<double>(k->exact().gamma()),
                       0,
                       k->dimension(),
                       *k->dot_form().geometry().centre};
  }
  return std::nullopt;
}

template <class Scalar>
kernel_description describe(const erased_kernel<Scalar>& kernel) {
  if (auto found = describe_in<float>(kernel)) return *found;
  if (auto found = describe_in<double>(kernel)) return *found;
  fail(
      {"this model is built on a functor that a file cannot hold; save its coefficients and biases, or use "
       "one of the library's kernels"});
}

inline void write_kernel(byte_writer& out, const kernel_description& kernel) {
  out.whole(static_cast<int>(kernel.code));
  out.whole(kernel.degree);
  out.number(kernel.gamma);
  out.number(kernel.coef0);
  out.whole(kernel.dimension);
  out.array(kernel.centre.columns);
  out.array(kernel.centre.values);
}

template <class T>
void write_matrix(byte_writer& out, const samples<T>& x) {
  out.whole(x.rows());
  out.whole(x.cols());
  out.whole(x.is_sparse() ? 1 : 0);
  for (Index i = 0; i < x.rows(); ++i) {
    const auto row = x.row(i);
    const auto size = static_cast<int>(row.size);
    if (row.sparse) {
      out.items(&size, 1);
      out.items(row.columns, row.size);
    }
    out.items(row.values, row.size);
  }
}

template <class Scalar>
void write_function(byte_writer& out, const model_parts<Scalar>& parts) {
  out.whole(parts.expansion() != nullptr ? 0 : 1);
  if (const auto* expansion = parts.expansion()) {
    write_kernel(out, describe(*expansion->kernel()));
    write_matrix(out, expansion->support());
    write_matrix(out, expansion->coefficients());
    out.number(expansion->allowance());
    return;
  }
  const auto& linear = dynamic_cast<const weighted_features<Scalar>&>(*parts.function);
  const auto kernel = linear.map()->kernel();
  if (const auto* fourier = kernel->template target<fourier_kernel<Scalar>>()) {
    const auto& waves = fourier->parameters();
    write_kernel(out, {kernel_code::fourier, 0, static_cast<double>(fourier->exact().gamma()), waves.phase,
                       fourier->dimension(), waves.centre});
    write_matrix(out, to_samples(waves.frequencies));
    out.whole(waves.dense ? 1 : 0);
  } else {
    write_kernel(out, describe(*kernel));
  }
  write_matrix(out, to_samples(linear.weights()));
}

template <class Scalar>
std::string write_model(const model_parts<Scalar>& parts) {
  byte_writer out{std::string(model_magic)};
  out.whole(model_version);
  out.whole(sizeof(Scalar));
  out.whole(static_cast<int>(parts.type));
  out.whole(parts.dimension);
  out.whole(parts.may_be_wider ? 1 : 0);
  out.array(parts.classes);
  out.array(parts.ranks);
  out.array(parts.biases);
  out.array(parts.support_indices);
  out.whole(std::ssize(parts.label_names));
  for (const std::string& name : parts.label_names) out.array(name);
  out.whole(std::ssize(parts.notes));
  for (const auto& [key, text] : parts.notes) {
    out.array(key);
    out.array(text);
  }
  out.whole(parts.scaling ? 1 : 0);
  if (parts.scaling) {
    out.whole(std::ssize(parts.scaling->columns()));
    for (const column_scale& scale : parts.scaling->columns()) {
      out.whole(scale.column);
      for (const double value : {scale.from, scale.factor, scale.to}) out.number(value);
    }
  }
  out.whole(parts.probabilities.sigmoids.size());
  for (const platt_sigmoid& sigmoid : parts.probabilities.sigmoids) {
    for (const double value : {sigmoid.slope, sigmoid.offset}) out.number(value);
  }
  out.array(parts.probabilities.noise_scale);
  out.array(parts.probabilities.density_marks);
  write_function(out, parts);
  out.whole(static_cast<std::int64_t>(checksum(out.bytes)));
  return std::move(out.bytes);
}

}  // namespace detail

/// The model's file, in memory. A model on a functor of your own cannot be saved.
template <class T, class Label>
std::string to_bytes(const model<T, Label>& trained) {
  return detail::write_model(trained.parts());
}

/// The stream must be binary.
template <class T, class Label>
void save_model(const model<T, Label>& trained, std::ostream& out) {
  detail::write_all(out, to_bytes(trained));
}

/// Replaces the file atomically: after an error, the previous one is intact.
template <class T, class Label>
void save_model(const model<T, Label>& trained, const std::filesystem::path& path) {
  detail::replace_file(path, to_bytes(trained));
}

}  // namespace rbfsvm
