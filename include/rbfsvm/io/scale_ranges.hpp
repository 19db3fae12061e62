#pragma once

// Reads the range file of LIBSVM's svm-scale.

#include "../data/scaler.hpp"
#include "libsvm_data.hpp"

namespace rbfsvm {

/// What a range file from `svm-scale -s` holds.
struct scale_ranges {
  scaler features;
  /// The map of the targets, if they were scaled too. A model trained on them predicts scaled targets.
  std::optional<column_scale> target;
};

inline scale_ranges read_scale_ranges(std::istream& in, const libsvm_model_options& options = {},
                                      std::string_view name = "the stream") {
  const std::string whole = detail::read_text(in, name);
  if (whole.empty()) detail::fail<file_error>({name, " is empty"});
  std::string_view text = whole;
  detail::file_place place{name, 0};
  const auto next_line = [&] {
    std::string_view line;
    for (; line.empty() && !text.empty(); ++place.line) line = detail::trim(detail::take_line(text));
    return line;
  };
  const auto range = [&](std::string_view line) {
    std::string_view rest = line;
    const auto least = to_number(detail::take_word(rest));
    const auto most = to_number(detail::trim(rest));
    if (!least || !most || *most < *least)
      place.fail({detail::quote(line), " stands where two numbers in ascending order should be"});
    return std::array{*least, *most};
  };
  const auto between = [&](int column, std::array<double, 2> from, std::array<double, 2> to) {
    const column_scale scale{column, from[0], (to[1] - to[0]) / (from[1] - from[0]), to[0]};
    if (!std::isfinite(scale(0) + scale(1))) place.fail({"the range is too narrow or too wide to scale by"});
    return scale;
  };
  std::optional<column_scale> target;
  std::string section = detail::lower_case(next_line());
  if (section == "y") {
    const auto limits = range(next_line());
    target = between(0, range(next_line()), limits);
    section = detail::lower_case(next_line());
  }
  if (section != "x") place.fail({detail::quote(section), " stands where a range file has the line x"});
  const auto limits = range(next_line());
  std::vector<column_scale> columns;
  int last = -1;
  for (std::string_view line; !(line = next_line()).empty();) {
    const std::string_view word = detail::take_word(line);
    const auto index = to_number<long long>(word);
    if (!index) place.fail({detail::quote(word), " stands where an index should be"});
    const int column = detail::column_of(*index, options.zero_based, place);
    if (column <= std::exchange(last, column))
      place.fail({"the index ", *index, " is repeated or out of order"});
    if (const auto seen = range(line); seen[0] < seen[1]) columns.push_back(between(column, seen, limits));
  }
  return {scaler(last + 1, std::move(columns)), target};
}

inline scale_ranges read_scale_ranges(const std::filesystem::path& path,
                                      const libsvm_model_options& options = {}) {
  std::ifstream in = detail::open_for_reading(path);
  return read_scale_ranges(in, options, detail::name_of(path));
}

}  // namespace rbfsvm
