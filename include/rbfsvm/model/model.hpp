#pragma once

#include "model_parts.hpp"

namespace rbfsvm {

/// A trained SVM of any type, on any kernel. It owns its data, is cheap to copy, and can be shared between
/// threads. `Label` is the type of its predictions.
template <real T, class Label = double>
class model {
 public:
  using Scalar = T;

  explicit model(detail::model_parts<T> parts)
      : parts_(std::make_shared<detail::model_parts<T>>(std::move(parts))) {}

  /// The same model with another type of label.
  template <class Other>
  explicit model(const model<T, Other>& other) : parts_(other.parts_) {}

  /// A classifier gives the class with the most votes, the smallest label on a tie, or once calibrated the
  /// most probable class. A one-class model gives 1 for a normal sample and -1 for a novel one.
  template <sample_matrix X>
  [[nodiscard]] Eigen::VectorX<Label> predict(const X& x, int threads = 0) const {
    Eigen::VectorX<Label> labels(x.rows());
    const detail::thread_limit limit(threads);
    parts_->score(checked(x), [&](Index first, Index count, detail::strided<double> scores) {
      for (Index j = 0; j < count; ++j)
        labels[first + j] = static_cast<Label>(parts_->decide(scores.data + j, scores.stride));
    });
    return labels;
  }

  /// One row or column vector. With support vectors on one of the library's kernels, it allocates nothing for
  /// up to 2,000 stored values and 64 classes.
  template <sample_matrix X>
  [[nodiscard]] Label predict_one(const X& sample) const {
    static_assert(std::same_as<typename X::Scalar, T>, "the sample must have the model's scalar type");
    detail::scratch memory;
    const auto row = detail::to_row(sample, memory);
    parts_->check_sample_width(row.sparse, row.size, "the sample");
    auto* scores = memory.get<double>(parts_->outputs());
    parts_->score(row, memory, scores);
    return static_cast<Label>(parts_->decide(scores, 1));
  }

  /// A column for each pair of classes (0, 1), (0, 2), ..., (1, 2), ..., positive for its larger label.
  /// The other types have one column.
  template <sample_matrix X>
  [[nodiscard]] column_matrix<double> decision_values(const X& x, int threads = 0) const {
    column_matrix<double> values(x.rows(), parts_->outputs());
    const detail::thread_limit limit(threads);
    parts_->score(checked(x), [&](Index first, Index count, detail::strided<double> scores) {
      for (Index k = 0; k < values.cols(); ++k) std::copy_n(scores[k], count, &values(first, k));
    });
    return values;
  }

  /// A column for each of `classes()`. The model must be calibrated.
  template <sample_matrix X>
  [[nodiscard]] column_matrix<double> probabilities(const X& x, int threads = 0) const {
    if (!is_calibrated())
      detail::fail({"this model has no probabilities; a classifier gets them from calibrate"});
    dense_matrix<double> values(x.rows(), parts_->classes.size());
    const detail::thread_limit limit(threads);
    parts_->score(checked(x), [&](Index first, Index count, detail::strided<double> scores) {
      for (Index j = 0; j < count; ++j)
        parts_->class_probabilities(scores.data + j, scores.stride, &values(first + j, 0));
    });
    return values;
  }

  [[nodiscard]] svm_type type() const { return parts_->type; }
  [[nodiscard]] Index dimension() const { return parts_->dimension; }
  [[nodiscard]] bool is_calibrated() const {
    return !parts_->probabilities.sigmoids.empty() || !parts_->probabilities.density_marks.empty();
  }
  /// Ascending. A regressor has none.
  [[nodiscard]] Eigen::VectorX<Label> classes() const {
    return as_vector(parts_->classes).template cast<Label>();
  }
  /// One for each column of `decision_values`.
  [[nodiscard]] Eigen::VectorXd biases() const { return as_vector(parts_->biases); }
  /// The size of the numbers that define the model.
  [[nodiscard]] Index bytes() const {
    return parts_->function->bytes() + parts_->outputs() * Index{sizeof(double)};
  }

  /// False if the model holds weights on features. One on Nystroem features holds its landmarks as if they
  /// were support vectors, with no training indices.
  [[nodiscard]] bool has_support_vectors() const { return parts_->expansion() != nullptr; }
  /// After scaling, if the model scales.
  [[nodiscard]] const samples<T>& support_vectors() const { return expansion().support(); }
  /// The training row of each support vector, ascending.
  [[nodiscard]] Eigen::VectorXi support_indices() const { return as_vector(parts_->support_indices); }
  /// A row for each support vector and a column for each column of `decision_values`, with the class's sign.
  [[nodiscard]] sparse_matrix<double> coefficients() const { return expansion().coefficients().sparse(); }

  /// A row for each feature and a column for each column of `decision_values`.
  [[nodiscard]] const dense_matrix<double>& weights() const {
    const auto* linear = dynamic_cast<const detail::weighted_features<T>*>(parts_->function.get());
    if (linear == nullptr) detail::fail({"this model holds support vectors, not weights"});
    return linear->weights();
  }

  /// The model for raw samples, given that it was trained on `scaling.transform` of them.
  [[nodiscard]] model with_scaler(const scaler& scaling) const {
    if (parts_->scaling) detail::fail({"this model has a scaler already"});
    if (!parts_->may_be_wider) detail::check_width(false, scaling.dimension(), dimension(), "the scaler");
    auto parts = *parts_;
    parts.dimension = std::max(parts.dimension, scaling.dimension());
    parts.scaling = scaler(parts.dimension, scaling.columns());
    return model(std::move(parts));
  }
  [[nodiscard]] const std::optional<scaler>& scaling() const { return parts_->scaling; }

  /// `names[label]` is the text of a label, as the readers give it.
  [[nodiscard]] model with_label_names(std::vector<std::string> names) const {
    if (!names.empty() && is_classifier(type()) &&
        (parts_->classes[0] < 0 || parts_->classes.back() >= static_cast<double>(names.size()))) {
      detail::fail(
          {"there are ", names.size(), " label names, so the labels must be from 0 to ", names.size() - 1});
    }
    auto parts = *parts_;
    parts.label_names = std::move(names);
    return model(std::move(parts));
  }
  [[nodiscard]] const std::vector<std::string>& label_names() const { return parts_->label_names; }

  /// Text that is saved with the model and means nothing to the library.
  [[nodiscard]] model with_notes(std::map<std::string, std::string> notes) const {
    auto parts = *parts_;
    parts.notes = std::move(notes);
    return model(std::move(parts));
  }
  [[nodiscard]] const std::map<std::string, std::string>& notes() const { return parts_->notes; }

  [[nodiscard]] model without_calibration() const {
    auto parts = *parts_;
    parts.probabilities = {};
    return model(std::move(parts));
  }

  [[nodiscard]] const detail::model_parts<T>& parts() const { return *parts_; }

 private:
  template <real, class>
  friend class model;

  template <class X>
  static samples<T> checked(const X& x) {
    static_assert(std::same_as<typename X::Scalar, T>, "the samples must have the model's scalar type");
    return detail::checked_samples(x);
  }

  template <class Item>
  static Eigen::VectorX<Item> as_vector(const detail::list<Item>& items) {
    return Eigen::Map<const Eigen::VectorX<Item>>(items.data(), items.size());
  }

  [[nodiscard]] const detail::kernel_expansion<T>& expansion() const {
    if (!has_support_vectors()) detail::fail({"this model holds weights, not support vectors"});
    return *parts_->expansion();
  }

  std::shared_ptr<const detail::model_parts<T>> parts_;
};

}  // namespace rbfsvm
