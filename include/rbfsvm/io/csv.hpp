#pragma once

// Reads the rows of a CSV file.

#include "csv_encoder.hpp"

namespace rbfsvm {
namespace detail {

inline csv_layout read_layout(line_blocks& blocks, const csv_options& options) {
  blocks.mind_quotes();
  text_block first = blocks.next();
  // Wide rows need more text to show the layout.
  for (text_block more; count_of('\n', first.text) < 50 && !(more = blocks.next()).text.empty();)
    first.text += more.text;
  return {first, blocks.name(), options};
}

/// Parses the blocks on several threads, and passes them on in order, with their labels numbered.
template <class T>
void parse_blocks(line_blocks& blocks, csv_layout& layout, const csv_options& options, bool fills,
                  label_book& book, function_ref<void(csv_block<T>&)> use) {
  const thread_limit limit(options.threads);
  const row_parser<T> parser(layout, options, fills);
  label_tally labels;
  blocks.parse_all(
      std::move(layout.body), [&](const text_block& block) { return parser.parse(block, blocks.name()); },
      [&](csv_block<T>& block) {
        block.y = book.numbers(block.labels, blocks.name());
        if (!layout.doubt.empty()) labels.add(block.y);
        use(block);
      });
  if (!layout.doubt.empty() && labels.is_nearly_constant()) fail<file_error>({layout.doubt});
}

/// Reads in one pass, by the columns that the options know. Without those, every feature must be a number.
template <class T>
void read_csv_blocks(line_blocks& blocks, const csv_options& options, label_book& book,
                     block_visitor<T> use) {
  csv_layout layout = read_layout(blocks, options);
  for (table_column& column : layout.columns) {
    if (column.role == column_role::category && column.categories.empty()) column.role = column_role::number;
  }
  const csv_encoder<T> encoder(layout.columns, layout.columns, options);
  const schema found = layout.as_schema(options, layout.columns);
  parse_blocks<T>(blocks, layout, options, !options.columns.empty(), book, [&](csv_block<T>& block) {
    dataset<samples<T>> rows = encoder.encode(block);
    use(rows, found);
  });
}

/// Goes through a training file, shows `use` each block, and returns the schema.
template <class T>
schema survey_csv(line_blocks& blocks, csv_layout& layout, const csv_options& options, label_book& book,
                  function_ref<void(csv_block<T>&)> use) {
  csv_survey<T> survey(layout, options);
  parse_blocks<T>(blocks, layout, options, true, book, [&](csv_block<T>& block) {
    survey.add(block);
    use(block);
  });
  return layout.as_schema(options, survey.columns(blocks.name()));
}

/// Holds the blocks of a training file until all are surveyed.
template <class T>
void learn_csv_blocks(line_blocks& blocks, const csv_options& options, label_book& book,
                      block_visitor<T> use) {
  csv_layout layout = read_layout(blocks, options);
  std::deque<csv_block<T>> held;
  const schema found = survey_csv<T>(blocks, layout, options, book,
                                     [&](csv_block<T>& block) { held.push_back(std::move(block)); });
  const csv_encoder<T> encoder(layout.columns, found.columns, options);
  for (; !held.empty(); held.pop_front()) {
    dataset<samples<T>> rows = encoder.encode(held.front());
    use(rows, found);
  }
}

}  // namespace detail

/// Reads a table of numbers and categories, with one column of labels. Messages call the stream `name`.
template <real T = double>
dataset<dense_matrix<T>> read_csv(std::istream& in, const csv_options& options = {},
                                  std::string_view name = "the stream") {
  const detail::thread_limit limit(options.threads);
  detail::label_book book(options.labels, options.label_names);
  return detail::collect<dense_matrix<T>>(name, book, [&](detail::block_visitor<T> use) {
    detail::line_blocks blocks(in, name);
    (options.is_for_later_file() ? detail::read_csv_blocks<T> : detail::learn_csv_blocks<T>)(blocks, options,
                                                                                             book, use);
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
