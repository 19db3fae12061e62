#pragma once

#include <deque>

#include "csv_layout.hpp"

namespace rbfsvm {
namespace detail {

template <class T>
struct csv_block : parsed_block<T> {
  std::deque<std::string> rewritten;  ///< labels whose decimal comma became a point
};

template <class T>
csv_block<T> parse_csv(const text_block& block, std::string_view name, const csv_layout& layout) {
  csv_block<T> result;
  const auto values = std::make_shared<list<T>>();
  list<std::string_view> cells;
  file_place place{name, block.first_line};
  Index rows = 0;
  Index lines = 0;
  for (std::string_view text = block.text; !text.empty(); place.line += lines) {
    const std::size_t before = text.size();
    lines = take_record(text, layout.separator, cells);
    if (lines == 0) place.fail({"a quote in ", layout.describe(cells.size()), " or the one before is not closed, or has text after it"});
    if (cells.empty() || (cells.size() != layout.width && cells[0].starts_with("# ")) || cells[0] == "\x1a") continue;
    if (cells.size() > layout.width) place.fail({"there are ", cells.size(), " cells, but other rows have ", layout.width, "; check for a stray separator"});
    cells.resize(layout.width);
    if (rows++ == 0) values->reserve(layout.features.size() * static_cast<Index>(before / (before - text.size()) + 16));
    for (const Index j : layout.features) {
      const std::optional<T> value = cell_number<T>(cells[j], layout.decimal_mark);
      if (!value && cells[j].empty()) place.fail({layout.describe(j), " is empty or absent; fill it in, or remove the row"});
      if (!value) {
        place.fail({layout.describe(j), " holds ", quote(cells[j]), ", which is not a finite number",
                    any_number(cells[j]) ? " that fits, with the decimal mark of the first rows" : "; correct it, or remove the row"});
      }
      values->push_back(*value);
    }
    if (!layout.label) continue;
    std::string_view label = cells[*layout.label];
    if (layout.decimal_mark != '.' && label.find(layout.decimal_mark) != std::string_view::npos && cell_number(label, layout.decimal_mark)) {
      std::string& copy = result.rewritten.emplace_back(label);
      copy[copy.find(layout.decimal_mark)] = '.';
      label = copy;
    }
    result.labels.push_back({label, place.line});
  }
  result.x = samples<T>(dense_view<T>(values->data(), rows, layout.features.size()), values);
  return result;
}

inline csv_layout read_layout(line_blocks& blocks, const csv_options& options) {
  text_block first = blocks.next();
  // Wide rows need more text to show the layout.
  for (text_block more; std::count(first.text.begin(), first.text.end(), '\n') < 50 && !(more = blocks.next()).text.empty();) first.text += more.text;
  return {first, blocks.name(), options};
}

template <class T>
csv_layout read_csv_blocks(std::istream& in, const std::string& name, const csv_options& options, label_book& book, block_visitor<T> use) {
  line_blocks blocks(in, name, true);
  csv_layout layout = read_layout(blocks, options);
  blocks.parse_all(std::move(layout.body), [&](const text_block& block) { return parse_csv<T>(block, name, layout); },
                   [&](const csv_block<T>& block) { use(block.x, book.numbers(block.labels, name)); });
  return layout;
}

}  // namespace detail

/// Reads a table of numbers with one column of labels. Messages call the stream `name`.
template <real T = double>
dataset<dense_matrix<T>> read_csv(std::istream& in, const csv_options& options = {}, const std::string& name = "the stream") {
  detail::label_book book(options.labels, options.label_names);
  std::optional<detail::csv_layout> layout;
  auto data = detail::collect<dense_matrix<T>>(name, book, 0, [&](detail::block_visitor<T> use) {
    layout = detail::read_csv_blocks<T>(in, name, options, book, use);
  });
  data.feature_names = layout->feature_names();
  data.label_column = layout->label;
  return data;
}

template <real T = double>
dataset<dense_matrix<T>> read_csv(const std::filesystem::path& path, const csv_options& options = {}) {
  std::ifstream in = detail::open_for_reading(path);
  return read_csv<T>(in, options, path.string());
}

}  // namespace rbfsvm
