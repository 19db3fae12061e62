#pragma once

// LIBSVM's model files. There the classes stand in the file's own order, a pair's first class is its positive
// side, and the bias is -rho. A support vector of class a keeps its coefficient against class b in column
// b - 1 if b > a, and in column b otherwise.

#include "libsvm_data.hpp"
#include "model_reader.hpp"

namespace rbfsvm {

namespace detail {

inline constexpr std::array<std::string_view, 5> libsvm_type_names{"c_svc", "nu_svc", "one_class",
                                                                   "epsilon_svr", "nu_svr"};
inline constexpr std::array<std::string_view, 4> libsvm_kernel_names{"linear", "polynomial", "rbf",
                                                                     "sigmoid"};

/// The output that holds the pair of classes a and b, and the sign that makes a its positive side.
inline std::pair<Index, double> output_of(Index a, Index b, Index classes) {
  return {pair_number(std::min(a, b), std::max(a, b), classes), a > b ? 1.0 : -1.0};
}

/// The lines before `SV`.
class libsvm_header {
 public:
  libsvm_header(std::string_view& text, file_place& place) {
    constexpr std::string_view keys[] = {"svm_type", "kernel_type",        "degree", "gamma", "coef0",
                                         "nr_class", "total_sv",           "rho",    "label", "probA",
                                         "probB",    "prob_density_marks", "nr_sv"};
    for (;; ++place.line) {
      if (text.empty()) place.fail({"the file ends before the line SV; it is cut short"});
      std::string_view line = take_line(text);
      const std::string_view key = take_word(line);
      if (key == "SV") break;
      if (key.empty()) continue;
      if (!std::ranges::contains(keys, key)) place.fail({quote(key), " is not a key of a LIBSVM model"});
      if (!lines_.insert({key, {trim(line), place}}).second) place.fail({quote(key), " is repeated"});
    }
    end_ = place;
    ++place.line;
  }

  [[nodiscard]] bool has(std::string_view key) const { return lines_.contains(key); }

  template <class T = double>
  [[nodiscard]] list<T> numbers(std::string_view key, Index count) const {
    auto [rest, place] = line(key);
    list<T> values;
    for (std::string_view word; !(word = take_word(rest)).empty();) {
      const auto value = to_number<T>(word);
      if (!value) place.fail({quote(word), " is not a number that ", key, " can have"});
      values.push_back(*value);
    }
    if (values.size() != count)
      place.fail({key, " has ", values.size(), " values, but ", count, " are expected"});
    return values;
  }

  template <class Names>
  [[nodiscard]] int choice(std::string_view key, const Names& names) const {
    const auto [word, place] = line(key);
    const auto found = std::find(names.begin(), names.end(), word);
    if (found == names.end()) place.fail({"the ", key, " ", quote(word), " is not supported"});
    return static_cast<int>(found - names.begin());
  }

  [[nodiscard]] kernel_description kernel() const {
    kernel_description k{static_cast<kernel_kind>(choice("kernel_type", libsvm_kernel_names))};
    if (k.kind == kernel_kind::polynomial) k.degree = numbers<int>("degree", 1)[0];
    if (k.kind != kernel_kind::linear) k.gamma = numbers("gamma", 1)[0];
    if (k.kind == kernel_kind::polynomial || k.kind == kernel_kind::sigmoid) k.coef0 = numbers("coef0", 1)[0];
    return k;
  }

 private:
  [[nodiscard]] std::pair<std::string_view, file_place> line(std::string_view key) const {
    if (!has(key)) end_.fail({"the header has no ", key});
    return lines_.at(key);
  }

