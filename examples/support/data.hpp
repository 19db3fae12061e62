#pragma once

// Reads LIBSVM or CSV files by the command line's options. Later files go through the training file's schema.

#include "program.hpp"

namespace support {

inline std::ifstream open_file(const std::string& path) {
  std::ifstream in(path_of(path), std::ios::binary);
  if (!in || std::filesystem::is_directory(path_of(path)))
    throw std::system_error(in ? EISDIR : errno, std::generic_category(), "cannot read " + path);
  return in;
}

/// `-` is standard input.
inline std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  path == "-" ? bytes << std::cin.rdbuf() : bytes << open_file(path).rdbuf();
  return std::move(bytes).str();
}

/// A file that can be opened again. A pipe is read into memory.
class input_file {
 public:
  explicit input_file(std::string path) : path_(std::move(path)) {
    std::error_code ignored;
    if (path_ == "-" || !std::filesystem::is_regular_file(path_of(path_), ignored)) piped_ = read_file(path_);
    if (path_ == "-") path_ = "standard input";
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] std::unique_ptr<std::istream> open() const {
    if (piped_) return std::make_unique<std::istringstream>(*piped_);
    return std::make_unique<std::ifstream>(open_file(path_));
  }

 private:
  std::string path_;
  std::optional<std::string> piped_;
};

template <class T>
struct table {
  rbfsvm::samples<T> x;
  Eigen::VectorXd y;
  std::vector<rbfsvm::missing_value> missing = {};
  Index unlabelled_rows = 0;
};

/// Such as: column 3 ('age').
inline std::string column_place(Index position, const std::string& name) {
  return sentence({"column ", position + 1, name.empty() ? "" : " (" + quote(name) + ")"});
}

inline std::string label_place(const rbfsvm::schema& schema) {
  return column_place(schema.label_column.value_or(0), schema.label_heading);
}

class data_reader {
 public:
  /// Before the training file is read, only its kind of label and its index base count.
  rbfsvm::schema schema{.labels = rbfsvm::label_kind::classes};

  void add_options(CLI::App& app) {
    auto* group = app.add_option_group("Data files");
    options_ = group;
    group->add_option("--label-column", label_column_,
                      "CSV: the label's column, by name or by number from 1");
    group->add_option("--separator", separator_, "CSV: one of , ; | tab space")
        ->check(CLI::IsMember({",", ";", "|", "tab", "space"}));
    add_list(*group, "--ignore", roles_[rbfsvm::column_role::ignored],
             "CSV: columns to leave out, by name or number, with commas");
    add_list(*group, "--id", roles_[rbfsvm::column_role::id],
             "CSV: columns that name the rows, and go with the predictions");
    add_list(*group, "--categorical", roles_[rbfsvm::column_role::category],
             "CSV: columns to encode one-hot");
    add_list(*group, "--numeric", roles_[rbfsvm::column_role::number],
             "CSV: columns that are features as they stand");
    add_list(*group, "--missing", missing_marks_,
             "CSV: words that mean a missing value, in place of ?, NA, NaN and the like");
    group->add_flag("--no-missing", no_missing_, "CSV: fill in nothing, not even an empty cell");
    group->add_flag("--no-label", no_label_, "CSV: every column is a feature, as for one-class training");
    group->add_flag("--decimal-comma", decimal_comma_, "CSV: a comma marks the decimals");
    group->add_flag_callback("--header", [&] { header_ = true; }, "CSV: the first row holds names");
    group->add_flag_callback("--no-header", [&] { header_ = false; }, "CSV: the first row is data");
    group->add_flag("--text-labels", text_labels_, "Take labels as names, exactly as they stand");
    group->add_flag("--zero-based", zero_based_,
                    "LIBSVM: indices start at 0, though the training file has no 0");
  }

  [[nodiscard]] bool is_libsvm(const input_file& file) const {
    return separator_.empty() && !header_ &&
           rbfsvm::format_of(*file.open(), file.path()) == rbfsvm::data_format::libsvm;
  }

  /// `attempt()` reads a training file. A LIBSVM file with an index 0 is zero-based.
  template <class Attempt>
  auto settling_base(const Attempt& attempt) {
    try {
      return attempt();
    } catch (const rbfsvm::zero_index_error&) {
      schema.zero_based = true;
      return attempt();
    }
  }

