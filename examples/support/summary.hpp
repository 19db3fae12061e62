#pragma once

// Says what was read, and what looks wrong with it, before any long work.

#include "data.hpp"

namespace support {

inline std::string label_text(const rbfsvm::schema& schema, double label) {
  return schema.label_names.empty() ? std::format("{:.16g}", label)
                                    : quote(schema.label_names[static_cast<std::size_t>(label)]);
}

/// The rows of each label.
inline std::map<double, Index> class_sizes(const Eigen::VectorXd& y) {
  std::map<double, Index> sizes;
  for (const double label : y) ++sizes[label];
  return sizes;
}

/// A line with the first few items, or nothing if there are none.
inline std::string listing(std::string_view title, const std::vector<std::string>& items,
                           std::size_t most = 12) {
  std::string line;
  for (std::size_t k = 0; k < std::min(items.size(), most); ++k) line += (k > 0 ? ", " : "") + items[k];
  if (items.size() > most) line += sentence({" and ", items.size() - most, " more"});
  return items.empty() ? "" : sentence({title, ": ", line, "\n"});
}

/// What was encoded, filled or left out.
inline std::string describe_columns(const rbfsvm::schema& schema) {
  std::map<rbfsvm::column_role, std::vector<std::string>> by_role;
  std::vector<std::string> filled;
  for (const rbfsvm::table_column& column : schema.columns) {
    const std::string place = column_place(column.position, column.name);
    by_role[column.role].push_back(
        column.categories.empty() ? place : sentence({place, " with ", column.categories.size()}));
    if (column.missing > 0) filled.push_back(sentence({column.missing, " in ", place}));
  }
  return listing("Categories, encoded one-hot", by_role[rbfsvm::column_role::category]) +
         listing("Missing values, filled with the training rows' mean", filled) +
         listing("Ids, which are no features (--numeric or --categorical would make them so)",
                 by_role[rbfsvm::column_role::id]) +
         listing("Ignored", by_role[rbfsvm::column_role::ignored]);
}

inline void print_summary(const std::string& name, const rbfsvm::schema& schema, Index rows,
                          Index unlabelled_rows, const Eigen::VectorXd& y, rbfsvm::svm_type type) {
  std::cout << name << ": " << rows << " rows, " << schema.features << " features";
  if (schema.label_column)
    std::cout << (is_regressor(type) ? ", targets from " : ", labels from ") << label_place(schema);
  std::cout << (schema.zero_based ? ", indices from 0\n" : "\n");
  if (is_regressor(type))
    std::cout << sentence(
        {"Targets: from ", y.minCoeff(), " to ", y.maxCoeff(), ", with the mean ", y.mean(), "\n"});
  if (is_classifier(type)) {
    // A misspelt label shows here as a class of its own.
    std::vector<std::string> classes;
    for (const auto& [label, size] : class_sizes(y))
      classes.push_back(sentence({label_text(schema, label), " (", size, ")"}));
    std::cout << listing("Classes", classes, 40);
  }
  std::cout << describe_columns(schema);
  if (unlabelled_rows > 0) std::cout << "Left out: " << unlabelled_rows << " rows with no label\n";
  std::cout << std::flush;
}

/// The library would refuse these too, but knows neither the file nor the remedy.
inline void check_classes(const std::string& name, const Eigen::VectorXd& y) {
  const bool whole = (y.array() == y.array().round()).all();
  refuse_if(!whole || std::ssize(class_sizes(y)) > rbfsvm::max_classes,
            sentence({"the labels of ", name, whole ? " are too many" : " have fractions",
                      ", and a classifier takes up to ", rbfsvm::max_classes,
                      " whole numbers or names; for regression use -s 3, and for another column of a CSV "
                      "file --label-column"}));
  refuse_if(
      y.minCoeff() == y.maxCoeff(),
      name + " has only one class, and a classifier needs two; for novelty detection use rbfsvm train -s 2");
}

/// Counts and ages have many values, of which some are rare. Empty if the labels look like classes.
inline std::string doubt_about_classes(const rbfsvm::schema& schema, const Eigen::VectorXd& y) {
  const auto sizes = class_sizes(y);
  const auto rare = std::count_if(sizes.begin(), sizes.end(), [&](const auto& item) {
    return item.second < 3 || 10 * item.second < y.size() / std::ssize(sizes);
  });
  if (!schema.label_names.empty() || sizes.size() <= 12 || 10 * rare < std::ssize(sizes)) return "";
  return sentence(
      {"the labels have ", sizes.size(), " values from ", y.minCoeff(), " to ", y.maxCoeff(),
       ", and look like measurements; for regression use -s 3, or say with -s 0 that they are classes"});
}

template <class T>
rbfsvm::samples<T> few_rows_of(const rbfsvm::samples<T>& x) {
  return x.select(rbfsvm::random_source(0).choose(std::min<Index>(x.rows(), 10'000), x.rows()));
}

/// Warns if the RBF kernel tells nothing about these rows, which are in random order.
template <class T>
void check_kernel(const rbfsvm::samples<T>& rows, double gamma, bool scaled) {
  if (rows.rows() < 20 || !(gamma > 0)) return;

  const Eigen::MatrixX<T> k = gram(rbfsvm::rbf_kernel<T>::from_gamma(gamma), rows, rows.middle_rows(0, 20));
  const Index lonely = ((k.array() > T{0.01F}).colwise().count() <= 1).count();
  const double usual =
      rbfsvm::rbf_kernel<double>::from_data(rows.middle_rows(0, std::min<Index>(rows.rows(), 500))).gamma();
  const std::string remedy = sentence({scaled ? "" : "scale the features (--scale), or ", "try -g ",
                                       std::format("{:.2g}", usual), ", or let rbfsvm tune choose.\n"});
  if (lonely >= 18)
    std::cerr << "Warning: at gamma = " << gamma
              << " the kernel matrix is nearly the identity, so the model can only recall its training rows; "
              << remedy;
  if (k.mean() > T{0.999F})
    std::cerr << "Warning: at gamma = " << gamma
              << " the kernel matrix is nearly constant, so the model is linear at best; " << remedy;
}

}  // namespace support
