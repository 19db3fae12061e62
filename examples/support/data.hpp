#pragma once

#include <rbfsvm/io/file_source.hpp>

#include "program.hpp"

// Reads LIBSVM or CSV files. What is settled from the training file travels with the model as notes, so that
// later files are read in the same way.

namespace support {

using notes = std::map<std::string, std::string>;

/// How a training file was read.
struct file_convention {
  std::optional<bool> zero_based = {};
  std::optional<Index> label_column = {};
  Index features = 0;
  std::vector<std::string> label_names = {};
  std::vector<std::string> feature_names = {};

  template <class File>
  void learn_from(const File& file, Index cols) {
    label_column = file.label_column;
    features = cols;
    label_names = file.label_names;
    feature_names = file.feature_names;
  }

  [[nodiscard]] notes as_notes() const {
    notes result{{"index base", zero_based.value_or(false) ? "0" : "1"}};
    if (label_column) result["label column"] = std::to_string(*label_column);
    for (std::size_t j = 0; j < feature_names.size(); ++j)
      result["feature " + std::to_string(j)] = feature_names[j];
    return result;
  }

  template <class Model>
  static file_convention of(const Model& model) {
    const notes& saved = model.notes();
    file_convention result{.zero_based = saved.contains("index base") && saved.at("index base") == "0",
                           .features = model.parts().may_be_wider ? 0 : model.dimension(),
                           .label_names = model.label_names()};
    if (saved.contains("label column"))
      result.label_column = rbfsvm::detail::to_number<Index>(saved.at("label column"));
    for (std::string key; saved.contains(key = "feature " + std::to_string(result.feature_names.size()));)
      result.feature_names.push_back(saved.at(key));
    return result;
  }
};

/// A file that can be opened again. A pipe is read into memory.
class input_file {
 public:
  explicit input_file(std::string path) : path_(std::move(path)) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path_, ignored)) return;
    std::ifstream in = rbfsvm::detail::open_for_reading(path_);
    piped_ = rbfsvm::detail::read_all(in, path_);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] std::unique_ptr<std::istream> open() const {
    if (piped_) return std::make_unique<std::istringstream>(*piped_);
    return std::make_unique<std::ifstream>(rbfsvm::detail::open_for_reading(path_));
  }

  /// LIBSVM, if a line's second word is index:value, or if no line has a second word.
  [[nodiscard]] bool is_libsvm() const {
    using rbfsvm::detail::take_word;
    const std::string start = rbfsvm::detail::line_blocks(*open(), path_, false).next().text;
    bool labels_alone = true;
    for (std::string_view text = start; !text.empty();) {
      std::string_view line = rbfsvm::detail::take_line(text);
      line = line.substr(0, line.find('#'));
      const bool separated = take_word(line).find_first_of(",;|") != std::string_view::npos;
      const std::string_view item = take_word(line);
      const std::string_view index = item.substr(0, item.find(':'));
      if (!separated && index.size() < item.size() && (index == "qid" || rbfsvm::detail::to_number(index)) &&
          item.find_first_of(",;") == std::string_view::npos)
        return true;
      labels_alone = labels_alone && !separated && item.empty();
    }
    return labels_alone;
  }

 private:
  std::string path_;
  std::optional<std::string> piped_;
};

template <class T>
struct table {
  rbfsvm::samples<T> x;
  Eigen::VectorXd y;
};

/// The command-line options about data files, and reading by them.
class data_reader {
 public:
  file_convention convention;
  rbfsvm::label_kind labels = rbfsvm::label_kind::classes;
  bool labels_matter = true;  ///< a one-class model takes any

  void add_options(CLI::App& app) {
    auto* group = app.add_option_group("Data files");
    group->add_option("--label-column", label_column_,
                      "CSV: the label's column, by name or by number from 1");
    group->add_option("--separator", separator_, "CSV: one of , ; | tab space")
        ->check(CLI::IsMember({",", ";", "|", "tab", "space"}));
    group->add_option("--ignore", ignored_, "CSV: names of columns to leave out, with commas")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->take_all()
        ->default_str("");
    group->add_flag("--no-label", no_label_, "CSV: every column is a feature, as for one-class training");
    group->add_flag("--decimal-comma", decimal_comma_, "CSV: a comma marks the decimals");
    group->add_flag_callback(
        "--header", [&] { header_ = true; }, "CSV: the first row holds names");
    group->add_flag_callback(
        "--no-header", [&] { header_ = false; }, "CSV: the first row is data");
    group->add_flag("--text-labels", text_labels_, "Take labels as names, exactly as they stand");
    group->add_flag("--zero-based", zero_based_,
                    "LIBSVM: indices start at 0, though the training file has no 0");
  }