  template <class T>
  table<T> read_training(const input_file& file) {
    const auto keep = [&](auto data) {
      schema = data.schema;
      return table<T>{rbfsvm::samples<T>(std::move(data.x)), std::move(data.y), std::move(data.missing),
                      data.unlabelled_rows};
    };
    if (!is_libsvm(file)) return keep(rbfsvm::read_csv<T>(*file.open(), csv(), file.path()));
    return settling_base([&] { return keep(rbfsvm::read_libsvm<T>(*file.open(), libsvm(), file.path())); });
  }

  /// Passes on a later file in batches of about `values` stored values. A CSV file may lack labels.
  template <class T, class Use>
  void read_batches(const input_file& file, Index values, bool keep_unlabelled, const Use& use) const {
    rbfsvm::schema known = schema;
    known.zero_based = libsvm().zero_based;
    const auto format = is_libsvm(file) ? rbfsvm::data_format::libsvm : rbfsvm::data_format::csv;
    rbfsvm::csv_options options = csv();
    options.keep_unlabelled = keep_unlabelled;
    if (known.label_names.empty() && known.labels == rbfsvm::label_kind::numbers && !no_label_)
      options.labels = known.labels;
    try {
      rbfsvm::read_batches<T>(*file.open(), known, use, {format, options, values}, file.path());
    } catch (const rbfsvm::zero_index_error&) {
      throw std::runtime_error(file.path() +
                               " has an index 0, but the training file was read as starting at 1; if both "
                               "start at 0, train with --zero-based");
    }
  }

  template <class T>
  [[nodiscard]] table<T> read_test(const input_file& file, bool labelled = true) const {
    table<T> all;
    read_batches<T>(file, std::numeric_limits<Index>::max(), false,
                    [&](const auto& batch) { all = {batch.x, batch.y, {}, batch.unlabelled_rows}; });
    if (labelled && all.y.size() == 0) throw std::runtime_error(file.path() + " has no column of labels");
    return all;
  }

  [[nodiscard]] rbfsvm::libsvm_options libsvm() const {
    return {.zero_based = schema.zero_based || zero_based_,
            .labels = text_labels_ ? rbfsvm::label_kind::text : schema.labels};
  }

  [[nodiscard]] rbfsvm::csv_options csv() const {
    rbfsvm::csv_options options{.separator = separator_ == "tab"     ? '\t'
                                             : separator_ == "space" ? ' '
                                                                     : separator_[0],
                                .decimal_mark = decimal_comma_ ? ',' : '\0',
                                .header = header_,
                                .labels = no_label_      ? rbfsvm::label_kind::none
                                          : text_labels_ ? rbfsvm::label_kind::text
                                                         : schema.labels};
    if (!label_column_.empty()) options.label_column = column_named(label_column_);
    for (const auto& [role, columns] : roles_) {
      for (const std::string& column : columns) options.roles.emplace_back(column_named(column), role);
    }
    if (no_missing_ || !missing_marks_.empty()) options.missing_marks = missing_marks_;
    if (!no_missing_ && options.missing_marks) options.missing_marks->emplace_back();
    return options;
  }

  /// The options that were given, for another command line.
  [[nodiscard]] std::string arguments() const {
    std::string text;
    for (const CLI::Option* option : options_->get_options()) {
      for (const std::string& value : option->results())
        text += " " + (option->get_expected() == 0 ? option->get_name()
                                                   : shell_word(option->get_name() + "=" + value));
    }
    return text;
  }

  [[nodiscard]] bool has_no_label() const { return no_label_; }
  [[nodiscard]] bool names_label() const { return !label_column_.empty(); }

 private:
  static rbfsvm::csv_column column_named(const std::string& word) {
    const auto number = to_number<Index>(word);
    if (!number) return word;
    refuse_if(*number == 0, "columns are counted from 1");
    return *number > 0 ? *number - 1 : *number;
  }

  const CLI::App* options_ = nullptr;
  std::string label_column_;
  std::string separator_;
  std::map<rbfsvm::column_role, std::vector<std::string>> roles_;
  std::vector<std::string> missing_marks_;
  bool no_missing_ = false;
  bool no_label_ = false;
  bool decimal_comma_ = false;
  std::optional<bool> header_;
  bool text_labels_ = false;
  bool zero_based_ = false;
};

}  // namespace support
