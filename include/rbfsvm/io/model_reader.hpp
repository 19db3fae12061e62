#pragma once

// Reads the model format that docs/model-format.md defines. Nothing in a file is trusted.

#include "function_reader.hpp"

namespace rbfsvm {
namespace detail {

/// Runs `read`, and reports whatever the library refuses in it as a fault of the file.
template <class Read>
auto blaming_file(std::string_view name, const Read& read) {
  const thread_limit serial(1);
  try {
    return read();
  } catch (const std::invalid_argument& error) {
    fail<file_error>({name, " cannot be loaded as a model: ",
                      std::string_view(error.what()).substr(std::string_view("rbfsvm: ").size())});
  }
}

template <class Scalar>
function_notes read_sections(byte_reader& in, model_parts<Scalar>& parts) {
  function_notes found;
  for (std::string name; (name = in.text()) != "end";) {
    if (name == "schema") {
      read_schema(in, parts.source);
    } else if (name == "columns") {
      read_columns(in, parts.source);
    } else if (name == "missing marks") {
      parts.source.missing_marks = in.texts();
    } else if (name == "other columns" && parts.scaling) {
      const Index others = in.whole("the rule for other columns", 0, static_cast<int>(other_columns::kept));
      parts.scaling = scaler(parts.dimension, parts.scaling->columns(), static_cast<other_columns>(others));
    } else if (name == "probes") {
      found.probes = in.array<double>();
    } else if (name == "landmarks") {
      found.landmarks = true;
    } else if (name == "by class") {
      parts.by_class = true;
    } else if (name == "float coefficients") {
      found.float_coefficients = true;
    } else if (name == "libsvm probabilities") {
      parts.probabilities.as_libsvm = true;
    } else {
      fail({"it has a section ", quote(name), " that this library does not know; upgrade the library"});
    }
  }
  return found;
}

template <class Scalar, class Stored>
model_parts<Scalar> read_parts(byte_reader& in, Index version, const given_functor<Scalar>& given) {
  model_parts<Scalar> parts;
  parts.type = static_cast<svm_type>(in.whole("the type", 0, static_cast<int>(svm_type::ridge)));
  parts.dimension = in.whole("the dimension", 0, max_index);
  parts.may_be_wider = in.flag("the width rule");
  parts.classes = in.array<double>();
  parts.precedence = in.array<int>();
  parts.biases = in.array<double>();
  parts.support_indices = in.array<int>();
  parts.source.label_names = in.texts();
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
  for (const double scale : in.array<double>()) parts.probabilities.noise_scale = scale;
  parts.probabilities.density_marks = in.array<double>();
  if (version == 1) take_schema_from(parts.notes, parts.source);
  // In format 1, only landmarks and LIBSVM's support vectors lack their training rows.
  const function_notes notes = version == 1
                                   ? function_notes{parts.support_indices.empty() && !parts.may_be_wider}
                                   : read_sections(in, parts);
  check_parts(parts);
  parts.function = in.flag("the form") ? read_weighted_features<Scalar, Stored>(in, parts, given)
                                       : read_expansion<Scalar, Stored>(in, parts, notes, given);
  expect(in.left() == 8, "there are bytes after its end");
  constexpr double rounding = sizeof(Scalar) + sizeof(Stored) < 16 ? 1e-4 : 1e-6;
  expect(!needs_functor(*parts.function) ||
             same_fingerprint(notes.probes, fingerprint(*parts.function), rounding),
         wrong_functor);
  return parts;
}

template <class T>
model<T> read_model(std::string_view bytes, std::string_view name, const given_functor<T>& given) {
  return blaming_file(name, [&] {
    expect(bytes.starts_with(model_magic),
           "it does not start as one; a LIBSVM model needs load_libsvm_model");
    byte_reader in(bytes.substr(model_magic.size()));
    expect(in.left() >= 24, "it is cut short");
    const Index version = in.whole("the version", 1, max_index);
    if (version > model_version)
      fail({"it has format version ", version, ", and this library reads up to ", model_version,
            "; upgrade the library"});
    const std::size_t body = bytes.size() - 8;
    expect(byte_reader(bytes.substr(body)).items<std::uint64_t>(1)[0] == checksum(bytes.substr(0, body)),
           "it is cut short or damaged");
    const Index scalar_bytes = in.whole("the scalar's size", 4, 8);
    expect(scalar_bytes % 4 == 0, "the scalar is neither float nor double");
    return model_from(scalar_bytes == 4 ? read_parts<T, float>(in, version, given)
                                        : read_parts<T, double>(in, version, given));
  });
}

/// A matrix type, or a scalar that stands for dense rows of it.
template <class X>
using rows_of = std::conditional_t<real<X>, dense_matrix<std::conditional_t<real<X>, X, double>>, X>;

/// Anything but the name of a stream.
template <class K, class X>
concept functor_on = !std::convertible_to<K, std::string_view> && kernel<K, rows_of<X>>;

}  // namespace detail

/// Whether these bytes start as a model file of this library does.
inline bool is_model_file(std::string_view bytes) { return bytes.starts_with(detail::model_magic); }

/// The model in these bytes, for samples of type T. In the type in which it was trained, it gives the same
/// scores to the last bit. Messages call the bytes `name`.
template <real T = double, class Label = double>
model<T, Label> from_bytes(std::string_view bytes, std::string_view name = "the input") {
  return model<T, Label>(detail::read_model<T>(bytes, name, {}));
}

/// The same for a model on your own functor or feature map, which is checked against values in the file. It
/// gets dense rows of the scalar X, or sparse ones if X is a `sparse_matrix`.
template <class X = double, class Label = double, detail::functor_on<X> K>
auto from_bytes(std::string_view bytes, const K& functor, std::string_view name = "the input") {
  using rows = detail::rows_of<X>;
  detail::given_functor<typename rows::Scalar> given{.kernel = detail::erase_kernel<rows>(functor),
                                                     .sparse = detail::sparse_eigen<rows>};
  if constexpr (feature_map<K, rows>)
    given.map = [&](Index dimension) { return detail::erase_map<rows>(functor, dimension); };
  return model<typename rows::Scalar, Label>(detail::read_model(bytes, name, given));
}

/// Reads the stream, which must be binary, to its end.
template <real T = double, class Label = double>
model<T, Label> load_model(std::istream& in, std::string_view name = "the stream") {
  return from_bytes<T, Label>(detail::read_all(in, name), name);
}

template <real T = double, class Label = double>
model<T, Label> load_model(const std::filesystem::path& path) {
  std::ifstream in = detail::open_for_reading(path);
  return load_model<T, Label>(in, detail::name_of(path));
}

template <class X = double, class Label = double, detail::functor_on<X> K>
auto load_model(std::istream& in, const K& functor, std::string_view name = "the stream") {
  return from_bytes<X, Label>(detail::read_all(in, name), functor, name);
}

template <class X = double, class Label = double, detail::functor_on<X> K>
auto load_model(const std::filesystem::path& path, const K& functor) {
  std::ifstream in = detail::open_for_reading(path);
  return load_model<X, Label>(in, functor, detail::name_of(path));
}

}  // namespace rbfsvm
