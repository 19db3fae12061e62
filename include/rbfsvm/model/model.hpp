#pragma once

// A trained SVM of any type, on any kernel.

#include "prediction.hpp"

namespace rbfsvm {

/// It owns its data, is cheap to copy, and can be shared between threads. `Label` is the type of its
/// predictions: a number, an enum or std::string.
template <real T, class Label = double>
class model {
 public:
  using Scalar = T;

  /// Empty until it is assigned to. Any other use throws.
  model() = default;

  /// The same model with another type of label, which must hold every prediction.
  template <class Other>
  explicit model(const model<T, Other>& other) : parts_(other.parts_) {
    if (!empty()) check_label_type();
  }

  [[nodiscard]] bool empty() const { return parts_ == nullptr; }

  /// A classifier gives the class with the most votes, the smallest label on a tie, or after `calibrate` the
  /// most probable class. A one-class model gives 1 for a normal sample and -1 for a novel one.
  template <sample_matrix X>
  [[nodiscard]] label_vector<Label> predict(const X& x, int threads = 0) const {
    detail::list<double> numbers(detail::height_of(x));
    for_each_row(x, threads, [&](Index i, const double* scores, Index stride, detail::scratch& memory) {
      numbers[i] = detail::decide(*parts_, scores, stride, memory);
    });
    return labels_of(numbers);
  }

  /// On the library's kernels and maps, this and the next two allocate nothing, within the sizes that the
  /// manual gives.
  template <sample_row X>
  [[nodiscard]] Label predict_one(const X& sample) const {
    double number = 0;
    score_one(sample, [&](const double* scores, detail::scratch& memory) {
      number = detail::decide(*parts_, scores, 1, memory);
    });
    return label_of(number);
  }

  /// `out` is a contiguous range of doubles, as long as a row of `decision_values`.
  template <sample_row X, class Out>
  void decision_values_one(const X& sample, Out&& out) const {
    detail::check_room(detail::size_of(out), parts().decisions());
    score_one(sample, [&](const double* scores, detail::scratch&) {
      detail::write_decisions(*parts_, scores, 1, std::data(out));
    });
  }

  template <sample_row X, class Out>
  void probabilities_one(const X& sample, Out&& out) const {
    require_calibration();
    detail::check_room(detail::size_of(out), parts_->classes.size());
    score_one(sample, [&](const double* scores, detail::scratch& memory) {
      detail::class_probabilities(*parts_, scores, 1, std::data(out), memory);
    });
  }

  /// A column for each pair of classes (0, 1), (0, 2), ..., (1, 2), ..., positive for its larger label.
  /// A ridge model has one for each target, and the other types have one.
  template <sample_matrix X>
  [[nodiscard]] column_matrix<double> decision_values(const X& x, int threads = 0) const {
    column_matrix<double> values(detail::height_of(x), parts().decisions());
    score(x, threads, [&](Index first, Index count, detail::strided<double> scores) {
      if (!parts_->by_class) {
        for (Index k = 0; k < values.cols(); ++k) std::copy_n(scores[k], count, &values(first, k));
        return;
      }
      for (Index j = 0; j < count; ++j)
        detail::write_decisions(*parts_, scores.data + j, scores.stride, &values(first + j, 0),
                                values.rows());
    });
    return values;
  }

  /// A column for each of `classes()`. The model must be calibrated.
  template <sample_matrix X>
  [[nodiscard]] column_matrix<double> probabilities(const X& x, int threads = 0) const {
    require_calibration();
    dense_matrix<double> values(detail::height_of(x), parts_->classes.size());
    for_each_row(x, threads, [&](Index i, const double* scores, Index stride, detail::scratch& memory) {
      detail::class_probabilities(*parts_, scores, stride, &values(i, 0), memory);
    });
    return values;
  }

