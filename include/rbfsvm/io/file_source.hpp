#pragma once

#include "../svm/row_source.hpp"
#include "csv.hpp"
#include "libsvm_data.hpp"

namespace rbfsvm {

/// A file as a source of rows, with what a `dataset` would tell about it.
template <class Matrix>
struct file_source {
  row_source<Matrix> rows;
  std::vector<std::string> label_names = {};
  std::vector<std::string> feature_names = {};
  std::optional<Index> label_column = {};
};

namespace detail {

/// `read(in, book, visitor)` makes one pass over the file.
template <class Matrix, class Options, class Read>
file_source<Matrix> open_source(const std::filesystem::path& path, const Options& options, const Read& read) {
  using T = typename Matrix::Scalar;
  open_for_reading(path);
  if (!std::filesystem::is_regular_file(path))
    fail<file_error>({path.string(), " cannot be read twice; save it to a file first"});
  const auto book = std::make_shared<label_book>(options.labels, options.label_names);
  const auto pass = [path = std::filesystem::absolute(path), written = std::filesystem::last_write_time(path),
                     read, book](const typename row_source<Matrix>::sink& add) {
    std::ifstream in = open_for_reading(path);
    read(in, *book, [&](const samples<T>& x, const list<double>& y) {
      add(x, y.empty() ? Eigen::VectorXd::Zero(x.rows()).eval()
                       : Eigen::Map<const Eigen::VectorXd>(y.data(), y.size()).eval());
    });
    if (std::filesystem::last_write_time(path) != written)
      fail<file_error>({path.string(), " has changed since it was opened"});
  };
  file_source<Matrix> source{row_source<Matrix>(pass)};
  if (source.rows.rows() == 0) fail<file_error>({path.string(), " has no rows of data"});
  if (!book->names().empty()) {  // the names are all known only now, and take their numbers in order
    Eigen::VectorXd none;
    book->sort(none);
    source = {row_source<Matrix>(pass), book->names()};
  }
  return source;
}

}  // namespace detail

/// Opens a LIBSVM file without loading it. Each pass of training reads it again.
template <real T = double>
file_source<sparse_matrix<T>> open_libsvm(const std::filesystem::path& path,
                                          const libsvm_options& options = {}) {
  return detail::open_source<sparse_matrix<T>>(
      path, options,
      [name = path.string(), options](std::istream& in, detail::label_book& book,
                                      detail::block_visitor<T> use) {
        detail::read_libsvm_blocks<T>(in, name, options, book, use);
      });
}

/// Opens a CSV file without loading it.
template <real T = double>
file_source<dense_matrix<T>> open_csv(const std::filesystem::path& path, const csv_options& options = {}) {
  auto source = detail::open_source<dense_matrix<T>>(
      path, options,
      [name = path.string(), options](std::istream& in, detail::label_book& book,
                                      detail::block_visitor<T> use) {
        detail::read_csv_blocks<T>(in, name, options, book, use);
      });
  std::ifstream in = detail::open_for_reading(path);
  detail::line_blocks blocks(in, path.string(), true);
  const detail::csv_layout layout = detail::read_layout(blocks, options);
  source.feature_names = layout.feature_names();
  source.label_column = layout.label;
  return source;
}

}  // namespace rbfsvm
