#pragma once

// Reads the rows of a CSV file.

#include <deque>

#include "csv_layout.hpp"

namespace rbfsvm {
namespace detail {

template <class T>
struct csv_block : parsed_block<T> {
  std::deque<std::string> rewritten;  ///< labels whose decimal comma became a point
};

/// The usual row, in one pass: bare numbers and a bare label, in the order of the layout. Any other is left
/// as it is, for the general path.
template <class T>
bool take_plain_row(std::string_view& text, const csv_layout& layout, std::vector<T>& values,
                    std::string_view& label) {
  const std::size_t size = values.size();
  const char* next = text.data();
  const char* last = next + text.size();
  const Index label_column = layout.label.value_or(-1);
  for (Index j = 0; j < layout.width && next != nullptr; ++j) {
    if (j == label_column) {
      const char* end =
          std::find_if(next, last, [&](char c) { return c == layout.separator || c == '\n' || c == '"'; });
      label = trim({next, end});
      next = label.empty() ? nullptr : end;
    } else {
      next = read_number(next, last, values.emplace_back());
    }
    const bool ends_row = j + 1 == layout.width;
    if (next != nullptr && next != last && ends_row && *next == '\r') ++next;
    next =
        next != nullptr && next != last && *next == (ends_row ? '\n' : layout.separator) ? next + 1 : nullptr;
  }
  if (next == nullptr) values.resize(size);
  if (next != nullptr) text = {next, last};
  return next != nullptr;
}

template <class T>
csv_block<T> parse_csv(const text_block& block, std::string_view name, const csv_layout& layout) {
  csv_block<T> result;
  const auto values = std::make_shared<std::vector<T>>();
  list<std::string_view> cells;
  file_place place{name, block.first_line};
  Index rows = 0;
  Index lines = 0;
  values->reserve(count_of(layout.separator, block.text) + 16);
  const bool plain = layout.decimal_mark == '.' && layout.separator != ' ' &&
                     std::is_sorted(layout.features.begin(), layout.features.end()) &&
                     layout.features.size() + (layout.label ? 1 : 0) == layout.width;
  for (std::string_view text = block.text; !text.empty(); place.line += lines) {
    std::string_view plain_label;
    lines = 1;
    if (plain && take_plain_row(text, layout, *values, plain_label)) {
      ++rows;
      if (layout.label) result.labels.push_back({plain_label, place.line});
      continue;
    }
    lines = take_record(text, layout.separator, cells);
    if (lines == 0)
      place.fail({"a quote in ", layout.describe(cells.size()),
                  " or the one before is not closed, or has text after it"});
    if (cells.empty() || (cells.size() != layout.width && cells[0].starts_with("# ")) || cells[0] == "\x1a")
      continue;
    if (cells.size() > layout.width)
      place.fail({"there are ", cells.size(), " cells, but other rows have ", layout.width,
                  "; check for a stray separator"});
    cells.resize(layout.width);
    ++rows;
    for (const Index j : layout.features) {
      const std::optional<T> value = cell_number<T>(cells[j], layout.decimal_mark);
      if (!value && cells[j].empty())
        place.fail({layout.describe(j), " is empty or absent; fill it in, or remove the row"});
      if (!value) {
        place.fail({layout.describe(j), " holds ", quote(cells[j]), ", which is not a finite number",
                    any_number(cells[j])
                        ? " that fits, with the decimal mark of the first rows"
                        : "; correct it, or leave the column out with ignored_columns (--ignore)"});
      }
      values->push_back(*value);
    }
    if (!layout.label) continue;
    std::string_view label = cells[*layout.label];
    if (layout.decimal_mark != '.' && label.find(layout.decimal_mark) != std::string_view::npos &&
        cell_number(label, layout.decimal_mark)) {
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
  blocks.mind_quotes();
  text_block first = blocks.next();
  // Wide rows need more text to show the layout.
  for (text_block more; count_of('\n', first.text) < 50 && !(more = blocks.next()).text.empty();)
    first.text += more.text;
  return {first, blocks.name(), options};
}

template <class T>
void read_csv_blocks(line_blocks& blocks, const csv_options& options, label_book& book,
                     block_visitor<T> use) {
  const thread_limit limit(options.threads);
  csv_layout layout = read_layout(blocks, options);
  const schema found = layout.as_schema(options);
  label_tally labels;
  blocks.parse_all(
      std::move(layout.body),
      [&](const text_block& block) { return parse_csv<T>(block, blocks.name(), layout); },
      [&](const csv_block<T>& block) {
        const list<double> y = book.numbers(block.labels, blocks.name());
        if (!layout.doubt.empty()) labels.add(y);
        use(block.x, y, found);
      });
  if (!layout.doubt.empty() && labels.is_nearly_constant()) fail<file_error>({layout.doubt});
}

}  // namespace detail

/// Reads a table of numbers with one column of labels. Messages call the stream `name`.
template <real T = double>
dataset<dense_matrix<T>> read_csv(std::istream& in, const csv_options& options = {},
                                  std::string_view name = "the stream") {
  const detail::thread_limit limit(options.threads);
  detail::label_book book(options.labels, options.label_names);
  return detail::collect<dense_matrix<T>>(name, book, [&](detail::block_visitor<T> use) {
    detail::line_blocks blocks(in, name);
    detail::read_csv_blocks<T>(blocks, options, book, use);
  });
}

template <real T = double>
dataset<dense_matrix<T>> read_csv(const std::filesystem::path& path, const csv_options& options = {}) {
  std::ifstream in = detail::open_for_reading(path);
  return read_csv<T>(in, options, detail::name_of(path));
}

/// Reads a later file, from a path or a stream, as the training file was read.
template <real T = double, class File, std::same_as<schema> Schema>
dataset<dense_matrix<T>> read_csv(File&& file, const Schema& known) {
  return read_csv<T>(file, csv_options().through(known));
}

}  // namespace rbfsvm
