#pragma once

// Reads LIBSVM's data files.

#include "../data/pairwise.hpp"
#include "../tiles/tile.hpp"
#include "dataset.hpp"

namespace rbfsvm {

struct libsvm_options {
  /// The first column has index 0, as scikit-learn writes it by default, and not 1.
  bool zero_based = false;
  /// The matrix is at least this wide.
  Index columns = 0;
  label_kind labels = label_kind::automatic;
  /// Those of the training file, so that a test file's labels get the same numbers.
  std::vector<std::string> label_names = {};
  /// If there are any, these columns, from 0, are the features.
  std::vector<Index> chosen_columns = {};
  int threads = 0;  ///< 0 is OpenMP's default

  /// These options, for a later file with what the training file settled.
  [[nodiscard]] libsvm_options through(const schema& known) const {
    return {known.zero_based,  known.features,       detail::later_labels(known),
            known.label_names, known.chosen_columns, threads};
  }
};

/// For model files and range files.
struct libsvm_model_options {
  /// The first column has index 0, and not 1.
  bool zero_based = false;
};

/// A file that was read as one-based has an index 0.
struct zero_index_error : file_error {
  using file_error::file_error;
};

namespace detail {

/// The column of an index.
inline int column_of(long long index, bool zero_based, const file_place& place) {
  if (index == 0 && !zero_based) {
    fail<zero_index_error>(
        {place.file, ", line ", place.line,
         ": there is an index 0, but indices start at 1 unless the option zero_based is set"});
  }
  const long long column = index - (zero_based || index < 0 ? 0 : 1);
  if (column < 0 || column >= max_index)
    place.fail({"the index ", index, " is outside the range from 1 to ", max_index});
  return static_cast<int>(column);
}

/// Reads lines of index:value items into sparse rows.
template <class T>
class item_reader {
 public:
  item_reader(bool zero_based, std::string_view text) : zero_based_(zero_based) {
    rows_.reserve(count_of(':', text));
  }

  void add_row(std::string_view line, const file_place& place) {
    items_.clear();
    bool ascending = true;
    const char* last = line.data() + line.size();
    for (const char* next = line.data(); (next = std::find_if_not(next, last, is_blank)) != last;) {
      const char* start = next;
      long long index = 0;
      T value = 0;
      next = read_number(next, last, index);
      if (next == nullptr || next == last || *next != ':') reject({start, last}, place);
      // A blank may follow the colon, as in LIBSVM.
      next = read_number(std::find_if_not(next + 1, last, is_blank), last, value);
      if (next == nullptr || (next != last && !is_blank(*next))) reject({start, last}, place);
      const int column = column_of(index, zero_based_, place);
      ascending = ascending && (items_.empty() || items_.back().key < column);
      items_.push_back({column, value});
    }
    if (!ascending) sort_items(place);
    for (const entry<T>& item : items_) {
      if (item.value != 0) rows_.add(item.key, item.value);
    }
    rows_.end_row();
    if (!items_.empty()) cols_ = std::max<Index>(cols_, items_.back().key + 1);
  }

  [[nodiscard]] samples<T> finish(Index least_cols = 0) const {
    return rows_.finish(std::max(cols_, least_cols));
  }

 private:
  [[noreturn]] static void reject(std::string_view rest, const file_place& place) {
    const std::string_view item = take_word(rest);
    const std::size_t colon = item.find(':');
    if (colon == std::string_view::npos)
      place.fail({quote(item), " is not index:value; the line is cut short, or this is not a LIBSVM file"});
    if (!to_number<long long>(item.substr(0, colon)))
      place.fail({"the index in ", quote(item), " is not a whole number up to ", max_index});
    if (colon + 1 == item.size()) place.fail({quote(item), " has no value; the line may be cut short"});
    place.fail({"the value in ", quote(item), " is not a finite number that ",
                sizeof(T) == 4 ? "float" : "double", " can hold"});
  }

