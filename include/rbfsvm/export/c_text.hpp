#pragma once

// The pieces of a C header. In them @ stands for the model's name, and $ for the suffix of <math.h>'s
// functions.

#include "../io/numbers.hpp"
#include "flat_model.hpp"

namespace rbfsvm::detail {

/// Collects C text, and counts the bytes of its tables.
class c_writer {
 public:
  c_writer(std::string name, bool in_double) : name_(std::move(name)), in_double_(in_double) {}

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] tally table_bytes() const { return bytes_; }

  void add(std::initializer_list<phrase> parts) {
    for (const char letter : sentence(parts)) {
      if (letter == '@') text_ += name_;
      if (letter == '$' && !in_double_) text_ += 'f';
      if (letter != '@' && letter != '$') text_ += letter;
    }
  }

  [[nodiscard]] std::string number(double value) const { return literal(value, in_double_); }

  static std::string literal(double value, bool in_double) {
    std::string digits;
    if (std::abs(value) < (in_double ? std::numeric_limits<double>::min() : 0x1p-126)) value = 0;
    in_double ? append_number(digits, value) : append_number(digits, static_cast<float>(value));
    return digits + (digits.find_first_of(".e") == std::string::npos ? ".0" : "") + (in_double ? "" : "f");
  }

  void numbers(std::string_view table, slice<double> values) { numbers(table, values, in_double_); }
  void numbers(std::string_view table, slice<double> values, bool in_double) {
    array(in_double ? "double" : "float", in_double ? 8 : 4, table, values.size(),
          [&](Index i) { return literal(values[i], in_double); });
  }

  /// In the smallest type that holds them.
  void counts(std::string_view table, const list<int>& values) {
    const int most =
        std::accumulate(values.begin(), values.end(), 0, [](int a, int b) { return std::max(a, b); });
    const int size = most < 256 ? 1 : most < 32768 ? 2 : 4;
    array(size == 1   ? "unsigned char"
          : size == 2 ? "short"
                      : "long",
          size, table, values.size(), [&](Index i) { return std::to_string(values[i]); });
  }

  /// Every byte that could mean something to C or to a comment is escaped.
  void texts(std::string_view table, const std::vector<std::string>& items) {
    array("char *const", 4, table, size_of(items), [&](Index i) {
      const std::string& item = items[static_cast<std::size_t>(i)];
      if (item.size() > 4095)
        fail({"a name in the model has ", item.size(), " bytes, and a string in C99 at most 4095"});
      bytes_ += std::ssize(item) + 1;
      std::string quoted = "\"";
      for (const char letter : item) {
        const int code = static_cast<unsigned char>(letter);
        const bool plain = code >= ' ' && code <= '~' && !std::string_view("\"\\?*").contains(letter);
        quoted += plain ? std::string(1, letter) : sentence({"\\", code / 64, code / 8 % 8, code % 8});
      }
      return quoted + "\"";
    });
  }

  /// `size` is the bytes of an item. C has no empty arrays, so those get a 0.
  void array(std::string_view type, int size, std::string_view table, Index count,
             function_ref<std::string(Index)> item) {
    add({"static const ", type, " @_", table, "[] = {", count == 0 ? "0" : ""});
    std::size_t line_start = 0;
    for (Index i = 0; i < count; ++i) {
      const std::string word = item(i);
      if (text_.size() + word.size() > line_start + 100) line_start = (text_ += "\n ").size();
      (text_ += ' ') += word + ',';
    }
    text_ += "};\n";
    bytes_ += tally{size} * count;
  }

  /// Writes the tables of x. Returns a loop over its row j that runs `body` on each column c and value v.
  std::string matrix(std::string_view table, const samples<double>& x, std::string_view body) {
    list<int> starts{0};
    list<int> columns;
    for (Index i = 0; i < x.rows() && x.is_sparse(); ++i) {
      columns.insert(columns.end(), x.row(i).columns, x.row(i).columns + x.row(i).size);
      starts.push_back(static_cast<int>(columns.size()));
    }
    numbers(table, {x.rows() > 0 ? x.row(0).values : nullptr, x.stored()});
    if (!x.is_sparse())
      return sentence({"for (long c = 0; c < ", x.cols(), "; ++c) {\n      const @_real v = @_", table,
                       "[j * ", x.cols(), " + c];\n      ", body, "\n    }"});
    counts(sentence({table, "_starts"}), starts);
    counts(sentence({table, "_columns"}), columns);
    return sentence({"for (long k = @_", table, "_starts[j]; k < @_", table,
                     "_starts[j + 1]; ++k) {\n      const long c = @_", table,
                     "_columns[k];\n      const @_real v = @_", table, "[k];\n      ", body, "\n    }"});
  }

