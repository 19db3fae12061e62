#pragma once

// A data file as a source of rows.

#include "../svm/row_source.hpp"
#include "csv.hpp"
#include "libsvm_data.hpp"
#include "row_spool.hpp"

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

/// The passes over a data file. The first parse it, and fill a spool from which the later ones read.
template <class Matrix, class Options>
class file_passes {
  using T = typename Matrix::Scalar;
  using sink = typename row_source<Matrix>::sink;

 public:
  using reader = void(line_blocks&, const Options&, label_book&, block_visitor<T>);

  file_passes(const std::filesystem::path& path, const Options& options, reader* read)
      : path_(std::filesystem::absolute(path)), name_(name_of(path)), options_(options), read_(read) {}

  /// Learns the layout and the labels' names. Until `settle`, names are numbered as they come.
  void first_pass(const sink& add) {
    spool_.emplace();
    parse(book_, [&](const samples<T>& x, const Eigen::VectorXd& y, const schema& found) {
      if (!layout_) layout_ = found;
      add(x, y);
      spool_->add(x, y);
    });
  }

  /// Gives the names their final numbers. True if there are any, so that `first_pass` must be made again.
  bool settle() {
    Eigen::VectorXd none;
    book_.sort(none);
    return !book_.names().empty();
  }

  [[nodiscard]] schema completed(Index cols) const { return book_.completed(*layout_, cols); }

  void later_pass(const sink& add) const {
    if (spool_->is_whole()) {
      require_unchanged();
      return spool_->replay(add);
    }
    label_book own = book_;  // so that threads share nothing
    parse(own, [&](const samples<T>& x, const Eigen::VectorXd& y, const schema&) { add(x, y); });
  }

 private:
  void parse(label_book& book,
             function_ref<void(const samples<T>&, const Eigen::VectorXd&, const schema&)> use) const {
    std::ifstream in = open_for_reading(path_);
    line_blocks blocks(in, name_);
    read_(blocks, options_, book, [&](const dataset<samples<T>>& block, const schema& found) {
      use(block.x, block.y.size() > 0 ? block.y : Eigen::VectorXd::Zero(block.x.rows()), found);
    });
    require_unchanged();
  }

  void require_unchanged() const {
    std::error_code gone;
    if (std::filesystem::last_write_time(path_, gone) != written_)
      fail<file_error>({name_, " has changed since it was opened"});
  }

  std::filesystem::path path_;
  std::string name_;
  Options options_;
  reader* read_;
  std::filesystem::file_time_type written_ = std::filesystem::last_write_time(path_);
  label_book book_{options_.labels, options_.label_names};
  std::optional<schema> layout_;
  std::optional<row_spool<T>> spool_;
};

template <class Matrix, class Options>
file_source<Matrix> open_source(const std::filesystem::path& path, const Options& options,
                                typename file_passes<Matrix, Options>::reader* read) {
  require_rereadable(path);
  const auto passes = std::make_shared<file_passes<Matrix, Options>>(path, options, read);
  // A source makes its first pass when it is constructed, before any other thread can have it.
  const auto open = [&] {
    return row_source<Matrix>([passes, first = std::make_shared<bool>(true)](const auto& add) {
      if (!*first) return passes->later_pass(add);
      *first = false;
      passes->first_pass(add);
    });
  };
  file_source<Matrix> source{open()};
  if (source.rows.rows() == 0) fail<file_error>({detail::name_of(path), " has no rows of data"});
  if (passes->settle()) source.rows = open();
  describe(source, passes->completed(source.rows.cols()));
  return source;
}

}  // namespace detail

/// Opens a LIBSVM file without loading it.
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