  /// `attempt()` reads a training file. A LIBSVM file with an index 0 is zero-based.
  template <class Attempt>
  auto settling_base(const Attempt& attempt) {
    try {
      return attempt();
    } catch (const rbfsvm::zero_index_error&) {
      convention.zero_based = true;
      return attempt();
    }
  }

  template <class T>
  table<T> read_training(const input_file& file) {
    const auto keep = [&](auto data) {
      convention.learn_from(data, data.x.cols());
      return table<T>{rbfsvm::samples<T>(std::move(data.x)), std::move(data.y)};
    };
    if (!file.is_libsvm()) return keep(rbfsvm::read_csv<T>(*file.open(), csv(), file.path()));
    return settling_base([&] { return keep(rbfsvm::read_libsvm<T>(*file.open(), libsvm(), file.path())); });
  }

  /// Passes on a later file in batches of about `values` stored values. A CSV file may lack labels.
  template <class T>
  void read_batches(const input_file& file,
                    const std::function<void(const rbfsvm::samples<T>&, const Eigen::VectorXd&)>& use,
                    Index values = 1'000'000) const {
    namespace detail = rbfsvm::detail;
    const bool any_label = !convention.label_names.empty() || !labels_matter;
    detail::label_book book(any_label ? libsvm().labels : rbfsvm::label_kind::numbers,
                            convention.label_names);
    detail::list<rbfsvm::samples<T>> parts;
    detail::list<double> y;
    Index rows = 0;
    Index waiting = 0;
    const auto flush = [&] {
      if (!labels_matter && !book.names().empty()) y.clear();
      use(parts[0].is_sparse() ? rbfsvm::samples<T>(detail::stack<rbfsvm::sparse_matrix<T>>(parts, 0))
                               : rbfsvm::samples<T>(detail::stack<rbfsvm::dense_matrix<T>>(parts, 0)),
          Eigen::VectorXd::Map(y.data(), y.size()));
      parts.clear();
      y.clear();
      waiting = 0;
    };
    const auto add = [&](const rbfsvm::samples<T>& x, const detail::list<double>& more) {
      parts.push_back(x);
      y.append(more);
      rows += x.rows();
      waiting += x.stored() + x.rows();
      if (waiting >= values) flush();
    };
    try {
      if (file.is_libsvm()) {
        detail::read_libsvm_blocks<T>(*file.open(), file.path(), libsvm(), book, add);
      } else {
        detail::read_csv_blocks<T>(*file.open(), file.path(), csv(), book, add);
      }
    } catch (const rbfsvm::zero_index_error&) {
      throw std::runtime_error(file.path() +
                               " has an index 0, but the training file was read as starting at 1; if both "
                               "start at 0, train with --zero-based");
    }
    if (rows == 0) throw std::runtime_error(file.path() + " has no rows of data");
    if (waiting > 0) flush();
  }

  template <class T>
  [[nodiscard]] table<T> read_test(const input_file& file) const {
    table<T> all;
    read_batches<T>(
        file,
        [&](const rbfsvm::samples<T>& x, const Eigen::VectorXd& y) {
          all = {x, y};
        },
        std::numeric_limits<Index>::max());
    if (all.y.size() == 0) throw std::runtime_error(file.path() + " has no column of labels");
    return all;
  }

  [[nodiscard]] rbfsvm::libsvm_options libsvm() const {
    return {.zero_based = convention.zero_based.value_or(false) || zero_based_,
            .labels = text_labels_ ? rbfsvm::label_kind::text : labels};
  }

  [[nodiscard]] rbfsvm::csv_options csv() const {
    rbfsvm::csv_options options{.separator = separator_ == "tab"     ? '\t'
                                             : separator_ == "space" ? ' '
                                                                     : separator_[0],
                                .decimal_mark = decimal_comma_ ? ',' : '\0',
                                .header = header_,
                                .labels = no_label_ ? rbfsvm::label_kind::none : libsvm().labels,
                                .features = convention.features,
                                .feature_names = convention.feature_names};
    options.ignored_columns = ignored_;
    options.usual_label_column = convention.label_column;
    if (const auto number = rbfsvm::detail::to_number<Index>(label_column_)) {
      if (*number == 0) throw std::invalid_argument("--label-column counts from 1");
      options.label_column = *number > 0 ? *number - 1 : *number;
    } else if (!label_column_.empty()) {
      options.label_column = label_column_;
    }
    return options;
  }

  /// The convention to save.
  [[nodiscard]] notes as_notes() const {
    file_convention settled = convention;
    settled.zero_based = libsvm().zero_based;
    return settled.as_notes();
  }

 private:
  std::string label_column_;
  std::string separator_;
  std::vector<std::string> ignored_;
  bool no_label_ = false;
  bool decimal_comma_ = false;
  std::optional<bool> header_;
  bool text_labels_ = false;
  bool zero_based_ = false;
};

}  // namespace support