 private:
  std::string name_;
  bool in_double_;
  std::string text_;
  tally bytes_ = 0;
};

inline constexpr std::string_view c_votes = R"(  @_real support[@_CLASSES] = {0};
  long pair = 0;
  for (int i = 0; i < @_CLASSES; ++i) {
    for (int j = i + 1; j < @_CLASSES; ++j, ++pair) {
      support[(scores[pair] > 0 || (scores[pair] >= 0 && @_ranks[j] > @_ranks[i])) ? j : i] += 1;
    }
  }
)";

inline constexpr std::string_view c_best_class = R"(  int best = 0;
  for (int i = 1; i < @_CLASSES; ++i) {
    if (support[i] > support[best] || (support[i] >= support[best] && @_ranks[i] < @_ranks[best])) best = i;
  }
  return @_labels[best];
)";

inline constexpr std::string_view c_softmax = R"(  @_real top = scores[0], sum = 0;
  for (int i = 1; i < @_CLASSES; ++i) top = fmax$(top, scores[i]);
  for (int i = 0; i < @_CLASSES; ++i) sum += p[i] = exp$(@_slopes[0] * (scores[i] - top));
  for (int i = 0; i < @_CLASSES; ++i) p[i] /= sum;
)";

/// The sweeps of Wu, Lin and Weng, with each entry of their matrix found from the pairs' probabilities r.
inline constexpr std::string_view c_coupling = R"(  @_real hp[@_CLASSES], diagonal[@_CLASSES];
  for (int i = 0; i < @_CLASSES; ++i) p[i] = (@_real)1 / @_CLASSES;
  for (int sweep = 0; sweep < 100 || sweep < @_CLASSES; ++sweep) {
    @_real level = 0, worst = 0;
    for (int i = 0; i < @_CLASSES; ++i) {
      hp[i] = diagonal[i] = 0;
      for (int j = 0; j < @_CLASSES; ++j) {
        const @_real lost = @_beats(r, j, i);
        diagonal[i] += lost * lost;
        hp[i] += lost * (lost * p[i] - (1 - lost) * p[j]);
      }
      level += p[i] * hp[i];
    }
    for (int i = 0; i < @_CLASSES; ++i) worst = fmax$(worst, fabs$(hp[i] - level));
    if (worst < tolerance) break;
    for (int n = 0; n < @_CLASSES; ++n) {
      const int i = @_order[n];
      level = 0;
      for (int j = 0; j < @_CLASSES; ++j) level += p[j] * hp[j];
      const @_real step = (level - hp[i]) / diagonal[i];
      p[i] += step;
      hp[i] += step * diagonal[i];
      for (int j = 0; j < @_CLASSES; ++j) {
        hp[j] = (hp[j] - step * @_beats(r, i, j) * @_beats(r, j, i)) / (1 + step);
        p[j] /= 1 + step;
      }
    }
  }
)";

inline constexpr std::string_view c_beats = R"(
static inline @_real @_beats(const @_real *r, long i, long j) {
  if (i == j) return 0;
  return i > j ? r[j * (2 * @_CLASSES - j - 1) / 2 + i - j - 1] : 1 - r[i * (2 * @_CLASSES - i - 1) / 2 + j - i - 1];
}
)";

inline constexpr std::string_view c_self_test = R"(
/* 1 if the scores of the stored rows are those that the library gave, and otherwise 0. */
static inline int @_self_test(void) {
  for (long i = 0; i < @_PROBES; ++i) {
    @_real scores[@_SCORES];
    @_scores(@_probes + i * @_FEATURES, scores);
    for (long k = 0; k < @_SCORES; ++k) {
      if (!(fabs$(scores[k] - @_expected[i * @_SCORES + k]) <= @_TOLERANCE)) return 0;
    }
  }
  return 1;
}
)";

}  // namespace rbfsvm::detail
