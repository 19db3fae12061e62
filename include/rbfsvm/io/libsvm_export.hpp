#pragma once

// Writes LIBSVM's model files.

#include "libsvm_model.hpp"

namespace rbfsvm {
namespace detail {

template <class T>
kernel_description check_exportable(const model_parts<T>& parts) {
  const auto refuse_if = [](bool present, std::string_view what) {
    if (present) fail({"LIBSVM's format cannot hold ", what, "; use the library's own (save_model)"});
  };
  refuse_if(parts.function->expansion() == nullptr, "weights on features");
  kernel_description kernel = parts.function->expansion()->kernel()->parameters().description;
  refuse_if(kernel.kind > kernel_kind::sigmoid || kernel.map != map_kind::none,
            "a Matern, Taylor or precomputed kernel, or your own functor");
  refuse_if(parts.has_many_targets(), "several targets");
  refuse_if(parts.scaling.has_value(), "a scaler");
  refuse_if(!parts.source.label_names.empty(), "text labels");
  refuse_if(!parts.notes.empty(), "notes");
  for (const double label : parts.classes)
    refuse_if(std::abs(label) > max_index, "labels beyond the range of int");
  return kernel;
}

/// The support vectors' lines, by the rank of their class.
template <class T>
list<list<std::string>> support_lines(const model_parts<T>& parts, const list<int>& precedence,
                                      bool zero_based) {
  const Index classes = precedence.size();
  const list<class_pair> pairs = class_pairs(classes);
  const samples<double>& coefficients = parts.function->expansion()->coefficients();
  list<list<std::string>> lines(classes);
  for (Index i = 0; i < coefficients.rows(); ++i) {
    const auto row = coefficients.row(i);
    if (row.size == 0) continue;
    const int own = class_of(row, pairs);
    list<double> against(classes);
    for (Index k = 0; k < row.size; ++k) {
      const auto [smaller, larger] = pairs[row.columns[k]];
      if (own != smaller && own != larger)
        fail(
            {"LIBSVM's format cannot hold landmarks that serve several classes; use the library's own "
             "(save_model)"});
      against[precedence[smaller + larger - own]] =
          precedence[larger] < precedence[smaller] ? row.values[k] : -row.values[k];
    }
    std::string& line = lines[precedence[own]].push_back({});
    for (Index b = 0; b < classes; ++b) {
      if (b == precedence[own]) continue;
      append_number(line, against[b]);
      line += ' ';
    }
    const auto sample = parts.function->expansion()->support().row(i);
    for (Index k = 0; k < sample.size; ++k) {
      if (sample.values[k] == 0) continue;
      append_number(line, sample.column(k) + (zero_based ? 0 : 1));
      line += ':';
      append_number(line, static_cast<double>(sample.values[k]));
      line += ' ';
    }
  }
  return lines;
}

template <class T>
std::string libsvm_text(const model_parts<T>& given, bool zero_based) {
  const model_parts<T> parts = by_pairs(given);
  const kernel_description kernel = check_exportable(parts);
  const bool classifier = is_classifier(parts.type);
  const svm_type type = parts.type == svm_type::ridge ? svm_type::svr : parts.type;  // which predicts alike
  const list<int> precedence = classifier ? parts.precedence : list<int>{1, 0};
  const list<int> order = places_in(precedence);
  const auto lines = support_lines(parts, precedence, zero_based);
  list<Index> counts;
  for (const auto& of_class : lines) counts.push_back(of_class.size());
  list<double> rho;
  const slice<platt_sigmoid> sigmoids = parts.probabilities.sigmoids;
  list<double> slopes;
  if (parts.probabilities.noise_scale) slopes = {*parts.probabilities.noise_scale};
  list<double> offsets;
  for_each_class_pair(precedence.size(), [&](Index, Index a, Index b) {
    const auto [k, sign] = output_of(order[a], order[b], precedence.size());
    rho.push_back(-sign * parts.biases[k]);
    if (sigmoids.empty()) return;
    slopes.push_back(-sigmoids[k].slope);
    offsets.push_back(-sign * sigmoids[k].offset);
  });
  std::string text =
      sentence({"svm_type ", libsvm_type_names.at(static_cast<std::size_t>(type)), "\nkernel_type ",
                libsvm_kernel_names.at(static_cast<std::size_t>(kernel.kind)), "\n"});
  const auto add = [&](bool wanted, std::string_view key, const auto& values) {
    if (!wanted) return;
    text += key;
    for (const auto value : values) append_number(text += ' ', value);
    text += '\n';
  };
  add(kernel.kind == kernel_kind::polynomial, "degree", list<Index>{kernel.degree});
  add(kernel.kind != kernel_kind::linear, "gamma", list<double>{kernel.gamma});
  add(kernel.kind == kernel_kind::polynomial || kernel.kind == kernel_kind::sigmoid, "coef0",
      list<double>{kernel.coef0});
  add(true, "nr_class", list<Index>{precedence.size()});
  add(true, "total_sv", list<Index>{std::accumulate(counts.begin(), counts.end(), Index{0})});
  add(true, "rho", rho);
  const list<double> labels = classifier ? gather(parts.classes, order) : list<double>();
  add(classifier, "label", list<Index>(labels.begin(), labels.end()));
  add(!slopes.empty(), "probA", slopes);
  add(!offsets.empty(), "probB", offsets);
  add(!parts.probabilities.density_marks.empty(), "prob_density_marks", parts.probabilities.density_marks);
  add(classifier, "nr_sv", counts);
  text += "SV\n";
  for (const auto& of_class : lines) {
    for (const std::string& line : of_class) (text += line) += '\n';
  }
  return text;
}

}  // namespace detail

/// Writes a model for LIBSVM, with every number in full. What that format cannot hold is refused.
template <class T, class Label>
void save_libsvm_model(const model<T, Label>& trained, std::ostream& out,
                       const libsvm_model_options& options = {}) {
  detail::write_all(out, detail::libsvm_text(detail::access::parts(trained), options.zero_based));
}

/// Replaces the file atomically.
template <class T, class Label>
void save_libsvm_model(const model<T, Label>& trained, const std::filesystem::path& path,
                       const libsvm_model_options& options = {}) {
  detail::replace_file(path, detail::libsvm_text(detail::access::parts(trained), options.zero_based));
}

}  // namespace rbfsvm
