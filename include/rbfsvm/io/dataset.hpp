#pragma once

// What the readers return, and how they number labels.

#include <map>

#include "../data/missing.hpp"
#include "../data/schema.hpp"
#include "line_blocks.hpp"

namespace rbfsvm {

struct id_column {
  std::string name;
  std::vector<std::string> cells = {};  ///< one for each row
};

template <class Matrix>
struct dataset {
  Matrix x;
  /// One for each row, or empty if the file has no labels. Text labels are numbered from 0.
  Eigen::VectorXd y = {};
  /// The text of each label number, in alphabetical order. Empty if the labels are numbers.
  std::vector<std::string> label_names = {};
  /// From a CSV file's header, if it has one.
  std::vector<std::string> feature_names = {};
  /// Which column of a CSV file held the labels, from 0.
  std::optional<Index> label_column = {};
  /// All of that and more. Read later files through it, and give it to the model.
  rbfsvm::schema schema = {};

  /// Of a CSV file: the values of x that were filled in, and the columns that name the rows.
  std::vector<missing_value> missing = {};
  std::vector<id_column> ids = {};

  Index unlabelled_rows = 0;  ///< that were left out
  Index unseen_categories =
      0;  ///< cells whose category the training file lacked, and whose features are all 0
};

namespace detail {

struct raw_label {
  std::string_view text;
  Index line;
};

/// A block of a file after parsing. The labels still refer to its text.
template <class T>
struct parsed_block {
  samples<T> x;
  list<raw_label> labels;
};

/// Receives a file's rows a block at a time, and the schema so far, but for the labels' kind and names. The
/// block itself has no schema.
template <class T>
using block_visitor = function_ref<void(dataset<samples<T>>& block, const schema& found)>;

/// Sets the schema of a `dataset` or a `file_source`, and the members that show parts of it.
template <class File>
void describe(File& file, schema found) {
  file.label_names = found.label_names;
  file.feature_names = found.feature_names;
  file.label_column = found.label_column;
  file.schema = std::move(found);
}

/// A file that had no labels says nothing about those of later ones.
inline label_kind later_labels(const schema& known) {
  return known.labels == label_kind::none ? label_kind::automatic : known.labels;
}

/// A cell's text with each doubled quote made single.
inline std::string unescape(std::string_view text) {
  std::string result;
  for (std::size_t k = 0; k < text.size(); ++k) {
    result += text[k];
    if (text.substr(k).starts_with("\"\"")) ++k;
  }
  return result;
}

/// Turns a file's labels into numbers.
class label_book {
 public:
  /// `known` names keep their numbers.
  label_book(label_kind kind, const std::vector<std::string>& known) : kind_(kind), known_(size_of(known)) {
    for (const std::string& name : known) add(name);
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// `found` with what is known of the labels. Where they were numbers, those of later files must be.
  [[nodiscard]] schema completed(schema found, Index features) const {
    found.features = features;
    found.label_names = names_;
    found.labels = kind_ == label_kind::text ? kind_
                   : !names_.empty()         ? label_kind::classes
                   : any_numbers_            ? label_kind::numbers
                                             : label_kind::none;
    return found;
  }

  /// An empty label is NaN.
  Eigen::VectorXd numbers(const list<raw_label>& labels, std::string_view file) {
    Eigen::VectorXd result(labels.size());
    for (Index i = 0; i < labels.size(); ++i) result[i] = number(labels[i].text, {file, labels[i].line});
    return result;
  }

  /// Puts the new names in alphabetical order, so that their numbers do not depend on the order of the rows.
  void sort(Eigen::VectorXd& y) {
    if (names_.empty()) return;
    std::sort(names_.begin() + known_, names_.end());
    list<double> renumbered(size_of(names_));
    for (std::size_t k = 0; k < names_.size(); ++k)
      renumbered[std::exchange(numbers_.at(names_[k]), static_cast<int>(k))] = static_cast<double>(k);
    for (double& label : y) label = std::isnan(label) ? label : renumbered[static_cast<Index>(label)];
  }

 private:
  /// What is left of a name when the ways in which people vary it are taken away.
  static std::string fold(std::string_view name) {
    return lower_case(name.substr(0, name.find_last_not_of('.') + 1));
  }

  int add(const std::string& name) {
    const auto number = static_cast<int>(names_.size());
    names_.push_back(name);
    numbers_.emplace(name, number);
    folded_.emplace(fold(name), number);
    return number;
  }

  double number(std::string_view label, const file_place& place) {
    if (label.empty()) return std::numeric_limits<double>::quiet_NaN();
    const std::optional<double> value = kind_ == label_kind::text ? std::nullopt : to_number(label);
    if (value && names_.empty()) {
      any_numbers_ = true;
      return *value;
    }
    const std::string name = unescape(label);
    if (const auto found = numbers_.find(name); found != numbers_.end()) return found->second;
    const auto similar = folded_.find(fold(name));
    if (similar != folded_.end() && similar->second < known_ && kind_ != label_kind::text)
      return similar->second;
    if (kind_ == label_kind::text || known_ > 0) return add(name);
    constexpr std::string_view remedy =
        "; correct it, or take the labels as they stand with labels = label_kind::text (--text-labels)";
    if (kind_ == label_kind::numbers)
      place.fail({"the label ", quote(label),
                  " is not a finite number; if another column holds the targets, name it with label_column "
                  "(--label-column)"});
    if (means_missing(label) || means_infinity(label))
      place.fail({"the label ", quote(label), " stands for a missing value", remedy});
    if (value || any_numbers_)
      place.fail(
          {"the label ", quote(label),
           value ? " is a number, but earlier ones are text" : " is not a number, but earlier ones are",
           remedy});
    if (similar != folded_.end()) {
      place.fail({"the labels ", quote(label), " and ",
                  quote(names_[static_cast<std::size_t>(similar->second)]),
                  " differ only in letter case or a full stop", remedy});
    }
    return add(name);
  }

  label_kind kind_;
  Index known_;
  std::vector<std::string> names_;
  std::map<std::string, int> numbers_;
  std::map<std::string, int> folded_;
  bool any_numbers_ = false;
};

/// Joins the blocks of a file.
template <class T>
class block_pile {
 public:
  void add(dataset<samples<T>>& block, const schema& found) {
    if (!layout_) layout_ = found;
    for (const auto [row, column] : block.missing) all_.missing.push_back({rows_ + row, column});
    all_.ids.resize(block.ids.size());
    for (std::size_t k = 0; k < block.ids.size(); ++k) {
      all_.ids[k].name = block.ids[k].name;
      for (std::string& cell : block.ids[k].cells) all_.ids[k].cells.push_back(std::move(cell));
    }
    all_.unlabelled_rows += block.unlabelled_rows;
    all_.unseen_categories += block.unseen_categories;
    labels_.append({block.y.data(), block.y.data() + block.y.size()});
    rows_ += parts_.push_back(block.x).rows();
  }

