#pragma once

// The checked labels and weights of the rows, by class. This is where the ranks pool what they know of them,
// so that the SVM types need not.

#include "../model/model_parts.hpp"
#include "../solver/cluster.hpp"

namespace rbfsvm::detail {

inline void check_class_labels(const list<double>& labels,
                               std::string_view remedy = "for regression use train_svr") {
  for (Index i = 0; i < labels.size(); ++i) {
    if (labels[i] == std::trunc(labels[i]) && std::abs(labels[i]) < 0x1p53) continue;
    fail({"y has ", labels[i], " in row ", i, ", but a class label must be a whole number below 2^53; ",
          remedy});
  }
}

/// The rows of positive weight in one class. Without classes, all of them.
struct row_class {
  list<int> rows;     ///< on this rank
  double count = 0;   ///< on all ranks
  double weight = 0;  ///< on all ranks
};

struct training_set {
  const list<double>& labels;
  list<double> weights;
  list<double> classes = {};  ///< ascending; empty unless it is for a classifier
  list<row_class> members = {};
  double mean = 0;
  double spread = 0;  ///< of the labels, unless they are classes or differ by rounding alone

  template <class Options>
  static training_set of(const list<double>& labels, const Options& options, const cluster& ranks) {
    training_set set{labels, checked_weights(options.sample_weights, labels.size())};
    if constexpr (requires { options.class_weights; }) {
      check_class_labels(labels);
      set.drop_classes(options.class_weights, ranks);
      set.find_classes(ranks);
      if (options.balanced) set.balance();
      for (Index k = 0; k < set.classes.size(); ++k) {
        if (options.class_weights.contains(set.classes[k]))
          set.multiply(set.members[k], options.class_weights.at(set.classes[k]));
      }
    } else {
      set.gather_members(ranks);
      set.find_spread(ranks);
    }
    return set;
  }

  void gather_members(const cluster& ranks) {
    members.resize(std::max<Index>(classes.size(), 1));
    list<double> sums(2 * members.size());
    for (int i = 0; i < labels.size(); ++i) {
      if (weights[i] == 0) continue;
      const Index k = count_below(classes, labels[i]);
      members[k].rows.push_back(i);
      sums[2 * k] += 1;
      sums[2 * k + 1] += weights[i];
    }
    ranks.sum(sums.data(), sums.size());
    if (sums[0] == 0) fail({"x has no rows with a positive weight, so there is nothing to train on"});
    for (Index k = 0; k < members.size(); ++k) {
      members[k].count = sums[2 * k];
      members[k].weight = require_finite("the sum of sample_weights", sums[2 * k + 1]);
    }
  }

  void find_classes(const cluster& ranks) {
    const auto add = [&](double label) {
      const auto place = classes.begin() + count_below(classes, label);
      if (classes.size() <= max_classes && (place == classes.end() || *place != label))
        classes.insert(place, label == 0 ? 0 : label);  // never -0
    };
    for (Index i = 0; i < labels.size(); ++i) {
      if (weights[i] != 0) add(labels[i]);
    }
    for (const double label : ranks.joined(classes)) add(label);
    if (classes.size() > max_classes)
      fail({"y has more than ", max_classes, " classes; if it holds measurements, use train_svr"});
    gather_members(ranks);
    if (classes.size() < 2)
      fail({"y has only one class, ", classes[0], "; a classifier needs two, and train_one_class takes one"});
  }

  void multiply(row_class& of_class, double factor) {
    of_class.weight *= factor;
    for (const int i : of_class.rows) weights[i] *= factor;
  }

  void balance() {
    double total = 0;
    for (const row_class& of_class : members) total += of_class.weight;
    for (row_class& of_class : members)
      multiply(of_class, total / static_cast<double>(members.size()) / of_class.weight);
  }

  /// Checks the class weights, and leaves out the rows of those that are 0.
  void drop_classes(const std::map<double, double>& class_weights, const cluster& ranks) {
    for (const auto& [label, weight] : class_weights) {
      if (!(weight >= 0) || std::isinf(weight))
        fail({"class_weights has ", weight, " for the label ", label,
              "; a weight must be finite and not negative"});
      if (ranks.total(static_cast<double>(std::count(labels.begin(), labels.end(), label))) == 0)
        fail({"class_weights names the label ", label, ", which y does not have"});
      for (Index i = 0; i < labels.size() && weight == 0; ++i)
        weights[i] = labels[i] == label ? 0 : weights[i];
    }
  }

  void find_spread(const cluster& ranks) {
    mean = ranks.total(inner_product(weights.data(), labels.data(), labels.size())) / members[0].weight;
    double squares = 0;
    for (const int i : members[0].rows) squares += weights[i] * (labels[i] - mean) * (labels[i] - mean);
    spread = std::sqrt(ranks.total(squares) / members[0].weight);
    if (spread <= 1e-9 * std::abs(mean)) spread = 0;
  }
};

}  // namespace rbfsvm::detail