  [[nodiscard]] svm_type type() const { return parts().type; }
  [[nodiscard]] Index dimension() const { return parts().dimension; }
  [[nodiscard]] kernel_description kernel() const { return parts().function->description(); }
  /// Ascending. A regressor has none.
  [[nodiscard]] label_vector<Label> classes() const { return labels_of(parts().classes); }
  /// Places in `classes()`, from the one that wins a tie to the one that loses it.
  [[nodiscard]] Eigen::VectorXi class_order() const {
    return as_vector(detail::places_in(parts().precedence));
  }
  /// One for each column of `decision_values`.
  [[nodiscard]] Eigen::VectorXd biases() const {
    Eigen::VectorXd values(parts().decisions());
    detail::write_decisions(*parts_, parts_->biases.data(), 1, values.data());
    return values;
  }
  /// The size of the numbers that define the model.
  [[nodiscard]] std::int64_t bytes() const {
    return parts().function->bytes() + detail::bytes_of<double>(parts_->outputs());
  }

  /// False if the model holds weights on features. One on Nystroem features holds its landmarks as if they
  /// were support vectors, with no training indices.
  [[nodiscard]] bool has_support_vectors() const { return parts().function->expansion() != nullptr; }
  /// After scaling, if the model scales.
  [[nodiscard]] const samples<T>& support_vectors() const { return expansion().support(); }
  /// The training row of each support vector, ascending.
  [[nodiscard]] Eigen::VectorXi support_indices() const { return as_vector(parts().support_indices); }
  /// A row for each support vector and a column for each column of `decision_values`, with the class's sign.
  [[nodiscard]] sparse_matrix<double> coefficients() const {
    static_cast<void>(expansion());
    return detail::by_pairs(*parts_).function->expansion()->coefficients().sparse();
  }

  /// A row for each feature and a column for each column of `decision_values`.
  [[nodiscard]] const dense_matrix<double>& weights() const {
    if (has_support_vectors()) detail::fail({"this model holds support vectors, not weights"});
    return parts_->function->weighted()->weights();
  }

  [[nodiscard]] bool is_calibrated() const {
    return !calibration().sigmoids.empty() || !calibration().density_marks.empty();
  }
  [[nodiscard]] const rbfsvm::calibration& calibration() const { return parts().probabilities; }
  [[nodiscard]] model with_calibration(rbfsvm::calibration probabilities) const {
    return changed([&](auto& parts) { parts.probabilities = std::move(probabilities); });
  }
  [[nodiscard]] model without_calibration() const { return with_calibration({}); }

  [[nodiscard]] const std::optional<scaler>& scaling() const { return parts().scaling; }
  /// The model for raw samples, given that it was trained on `fitted.transform` of them.
  [[nodiscard]] model with_scaler(const scaler& fitted) const {
    if (scaling()) detail::fail({"this model has a scaler already"});
    if (kernel().kind == kernel_kind::precomputed)
      detail::fail({"a precomputed kernel's values cannot be scaled"});
    if (!parts_->may_be_wider) detail::check_width(false, fitted.dimension(), dimension(), "the scaler");
    return changed([&](auto& parts) {
      parts.dimension = std::max(parts.dimension, fitted.dimension());
      parts.scaling =
          (type() == svm_type::one_class ? fitted.keeping_constants() : fitted).widened(parts.dimension);
    });
  }

  /// How to read files for this model. If none was given, it still has the number of features.
  [[nodiscard]] rbfsvm::schema schema() const {
    rbfsvm::schema result = parts().source;
    if (result.features == 0 && !parts_->may_be_wider) result.features = dimension();
    if (result.labels == label_kind::automatic && result.label_names.empty() && type() != svm_type::one_class)
      result.labels = label_kind::numbers;
    return result;
  }
  [[nodiscard]] model with_schema(rbfsvm::schema source) const {
    return changed([&](auto& parts) { parts.source = std::move(source); });
  }

  /// `names[label]` is the text of a label. They are part of the schema.
  [[nodiscard]] const std::vector<std::string>& label_names() const { return parts().source.label_names; }
  [[nodiscard]] model with_label_names(std::vector<std::string> names) const {
    return changed([&](auto& parts) { parts.source.label_names = std::move(names); });
  }

  /// Text that is saved with the model and means nothing to the library.
  [[nodiscard]] const std::map<std::string, std::string>& notes() const { return parts().notes; }
  [[nodiscard]] model with_notes(std::map<std::string, std::string> notes) const {
    return changed([&](auto& parts) { parts.notes = std::move(notes); });
  }

