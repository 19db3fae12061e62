#pragma once

#include "../model/model.hpp"
#include "binary.hpp"

// Writes the model format that docs/model-format.md defines.

namespace rbfsvm {
namespace detail {

inline constexpr std::string_view model_magic = "\x89RBFSVM\n";
inline constexpr Index model_version = 1;

/// A file numbers the kernels as `kernel_kind` does, up to the precomputed one, and then these.
enum kernel_code { taylor_code = 5, fourier_code = 6 };

inline void write_kernel(byte_writer& out, const kernel_parameters& kernel) {
  const kernel_description& k = kernel.description;
  if (k.kind == kernel_kind::custom) fail({"this model is built on a functor that a file cannot hold"});
  out.whole(k.map == map_kind::taylor    ? taylor_code
            : k.map == map_kind::fourier ? fourier_code
                                         : static_cast<int>(k.kind));
  out.whole(k.degree);
  out.number(k.gamma);
  out.number(k.map == map_kind::fourier ? kernel.phase : k.coef0);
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
    write_kernel(out, expansion->kernel()->parameters());
    write_matrix(out, expansion->support());
    write_matrix(out, expansion->coefficients());
    out.number(expansion->allowance());
    return;
  }
  const auto& linear = dynamic_cast<const weighted_features<Scalar>&>(*parts.function);
  const kernel_parameters& kernel = linear.map()->kernel()->parameters();
  write_kernel(out, kernel);
  if (kernel.description.map == map_kind::fourier) {
    write_matrix(out, std::get<samples<Scalar>>(kernel.frequencies));
    out.whole(kernel.dense ? 1 : 0);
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
  out.array(parts.precedence);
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
