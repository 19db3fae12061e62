#pragma once

// Writes a model as one C99 header.

#include "../io/atomic_file.hpp"
#include "../io/files.hpp"
#include "c_text.hpp"
#include "probes.hpp"

namespace rbfsvm {

struct c_header {
  std::string text;
  /// Float would have moved a score by more than the model allows: in the arithmetic, or already in the
  /// input.
  bool computes_in_double = false;
  bool takes_double = false;
  std::int64_t table_bytes = 0;
  /// In arrays, at the deepest call. The compiler and <math.h> add a little.
  std::int64_t stack_bytes = 0;
};

namespace detail {

/// Wider rows are scaled again at each use, so that they take no stack.
inline constexpr Index most_buffered_features = 256;

inline void write_c_scores(c_writer& out, const flat_model& flat, const list<double>& biases,
                           bool takes_double) {
  list<double> from;
  list<double> factors;
  list<double> to;
  for (const column_scale& own : flat.inputs) {
    from.push_back(takes_double ? own.from : static_cast<double>(static_cast<float>(own.from)));
    factors.push_back(own.factor);
    to.push_back(own(from.back()));
  }
  out.numbers("from", from, takes_double);
  out.numbers("factors", factors);
  out.numbers("to", to);
  out.numbers("biases", biases);
  const bool buffered = flat.inputs.size() <= most_buffered_features;
  const std::string z = buffered ? "z[c]" : "@_scaled(x, c)";
  const bool radial = flat.kind == term_kind::gaussian || flat.kind == term_kind::matern;
  const bool by_differences = radial && !flat.points.is_sparse();
  const bool by_lengths = flat.kind == term_kind::series || (radial && !by_differences);
  const bool needs_norm = by_lengths || flat.kind == term_kind::monomial;
  if (by_lengths || flat.kind == term_kind::wave) out.numbers("offsets", flat.offsets);
  const std::string weigh = out.matrix("weights", flat.weights, "scores[c] += v * value;");
  const std::string step = by_differences ? "const @_real step = " + z + " - v;\n      sum += step * step;"
                           : flat.kind == term_kind::monomial
                               ? "for (int n = (int)v; n > 0; --n) sum *= " + z + ";"
                               : "sum += v * " + z + ";";
  const std::string measure = flat.kind == term_kind::column ? "const long c = j;\n    sum = " + z + ";"
                                                             : out.matrix("points", flat.points, step);
  out.add(
      {"\nstatic inline @_real @_scaled(const @_input *x, long c) {\n"
       "  return (@_real)(x[c] - @_from[c]) * @_factors[c] + @_to[c];\n}\n\n"
       "static inline void @_add_term(long j, @_real value, @_real *scores) {\n    ",
       weigh,
       "\n}\n\n"
       "static inline void @_scores(const @_input *x, @_real *scores) {\n"});
  if (buffered)
    out.add(
        {"  @_real z[@_FEATURES + 1];\n  for (long c = 0; c < @_FEATURES; ++c) z[c] = @_scaled(x, c);\n"});
  if (needs_norm)
    out.add({"  @_real norm = 0;\n  for (long c = 0; c < @_FEATURES; ++c) norm += ", z, " * ", z, ";\n"});
  out.add({"  for (long k = 0; k < @_SCORES; ++k) scores[k] = @_biases[k];\n  for (long j = 0; j < ",
           flat.kind == term_kind::column ? flat.weights.rows() : flat.points.rows(),
           "; ++j) {\n    @_real sum = ", flat.kind == term_kind::monomial ? "exp$(-norm / 2)" : "0",
           ";\n    ", measure, "\n    "});
  const std::string shifted = "sum + " + out.number(flat.coef0);
  switch (flat.kind) {
    case term_kind::gaussian:
      out.add(
          {"@_add_term(j, exp$(", by_differences ? "-sum" : "2 * sum - norm - @_offsets[j]", "), scores);"});
      break;
    case term_kind::matern:
      out.add({"const @_real r = sqrt$(", by_differences ? "sum" : "fmax$(norm + @_offsets[j] - 2 * sum, 0)",
               ");\n    @_add_term(j, ",
               flat.degree > 1   ? "(1 + r + r * r / 3) * "
               : flat.degree > 0 ? "(1 + r) * "
                                 : "",
               "exp$(-r), scores);"});
      break;
    case term_kind::power:
      out.add({"@_add_term(j, pow$(", shifted, ", ", out.number(flat.degree), "), scores);"});
      break;
    case term_kind::tangent:
      out.add({"@_add_term(j, tanh$(", shifted, "), scores);"});
      break;
    case term_kind::series:
      out.add({"@_real term = exp$(-(norm + @_offsets[j]) / 2), value = term;\n    for (int n = 1; n <= ",
               flat.degree, "; ++n) value += term *= sum / (@_real)n;\n    @_add_term(j, value, scores);"});
      break;
    case term_kind::wave:
      out.add(
          {"@_add_term(2 * j, cos$(sum + @_offsets[j]), scores);\n    @_add_term(2 * j + 1, sin$(sum + "
           "@_offsets[j]), scores);"});
      break;
    default:
      out.add({"@_add_term(j, sum, scores);"});
  }
  out.add({"\n  }\n}\n\n"});
}

/// The function from scores to probabilities. Returns the numbers that it keeps on the stack.
inline Index write_c_probabilities(c_writer& out, const calibration& known, const list<int>& ranks,
                                   bool by_class) {
  const Index classes = ranks.size();
  const bool shared = by_class && known.sigmoids.size() == 1;
  const bool coupled = classes > 2 && !shared;
  list<double> slopes;
  list<double> shifts;
  for (const platt_sigmoid& own : known.sigmoids) {
    slopes.push_back(own.slope);
    shifts.push_back(own.offset);
  }
  slopes.empty() ? out.numbers("marks", known.density_marks) : out.numbers("slopes", slopes);
  if (!slopes.empty() && !shared) out.numbers("shifts", shifts);
  if (coupled) out.counts("order", places_in(ranks));
  out.add(
      {coupled ? c_beats : "", "\nstatic inline void @_from_scores(const @_real *scores, @_real *p) {\n"});
  if (slopes.empty()) {
    out.add(
        {"  int below = 0;\n  while (below < 10 && @_marks[below] <= scores[0]) ++below;\n  p[1] = below == "
         "0 ? ",
         out.number(0.001), " : below == 10 ? ", out.number(0.999),
         " : (@_real)below / 10;\n  p[0] = 1 - p[1];\n"});
  } else if (shared) {
    out.add({c_softmax});
  } else {
    out.add({"  @_real r[", slopes.size(),
             "];\n  long pair = 0;\n  for (int i = 0; i < @_CLASSES; ++i) {\n"
             "    for (int j = i + 1; j < @_CLASSES; ++j, ++pair) {\n      const @_real logit = "
             "@_slopes[pair] * ",
             by_class ? "(scores[j] - scores[i])" : "scores[pair]",
             " + @_shifts[pair];\n      r[pair] = fmin$(fmax$(1 / (1 + exp$(-logit)), ", out.number(1e-7),
             "), ", out.number(1 - 1e-7), ");\n    }\n  }\n"});
    if (coupled)
      out.add({"  const @_real tolerance = ",
               out.number(known.as_libsvm ? 0.005 / static_cast<double>(classes) : 1e-7), ";\n", c_coupling});
    if (!coupled) out.add({"  p[0] = 1 - r[0];\n  p[1] = r[0];\n"});
  }
  out.add(
      {"}\n\n/* p gets the probability of each of @_labels. */\nstatic inline void @_probabilities(const "
       "@_input *x, @_real *p) {\n"
       "  @_real scores[@_SCORES];\n  @_scores(x, scores);\n  @_from_scores(scores, p);\n}\n\n"});
  return coupled ? slopes.size() + 2 * classes : 1;
}

/// Returns the numbers that its functions keep on the stack, beside the scores.
template <class T>
Index write_c_predictions(c_writer& out, const model_parts<T>& parts) {
  if (parts.has_many_targets()) return 0;
  const calibration& known = parts.probabilities;
  const bool wide = largest_magnitude(parts.classes) > 32767;
  const std::string label = is_regressor(parts.type) ? "@_real" : wide ? "long long" : "int";
  const bool by_probability = !known.sigmoids.empty() && !known.as_libsvm;
  if (!is_regressor(parts.type))
    out.array(label, wide ? 8 : 4, "labels", parts.classes.size(),
              [&](Index i) { return std::to_string(std::llround(parts.classes[i])); });
  if (is_classifier(parts.type)) out.counts("ranks", parts.precedence);
  const Index stack = known.sigmoids.empty() && known.density_marks.empty()
                          ? 0
                          : write_c_probabilities(out, known, parts.precedence, parts.by_class);
  out.add({"\nstatic inline ", label,
           " @_predict(const @_input *x) {\n  @_real scores[@_SCORES];\n  @_scores(x, scores);\n"});
  if (is_classifier(parts.type)) {
    out.add({by_probability   ? "  @_real support[@_CLASSES];\n  @_from_scores(scores, support);\n"
             : parts.by_class ? "  const @_real *support = scores;\n"
                              : c_votes,
             c_best_class, "}\n\n"});
  } else {
    out.add({is_regressor(parts.type) ? "  return scores[0];\n}\n\n"
                                      : "  return @_labels[scores[0] > 0];\n}\n\n"});
  }
  const auto add_names = [&](std::string_view what, const std::vector<std::string>& names) {
    if (names.empty()) return;
    out.texts(sentence({what, "_names"}), names);
    out.add({"static inline const char *@_", what, "_name(long number) { return number >= 0 && number < ",
             names.size(), " ? @_", what, "_names[number] : \"\"; }\n"});
  };
  if (is_classifier(parts.type)) add_names("label", parts.source.label_names);
  add_names("feature", parts.source.feature_names);
  return stack + parts.classes.size();
}

inline void check_c_name(std::string_view name) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (name.empty() || name.size() > 40 || !letters.contains(name[0]) ||
      name.find_first_not_of(sentence({letters, "0123456789_"})) != std::string_view::npos)
    fail({"the name must be a letter and then up to 39 letters, digits or underscores, as in C"});
}

template <class T>
c_header c_header_of(const model_parts<T>& parts, std::string_view name) {
  check_c_name(name);
  const thread_limit serial(1);
  const flat_model flat = flatten(parts);
  const dense_matrix<double> z = probe_points(flat);
  dense_matrix<T> probes = raw_rows(flat, z).template cast<T>();
  dense_matrix<double> expected = outputs_of(parts, to_samples(probes));
  const double spread = std::sqrt((expected.array() - expected.mean()).square().mean());
  const double known = parts.function->expansion() != nullptr ? parts.function->expansion()->allowance() : 0;
  const double allowance = known > 0 ? known
                                     : score_allowance * (is_classifier(parts.type)           ? 1
                                                          : parts.type == svm_type::one_class ? 1e-2
                                                                                              : spread);
  const auto holds = [&](double error) { return precise_enough(HUGE_VAL, allowance, [&] { return error; }); };

  c_header result;
  result.takes_double = !(probes.array().abs() < T{1e30F}).all();
  if (!result.takes_double) {
    const dense_matrix<T> rounded = probes.template cast<float>().template cast<T>();
    const dense_matrix<double> moved = outputs_of(parts, to_samples(rounded));
    result.takes_double = !holds((moved - expected).template lpNorm<Eigen::Infinity>());
    if (!result.takes_double) std::tie(probes, expected) = std::tie(rounded, moved);
  }
  result.computes_in_double = result.takes_double || !holds(float_error(flat, parts.biases, z));

  const Index width = parts.dimension;
  const Index kept =
      std::clamp<Index>(1024 / (width + expected.cols()), 1, std::min<Index>(probes.rows(), 4));
  const double tolerance = 2 * allowance + 1e-9 * expected.template lpNorm<Eigen::Infinity>();
  c_writer body(std::string(name), result.computes_in_double);
  body.add({"#define @_FEATURES ", width, "\n#define @_CLASSES ", parts.classes.size(), "\n#define @_SCORES ",
            expected.cols(), "\n#define @_PROBES ", kept, "\n#define @_TOLERANCE ", body.number(tolerance),
            "\ntypedef ", result.takes_double ? "double" : "float", " @_input;\ntypedef ",
            result.computes_in_double ? "double" : "float", " @_real;\n\n"});
  write_c_scores(body, flat, parts.biases, result.takes_double);
  const Index after_scores = write_c_predictions(body, parts);
  body.numbers("probes", list<double>(probes.data(), probes.data() + kept * width), result.takes_double);
  body.numbers("expected", {expected.data(), kept * expected.cols()});
  body.add({c_self_test});
  result.table_bytes = body.table_bytes();
  result.stack_bytes =
      (result.computes_in_double ? 8 : 4) *
      tally{expected.cols() + after_scores + (width <= most_buffered_features ? width + 1 : 0)};

  c_writer head(std::string(name), result.computes_in_double);
  head.add(
      {"/* A model from rbfsvm. It needs only <math.h>, and no heap. x is the @_FEATURES raw features of one "
       "row.\n *\n",
       parts.has_many_targets() ? "" : " *   @_predict(x)\n *     gives ",
       parts.has_many_targets()    ? ""
       : is_regressor(parts.type)  ? "its value.\n"
       : is_classifier(parts.type) ? "its label.\n"
                                   : "1 if it is normal, or -1.\n",
       " *   @_scores(x, scores)\n *     writes @_SCORES decision values",
       parts.by_class              ? ", one for each class"
       : is_classifier(parts.type) ? ", for the pairs of classes (0, 1), (0, 2), ..., positive for the later"
                                   : "",
       ".\n *\n * Its tables take ", result.table_bytes, " bytes, and its arrays on the stack ",
       result.stack_bytes, ".\n * It ",
       result.takes_double ? "takes and computes in double, because rounding a row to float would move a "
                             "score too far"
       : result.computes_in_double ? "computes in double, because float could move a score too far"
                                   : "computes in float",
       ".\n */\n#ifndef @_INCLUDED\n#define @_INCLUDED\n\n#include <math.h>\n\n"});
  result.text = head.text() + body.text() + "\n#endif\n";
  return result;
}

}  // namespace detail

/// The model as a C99 header, in which every identifier starts with `name` and an underscore.
template <class T, class Label>
c_header to_c_header(const model<T, Label>& trained, std::string_view name) {
  return detail::c_header_of(detail::access::parts(trained), name);
}

/// Also replaces the file, atomically.
template <class T, class Label>
c_header save_c_header(const model<T, Label>& trained, std::string_view name,
                       const std::filesystem::path& path) {
  c_header header = to_c_header(trained, name);
  detail::replace_file(path, header.text);
  return header;
}

}  // namespace rbfsvm