  std::map<std::string_view, std::pair<std::string_view, file_place>> lines_;
  file_place end_;
};

/// The classes, biases and probabilities.
template <class T>
model_parts<T> parts_from(const libsvm_header& header) {
  model_parts<T> parts{.type = static_cast<svm_type>(header.choice("svm_type", libsvm_type_names)),
                       .may_be_wider = true};
  const bool classifier = is_classifier(parts.type);
  const Index classes = require_range("nr_class", header.numbers<int>("nr_class", 1)[0], classifier ? 1 : 2,
                                      classifier ? max_classes : 2);
  const Index pairs = pair_count(classes);
  const list<double> rho = header.numbers("rho", pairs);
  parts.biases.resize(pairs);
  if (header.has("prob_density_marks"))
    parts.probabilities.density_marks = header.numbers("prob_density_marks", 10);
  if (!classifier) {
    parts.biases[0] = -rho[0];
    if (parts.type == svm_type::one_class) parts.classes = {-1, 1};
    parts.precedence = indices(parts.classes.size());
    if (header.has("probA")) parts.probabilities.noise_scale = header.numbers("probA", 1)[0];
    return parts;
  }
  const list<int> labels = header.numbers<int>("label", classes);
  parts.precedence = indices(classes);
  std::sort(parts.precedence.begin(), parts.precedence.end(),
            [&](int a, int b) { return labels[a] < labels[b]; });
  for (const int rank : parts.precedence) parts.classes.push_back(labels[rank]);
  const bool calibrated = header.has("probA") || header.has("probB");
  const list<double> slopes = calibrated ? header.numbers("probA", pairs) : list<double>();
  const list<double> offsets = calibrated ? header.numbers("probB", pairs) : list<double>();
  list<platt_sigmoid> sigmoids(slopes.size());
  const list<int> order = places_in(parts.precedence);
  for_each_class_pair(classes, [&](Index pair, Index a, Index b) {
    const auto [k, sign] = output_of(order[a], order[b], classes);
    parts.biases[k] = -sign * rho[pair];
    if (calibrated) sigmoids[k] = {-slopes[pair], -sign * offsets[pair]};
  });
  parts.probabilities = {.sigmoids = std::move(sigmoids), .as_libsvm = calibrated};
  return parts;
}

template <class T>
model_parts<T> parse_libsvm_model(std::string_view text, std::string_view name, bool zero_based) {
  const bool ends_a_line = trim(text).ends_with('\n') || text.ends_with(' ');
  file_place place{name, 1};
  const libsvm_header header(text, place);
  model_parts<T> parts = parts_from<T>(header);
  check_parts(parts);
  const kernel_description kernel = header.kernel();
  const bool classifier = is_classifier(parts.type);
  const Index classes = classifier ? parts.classes.size() : 2;
  const list<int> total = header.numbers<int>("total_sv", 1);
  const list<int> counts = classifier ? header.numbers<int>("nr_sv", classes) : total;
  expect(*std::min_element(counts.begin(), counts.end()) >= 0 &&
             std::accumulate(counts.begin(), counts.end(), Index{0}) == total[0],
         "nr_sv does not add up to total_sv");
  const list<int> order = classifier ? places_in(parts.precedence) : list<int>{1, 0};
  item_reader<T> items(zero_based, text);
  sparse_builder<double> coefficients;
  list<double> against(classes);
  int row = 0;
  for (Index a = 0; a < counts.size(); ++a) {
    for (int left = counts[a]; left > 0; ++place.line) {
      if (text.empty())
        place.fail({"the file ends after ", row, " of ", total[0], " support vectors; it is cut short"});
      std::string_view line = trim(take_line(text));
      if (line.empty()) continue;
      for (Index b = 0; b < classes; ++b) {
        if (b == a) continue;
        const std::string_view word = take_word(line);
        const auto value = to_number(word);
        if (!value)
          place.fail({quote(word), " stands where one of ", classes - 1, " coefficients should be"});
        against[order[b]] = *value * output_of(order[std::min(a, b)], order[std::max(a, b)], classes).second;
      }
      for (Index k = 0; k < classes; ++k) {
        if (k != order[a] && (against[k] != 0 || classes == 2))
          coefficients.add(static_cast<int>(output_of(order[a], k, classes).first), against[k]);
      }
      coefficients.end_row();
      items.add_row(line, place);
      ++row;
      --left;
    }
  }
  if (text.find_first_not_of(" \t\r\n") != std::string_view::npos)
    place.fail({"there are more support vectors than the ", total[0], " of total_sv"});
  if (!ends_a_line)
    file_place{name, place.line - 1}.fail(
        {"the last line has no end, so the file may be cut short; if it is whole, add a newline"});
  const samples<T> support = items.finish();
  check_rows(support, "a support vector");
  parts.dimension = support.cols();
  parts.source.zero_based = zero_based;
  // The file does not tell the spread of a regressor's targets, so only a classifier may use float.
  parts.function = make_expansion(make_kernel<T>({kernel}), support, coefficients.finish(parts.outputs()),
                                  classifier ? score_allowance : 0);
  return parts;
}

}  // namespace detail

/// A LIBSVM model of any of the five types, on the linear, polynomial, RBF or sigmoid kernel. The file does
/// not say how wide the samples were, so dense ones may be wider than `dimension()`.
template <real T = double>
model<T> load_libsvm_model(std::istream& in, const libsvm_model_options& options = {},
                           std::string_view name = "the stream") {
  const std::string text = detail::read_text(in, name);
  return detail::blaming_file(name, [&] {
    return detail::model_from(detail::parse_libsvm_model<T>(text, name, options.zero_based));
  });
}

template <real T = double>
model<T> load_libsvm_model(const std::filesystem::path& path, const libsvm_model_options& options = {}) {
  std::ifstream in = detail::open_for_reading(path);
  return load_libsvm_model<T>(in, options, detail::name_of(path));
}

}  // namespace rbfsvm
