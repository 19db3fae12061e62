#pragma once

// How well the predictions match the labels of a file.

#include "settings.hpp"

namespace cli {

/// The agreement of predictions with a file's labels, printed as svm-predict prints it.
class scorecard {
 public:
  void add(double truth, double predicted) {
    ++rows_;
    right_ += truth == predicted ? 1 : 0;
    squared_error_ += (truth - predicted) * (truth - predicted);
    const Eigen::Vector2d pair(truth, predicted);
    const Eigen::Vector2d before = pair - mean_;
    mean_ += before / static_cast<double>(rows_);
    scatter_ += before * (pair - mean_).transpose();
  }

  void print(bool regression) const {
    const auto rows = static_cast<double>(rows_);
    if (rows_ == 0) return;
    if (regression) {
      std::cout << "Mean squared error = " << squared_error_ / rows
                << " (regression)\nSquared correlation coefficient = "
                << scatter_(0, 1) * scatter_(1, 0) / scatter_(0, 0) / scatter_(1, 1) << " (regression)\n";
    } else {
      std::cout << "Accuracy = " << 100 * static_cast<double>(right_) / rows << "% (" << right_ << '/'
                << rows_ << ") (classification)\n";
    }
  }

 private:
  Index rows_ = 0;
  Index right_ = 0;
  double squared_error_ = 0;
  Eigen::Vector2d mean_ = Eigen::Vector2d::Zero();
  Eigen::Matrix2d scatter_ = Eigen::Matrix2d::Zero();
};

/// The rows of each true class by their prediction, with precision, recall and F1.
class confusion_matrix {
 public:
  void add(const rbfsvm::schema& schema, double truth, double predicted) {
    for (const double label : {truth, predicted}) {
      if (!names_.contains(label)) names_[label] = support::label_text(schema, label);
    }
    refuse_if(std::ssize(names_) > 2 * rbfsvm::max_classes, "the labels are too many for --confusion");
    ++counts_[{truth, predicted}];
  }

  void print() {
    std::vector<std::vector<std::string>> rows{{"true \\ predicted"}};
    for (const auto& item : names_) rows[0].push_back(item.second);
    rows[0].insert(rows[0].end(), {"rows", "precision %", "recall %", "F1 %"});
    const auto percent = [](double part, double whole) {
      return whole > 0 ? std::format("{:.1f}", 100 * part / whole) : "-";
    };
    for (const auto& [own, name] : names_) {
      auto& row = rows.emplace_back(1, name);
      double actual = 0;
      double predicted = 0;
      for (const auto& other : names_) {
        row.push_back(std::format("{:.0f}", counts_[{own, other.first}]));
        actual += counts_[{own, other.first}];
        predicted += counts_[{other.first, own}];
      }
      const double right = counts_[{own, own}];
      row.insert(row.end(), {std::format("{:.0f}", actual), percent(right, predicted), percent(right, actual),
                             percent(2 * right, actual + predicted)});
    }
    std::cout << support::aligned(rows);
  }

 private:
  std::map<double, std::string> names_;
  std::map<std::pair<double, double>, double> counts_;
};

}  // namespace cli