 private:
  template <real, class>
  friend class model;
  friend struct detail::access;

  explicit model(detail::model_parts<T> parts)
      : parts_(detail::shared_as<detail::model_parts<T>>(std::move(parts))) {}

  [[nodiscard]] const detail::model_parts<T>& parts() const {
    if (empty()) detail::fail({"this model is empty; assign a trained or loaded one to it"});
    return *parts_;
  }

  [[nodiscard]] model changed(detail::function_ref<void(detail::model_parts<T>&)> change) const {
    auto copy = parts();
    change(copy);
    detail::check_parts(copy);
    model result(std::move(copy));
    result.check_label_type();
    return result;
  }

  void check_label_type() const {
    if (is_regressor(type()) && !std::floating_point<Label>)
      detail::fail({"a regressor predicts fractions, so its label type must be float or double"});
    if constexpr (std::same_as<Label, std::string>) {
      if (!is_classifier(type()) || label_names().empty())
        detail::fail({"this model's labels are numbers, so its label type cannot be std::string"});
    } else {
      for (const double label : parts_->classes) {
        if (!detail::holds<Label>(label))
          detail::fail({"the label ", static_cast<long long>(label), " does not fit the model's label type"});
      }
    }
  }

  void require_calibration() const {
    if (!is_calibrated())
      detail::fail({"this model has no probabilities; a classifier gets them from calibrate"});
  }

  [[nodiscard]] Label label_of(double number) const {
    if constexpr (std::same_as<Label, std::string>) {
      return label_names()[static_cast<std::size_t>(number)];
    } else {
      return static_cast<Label>(static_cast<detail::number_of<Label>>(number));
    }
  }

  [[nodiscard]] label_vector<Label> labels_of(const detail::list<double>& numbers) const {
    label_vector<Label> labels(static_cast<decltype(labels.size())>(numbers.size()));
    for (Index i = 0; i < numbers.size(); ++i) labels.data()[i] = label_of(numbers[i]);
    return labels;
  }

  template <class X, class Use>
  void score_one(const X& sample, const Use& use) const {
    alignas(64) std::byte stack[1 << 16];
    detail::scratch memory(stack, sizeof(stack));
    const auto row = detail::to_row<T>(sample, memory);
    parts().check_sample_width(row.sparse, row.size, "the sample");
    use(detail::score_row(*parts_, row, memory), memory);
  }

  template <class X>
  void score(const X& x, int threads, detail::score_sink use) const {
    const detail::thread_limit limit(threads);
    detail::score_rows(parts(), detail::checked_samples<T>(x), use);
  }

  template <class X, class Use>
  void for_each_row(const X& x, int threads, const Use& use) const {
    score(x, threads, [&](Index first, Index count, detail::strided<double> scores) {
      detail::scratch memory;
      for (Index j = 0; j < count; ++j) {
        use(first + j, scores.data + j, scores.stride, memory);
        if (parts_->classes.size() > 2) memory.release();
      }
    });
  }

  template <class Item>
  static Eigen::VectorX<Item> as_vector(const detail::list<Item>& items) {
    return Eigen::Map<const Eigen::VectorX<Item>>(items.data(), items.size());
  }

  [[nodiscard]] const detail::kernel_expansion<T>& expansion() const {
    if (!has_support_vectors()) detail::fail({"this model holds weights, not support vectors"});
    return *parts_->function->expansion();
  }

  std::shared_ptr<const detail::model_parts<T>> parts_;
};

namespace detail {

template <class Label = double, class T>
model<T, Label> model_from(model_parts<T> parts) {
  return access::make<model<T, Label>>(std::move(parts));
}

/// A model that was trained on the numbers of the caller's labels, as one that gives those labels back.
template <class Label, class T, class Number>
model<T, Label> with_labels(const model<T, Number>& trained, const std::vector<std::string>& names) {
  return model<T, Label>(names.empty() ? trained : trained.with_label_names(names));
}

}  // namespace detail
}  // namespace rbfsvm
