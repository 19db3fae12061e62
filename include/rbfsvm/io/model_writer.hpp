#pragma once

// Writes the model format that docs/model-format.md defines.

#include "../model/fingerprint.hpp"
#include "../model/model.hpp"
#include "atomic_file.hpp"
#include "schema_format.hpp"

namespace rbfsvm {
namespace detail {

inline constexpr std::string_view model_magic = "\x89RBFSVM\n";
inline constexpr Index model_version = 2;

/// A file numbers the kernels as `kernel_kind` does, up to the precomputed one, and then these.
enum kernel_code { taylor_code = 5, fourier_code = 6, functor_code = 7, matern_code = 8 };

/// Whether only the user can give the function's kernel. Landmarks on Fourier features are such a case.
template <class Scalar>
bool needs_functor(const decision_function<Scalar>& function) {
  if (function.description().kind == kernel_kind::custom) return true;
  return function.expansion() != nullptr &&
         function.expansion()->kernel()->parameters().description.map == map_kind::fourier;
}

inline void write_kernel(byte_writer& out, const kernel_parameters& kernel) {
  const kernel_description& k = kernel.description;
  out.whole(k.kind == kernel_kind::custom   ? functor_code
            : k.map == map_kind::taylor     ? taylor_code
            : k.map == map_kind::fourier    ? fourier_code
            : k.kind == kernel_kind::matern ? matern_code
                                            : static_cast<int>(k.kind));
  out.whole(k.kind == kernel_kind::matern ? static_cast<int>(2 * k.smoothness) : k.degree);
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
void write_function(byte_writer& out, const decision_function<Scalar>& function) {
  out.whole(function.expansion() != nullptr ? 0 : 1);
  if (const auto* expansion = function.expansion()) {
    write_kernel(out, needs_functor(function) ? kernel_parameters() : expansion->kernel()->parameters());
    write_matrix(out, expansion->support());
    const samples<double>& coefficients = expansion->coefficients();
    holds_floats(coefficients)
        ? write_matrix(out, samples<float>(dense_matrix<float>(coefficients.dense().cast<float>())))
        : write_matrix(out, coefficients);
    out.number(expansion->allowance());
    return;
  }
  const kernel_parameters& kernel = function.weighted()->map()->kernel()->parameters();
  write_kernel(out, kernel);
  if (kernel.description.map == map_kind::fourier) {
    write_matrix(out, std::get<samples<Scalar>>(kernel.frequencies));
    out.whole(kernel.dense ? 1 : 0);
  }
  if (needs_functor(function)) write_matrix(out, function.weighted()->probes());
  write_matrix(out, to_samples(function.weighted()->weights()));
}

/// What format 1 lacks. Each section has a name, so a feature can add its own.
template <class Scalar>
void write_sections(byte_writer& out, const model_parts<Scalar>& parts) {
  const auto section = [&](bool wanted, std::string_view name) {
    if (wanted) out.array(name);
    return wanted;
  };
  if (section(true, "schema")) write_schema(out, parts.source);
  if (section(!parts.source.columns.empty(), "columns")) write_columns(out, parts.source);
  if (const auto& marks = parts.source.missing_marks; marks && section(true, "missing marks"))
    out.texts(*marks);
  if (section(parts.scaling.has_value(), "other columns"))
    out.whole(static_cast<int>(parts.scaling->others()));
  if (section(needs_functor(*parts.function), "probes")) out.array(fingerprint(*parts.function));
  section(parts.function->description().map == map_kind::nystroem, "landmarks");
  section(parts.probabilities.as_libsvm, "libsvm probabilities");
  section(parts.by_class, "by class");
  section(parts.function->expansion() != nullptr && holds_floats(parts.function->expansion()->coefficients()),
          "float coefficients");
  section(true, "end");
}

template <class Scalar>
std::string write_model(const model_parts<Scalar>& parts) {
  const thread_limit serial(1);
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
  out.texts(parts.source.label_names);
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
  out.whole(std::ssize(parts.probabilities.sigmoids));
  for (const platt_sigmoid& sigmoid : parts.probabilities.sigmoids) {
    for (const double value : {sigmoid.slope, sigmoid.offset}) out.number(value);
  }
  const auto& noise = parts.probabilities.noise_scale;
  out.array(noise ? list<double>{*noise} : list<double>());
  out.array(parts.probabilities.density_marks);
  write_sections(out, parts);
  write_function(out, *parts.function);
  out.whole(static_cast<std::int64_t>(checksum(out.bytes)));
  return std::move(out.bytes);
}

}  // namespace detail

/// The model's file, in memory. Of a functor of your own it holds only some values, to check it by.
template <class T, class Label>
std::string to_bytes(const model<T, Label>& trained) {
  return detail::write_model(detail::access::parts(trained));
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
