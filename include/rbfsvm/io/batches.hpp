#pragma once

// Reads a LIBSVM or CSV file of any length through a schema, a batch of rows at a time.

#include <functional>

#include "csv.hpp"
#include "libsvm_data.hpp"

namespace rbfsvm {

enum class data_format { libsvm, csv };

struct batch_options {
  /// By default as `format_of` finds it.
  std::optional<data_format> format = {};
  /// What the schema leaves open in a CSV file.
  csv_options csv = {};
  /// A batch ends soon after it has this many stored values and rows together.
  Index values = 1'000'000;
  int threads = 0;
};

namespace detail {

template <class T>
using batch_visitor = std::type_identity_t<std::function<void(const dataset<samples<T>>&)>>;

/// LIBSVM, if on some line every word after the first is index:value, or if no line has a second word.
inline data_format format_of_start(std::string_view text) {
  const auto is_item = [](std::string_view word) {
    const std::string_view index = word.substr(0, word.find(':'));
    return index.size() < word.size() && (index == "qid" || to_number(index)) &&
           word.find_first_of(",;") == std::string_view::npos;
  };
  bool labels_alone = true;
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find_first_of("\r\n"), text.size());
    std::string_view line = text.substr(0, std::min(end, text.substr(0, end).find('#')));
    if (take_word(line).find_first_of(",;|") != std::string_view::npos) {
      labels_alone = false;
      continue;
    }
    Index items = 0;
    std::string_view word;
    for (; is_item(word = take_word(line)); ++items) {
      if (word.ends_with(':')) take_word(line);  // a blank may follow the colon
    }
    constexpr Index beyond_doubt = 8;  // items in a row, on a line that may be damaged or cut short
    if ((items > 0 && word.empty()) || items >= beyond_doubt) return data_format::libsvm;
    labels_alone = labels_alone && items == 0 && word.empty();
  }
  return labels_alone ? data_format::libsvm : data_format::csv;
}

}  // namespace detail

/// Tells the two formats apart by their first lines, which it takes from the stream.
inline data_format format_of(std::istream& in, std::string_view name = "the stream") {
  return detail::format_of_start(detail::line_blocks(in, name).peek());
}

/// Calls `use(batch)` on the rows in order. A batch is a `dataset<samples<T>>`, and its `y` is empty if a CSV
/// file has no labels. A label name that the schema lacks gets the next number.
template <real T = double>
void read_batches(std::istream& in, const schema& known, const detail::batch_visitor<T>& use,
                  const batch_options& options = {}, std::string_view name = "the stream") {
  const detail::thread_limit limit(options.threads);
  detail::line_blocks blocks(in, name);
  const bool csv =
      (options.format ? *options.format : detail::format_of_start(blocks.peek())) == data_format::csv;
  const csv_options table = options.csv.through(known);
  detail::label_book book(table.labels, known.label_names);
  detail::block_pile<T> pile;
  Index rows = 0;
  Index unlabelled = 0;
  detail::tally waiting = 0;
  const auto flush = [&] {
    auto batch = csv ? pile.template take<samples<T>, dense_matrix<T>>()
                     : pile.template take<samples<T>, sparse_matrix<T>>();
    detail::describe(batch, book.completed(std::move(batch.schema), batch.x.cols()));
    waiting = 0;
    use(batch);
  };
  const auto add = [&](dataset<samples<T>>& block, const schema& found) {
    rows += block.x.rows();
    unlabelled += block.unlabelled_rows;
    waiting += block.x.stored() + block.x.rows();
    pile.add(block, found);
    if (waiting > 0 && waiting >= options.values) flush();
  };
  csv ? detail::read_csv_blocks<T>(blocks, table, book, add)
      : detail::read_libsvm_blocks<T>(blocks, libsvm_options().through(known), book, add);
  if (rows == 0) detail::fail_on_no_rows(name, unlabelled);
  if (waiting > 0) flush();
}

template <real T = double>
void read_batches(const std::filesystem::path& path, const schema& known, const detail::batch_visitor<T>& use,
                  const batch_options& options = {}) {
  std::ifstream in = detail::open_for_reading(path);
  read_batches<T>(in, known, use, options, detail::name_of(path));
}

}  // namespace rbfsvm