  void sort_items(const file_place& place) {
    std::sort(items_.begin(), items_.end(), [](const auto& a, const auto& b) { return a.key < b.key; });
    const auto twin = std::adjacent_find(items_.begin(), items_.end(),
                                         [](const auto& a, const auto& b) { return a.key == b.key; });
    if (twin != items_.end()) place.fail({"the index ", twin->key + (zero_based_ ? 0 : 1), " is repeated"});
  }

  bool zero_based_;
  sparse_builder<T> rows_;
  std::vector<entry<T>> items_;
  Index cols_ = 0;
};

template <class T>
samples<T> columns_of(const samples<T>& x, slice<Index> chosen) {
  sparse_builder<T> result;
  for (Index i = 0; i < x.rows(); ++i) {
    for (int j = 0; j < chosen.size(); ++j) {
      if (const double value = value_at(x.row(i), chosen[j]); value != 0)
        result.add(j, static_cast<T>(value));
    }
    result.end_row();
  }
  return result.finish(chosen.size());
}

template <class T>
parsed_block<T> parse_libsvm(const text_block& block, std::string_view name, const libsvm_options& options) {
  item_reader<T> items(options.zero_based, block.text);
  parsed_block<T> result;
  file_place place{name, block.first_line};
  for (std::string_view text = block.text; !text.empty(); ++place.line) {
    std::string_view line = take_line(text);
    if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);  // where files were joined
    line = line.substr(0, line.find('#'));
    const std::string_view label = take_word(line);
    if (label.empty()) continue;
    if (label.contains(':'))
      place.fail({"the line starts with ", quote(label), " where its label should be"});
    if (label.find_first_of(",;") != std::string_view::npos) {
      place.fail({"the label ", quote(label),
                  " holds a separator; this may be a CSV file, or have several labels to a row"});
    }
    line = trim(line);
    if (line.starts_with("qid:")) take_word(line);
    result.labels.push_back({label, place.line});
    items.add_row(line, place);
  }
  result.x = options.chosen_columns.empty() ? items.finish(options.columns)
                                            : columns_of(items.finish(), options.chosen_columns);
  return result;
}

template <class T>
void read_libsvm_blocks(line_blocks& blocks, const libsvm_options& options, label_book& book,
                        block_visitor<T> use) {
  require_range("columns", options.columns, 0, max_index);
  const thread_limit limit(options.threads);
  const std::string& name = blocks.name();
  const schema found{.zero_based = options.zero_based, .chosen_columns = options.chosen_columns};
  blocks.parse_all(
      blocks.next(), [&](const text_block& block) { return parse_libsvm<T>(block, name, options); },
      [&](const parsed_block<T>& block) {
        dataset<samples<T>> rows{block.x, book.numbers(block.labels, name)};
        use(rows, found);
      });
}

}  // namespace detail

/// Reads lines of `label index:value index:value ...`. Messages call the stream `name`.
template <real T = double>
dataset<sparse_matrix<T>> read_libsvm(std::istream& in, const libsvm_options& options = {},
                                      std::string_view name = "the stream") {
  const detail::thread_limit limit(options.threads);
  detail::label_book book(options.labels, options.label_names);
  return detail::collect<sparse_matrix<T>>(name, book, [&](detail::block_visitor<T> use) {
    detail::line_blocks blocks(in, name);
    detail::read_libsvm_blocks<T>(blocks, options, book, use);
  });
}

template <real T = double>
dataset<sparse_matrix<T>> read_libsvm(const std::filesystem::path& path, const libsvm_options& options = {}) {
  std::ifstream in = detail::open_for_reading(path);
  return read_libsvm<T>(in, options, detail::name_of(path));
}

/// Reads a later file, from a path or a stream, as the training file was read.
template <real T = double, class File, std::same_as<schema> Schema>
dataset<sparse_matrix<T>> read_libsvm(File&& file, const Schema& known) {
  return read_libsvm<T>(file, libsvm_options().through(known));
}

}  // namespace rbfsvm
