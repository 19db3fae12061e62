#pragma once

// A data file as a source of rows, read again on each pass.

#include "../svm/row_source.hpp"
#include "csv.hpp"
#include "libsvm_data.hpp"

namespace rbfsvm {

/// The `rows`, and what a `dataset` would tell about them.
template <class Matrix>
struct file_source {
  row_source<Matrix> rows;
  std::vector<std::string> label_names = {};
  std::vector<std::string> feature_names = {};
  std::optional<Index> label_column = {};
  rbfsvm::schema schema = {};
  Index unlabelled_rows = 0;
};

namespace detail {

inline void require_rereadable(const std::filesystem::path& path) {
  open_for_reading(path);
  if (!std::filesystem::is_regular_file(path))
    fail<file_error>({name_of(path), " cannot be read twice; save it to a file first"});
}

/// `read(blocks, options, book, visitor)` makes one pass over the file.
template <class Matrix, class Options, class Read>
file_source<Matrix> open_source(const std::filesystem::path& path, const Options& options, Read read) {
  using T = typename Matrix::Scalar;
  using sink = typename row_source<Matrix>::sink;
  require_rereadable(path);
  const auto pass = [path = std::filesystem::absolute(path), name = detail::name_of(path),
                     written = std::filesystem::last_write_time(path), options,
                     read](label_book& book, schema* layout, const sink& add) {
    std::ifstream in = open_for_reading(path);
    line_blocks blocks(in, name);
    read(blocks, options, book, [&](const dataset<samples<T>>& block, const schema& found) {
      if (layout != nullptr) *std::exchange(layout, nullptr) = found;
      add(block.x, block.y.size() > 0 ? block.y : Eigen::VectorXd::Zero(block.x.rows()));
    });
    if (std::filesystem::last_write_time(path) != written)
      fail<file_error>({name, " has changed since it was opened"});
  };
  // The first pass learns the labels' names, and later ones each get a copy of them, so threads share
  // nothing.
  struct learned {
    label_book book;
    schema layout = {};
    bool settled = false;
  };
  const auto known = std::make_shared<learned>(learned{{options.labels, options.label_names}});
  const auto any_pass = [pass, known](const sink& add) {
    if (!known->settled) return pass(known->book, &known->layout, add);
    label_book own = known->book;
    pass(own, nullptr, add);
  };
  file_source<Matrix> source{row_source<Matrix>(any_pass)};
  if (source.rows.rows() == 0) fail<file_error>({detail::name_of(path), " has no rows of data"});
  Eigen::VectorXd none;
  known->book.sort(none);
  known->settled = true;
  if (!known->book.names().empty())
    source.rows = row_source<Matrix>(any_pass);  // now they have their numbers
  describe(source, known->book.completed(known->layout, source.rows.cols()));
  return source;
}

}  // namespace detail

/// Opens a LIBSVM file without loading it. Each pass of training reads it again.
template <real T = double>
file_source<sparse_matrix<T>> open_libsvm(const std::filesystem::path& path,
                                          const libsvm_options& options = {}) {
  return detail::open_source<sparse_matrix<T>>(path, options, detail::read_libsvm_blocks<T>);
}

/// Opens a CSV file without loading it.
template <real T = double>
file_source<dense_matrix<T>> open_csv(const std::filesystem::path& path, const csv_options& options = {}) {
  csv_options settled = options;
  Index unlabelled = 0;
  if (!options.is_for_later_file()) {
    detail::require_rereadable(path);
    std::ifstream in = detail::open_for_reading(path);
    detail::line_blocks blocks(in, detail::name_of(path));
    detail::label_book book(options.labels, options.label_names);
    detail::csv_layout layout = detail::read_layout(blocks, options);
    const schema found = detail::survey_csv<T>(blocks, layout, options, book,
                                               [&](auto& block) { unlabelled += block.unlabelled_rows; });
    settled.columns = found.columns;
    if (found.label_column) settled.label_column = *found.label_column;
  }
  auto source = detail::open_source<dense_matrix<T>>(path, settled, detail::read_csv_blocks<T>);
  source.unlabelled_rows = unlabelled;
  return source;
}

}  // namespace rbfsvm