  [[nodiscard]] Index rows() const { return rows_; }

  /// Empties the pile into a `Result`, whose x is stacked as `Matrix`. Its schema lacks the labels.
  template <class Result, class Matrix>
  dataset<Result> take() {
    dataset<Result> data{.x = Result(stack<Matrix>(parts_, 0)),
                         .y = Eigen::VectorXd::Map(labels_.data(), labels_.size()),
                         .schema = layout_.value_or(schema()),
                         .missing = std::move(all_.missing),
                         .ids = std::move(all_.ids),
                         .unlabelled_rows = all_.unlabelled_rows,
                         .unseen_categories = all_.unseen_categories};
    *this = {};
    return data;
  }

 private:
  dataset<samples<T>> all_{};
  list<samples<T>> parts_;
  list<double> labels_;
  std::optional<schema> layout_;
  Index rows_ = 0;
};

[[noreturn]] inline void fail_on_no_rows(std::string_view name, Index unlabelled) {
  fail<file_error>({name, unlabelled > 0 ? " has no row with a label" : " has no rows of data"});
}

/// All the blocks that `read(visitor)` gives, with the labels numbered by `book`.
template <class Matrix, class Read>
dataset<Matrix> collect(std::string_view name, label_book& book, const Read& read) {
  block_pile<typename Matrix::Scalar> pile;
  read([&](auto& block, const schema& found) { pile.add(block, found); });
  dataset<Matrix> data = pile.template take<Matrix, Matrix>();
  if (data.x.rows() == 0) fail_on_no_rows(name, data.unlabelled_rows);
  book.sort(data.y);
  describe(data, book.completed(std::move(data.schema), data.x.cols()));
  return data;
}

}  // namespace detail
}  // namespace rbfsvm
