#pragma once

// Classifiers: one problem for each pair of classes, with the larger label on the positive side.

#include "train.hpp"

namespace rbfsvm {
namespace detail {

/// `pose(negative, positive)` gives the problem of two classes.
template <class Pose>
formulation one_against_one(svm_type type, const training_set& set, const Pose& pose) {
  formulation form{.type = type, .classes = set.classes};
  list<class_pair> pairs = class_pairs(set.classes.size());
  for (const auto [i, j] : pairs)
    form.sizes.push_back(static_cast<Index>(set.members[i].count + set.members[j].count));
  form.pose = [&set, pairs = std::move(pairs), pose](Index k) {
    return pose(set.members[pairs[k].negative], set.members[pairs[k].positive]);
  };
  return form;
}

/// C-SVC: b is in [0, C] or [-C, 0] by class, p is that sign, and b sums to 0.
inline formulation formulate(const svc_options& options, const training_set& set, double /*magnitude*/) {
  const double c = require_positive("c", options.c);
  formulation form =
      one_against_one(svm_type::svc, set, [&, c](const row_class& negative, const row_class& positive) {
        problem task{.tolerance = options.tolerance};
        add_variables(task, positive.rows, set.weights, c, 1);
        add_variables(task, negative.rows, set.weights, -c, -1);
        return task;
      });
  form.c = c;
  return form;
}

}  // namespace detail

/// A C-support vector classifier (Cortes and Vapnik, 1995) for two or more classes.
/// `y` holds a whole number, an enum or a string for each row of x.
template <sample_matrix X, kernel<X> K, label_range Y>
fit_result<detail::scalar_of<X, K>, detail::label_of<Y>> train_svc(const K& kernel, const X& x, const Y& y,
                                                                   const svc_options& options = {}) {
  return detail::train_in_memory<detail::label_of<Y>>(kernel, x, options, y);
}

}  // namespace rbfsvm
