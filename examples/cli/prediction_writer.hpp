#pragma once

// The lines that `predict` writes: any ids, the prediction, and on request probabilities and scores.

#include "settings.hpp"

namespace cli {

using batch = rbfsvm::dataset<samples>;

/// Predicts as svm-predict does: by the vote, or with probabilities the most probable class. Those stand in
/// the order of the header line.
class prediction_writer {
 public:
  prediction_writer(const model& trained, const prediction_job& job)
      : model_(job.probability == 1 ? trained : trained.without_calibration()),
        classes_(trained.classes()),
        out_(job.output),
        csv_(job.csv || job.output.ends_with(".csv") || job.output.ends_with(".CSV")),
        with_scores_(job.decision_values),
        separator_(csv_ ? ',' : ' ') {
    if (model_.is_calibrated())
      order_ = is_classifier(trained.type()) ? trained.class_order() : Eigen::VectorXi(Eigen::Vector2i(1, 0));
  }

  /// Writes a line for each of the `rows`, whose samples are x, and returns the predictions.
  Eigen::VectorXd write(const batch& rows, const samples& x,
                        const std::optional<rbfsvm::column_scale>& target) {
    const bool likeliest = order_.size() > 0 && is_classifier(model_.type());
    Eigen::VectorXd predicted = likeliest ? Eigen::VectorXd(x.rows()) : model_.predict(x);
    if (target && is_regressor(model_.type()))
      predicted = (predicted.array() - target->to) / target->factor + target->from;
    const Eigen::MatrixXd probabilities = order_.size() == 0 ? Eigen::MatrixXd() : model_.probabilities(x);
    const Eigen::MatrixXd scores = with_scores_ ? model_.decision_values(x) : Eigen::MatrixXd();
    std::string text = std::exchange(started_, true) ? "" : header(rows.ids);
    for (Index i = 0; i < x.rows(); ++i) {
      const auto less_likely = [&](int a, int b) { return probabilities(i, a) < probabilities(i, b); };
      if (likeliest) predicted[i] = classes_[*std::max_element(order_.begin(), order_.end(), less_likely)];
      for (const rbfsvm::id_column& id : rows.ids)
        text += csv_ ? cell(id.cells[static_cast<std::size_t>(i)]) + separator_ : "";
      text += cell(name_of(predicted[i]));
      for (const int k : order_) (text += separator_) += support::to_text(probabilities(i, k));
      for (Index k = 0; k < scores.cols(); ++k) (text += separator_) += support::to_text(scores(i, k));
      text += '\n';
    }
    out_.write(text);
    return predicted;
  }

  void commit() { out_.commit(); }

 private:
  [[nodiscard]] bool is_one_column() const { return order_.size() == 0 && !with_scores_; }

  [[nodiscard]] std::string header(const std::vector<rbfsvm::id_column>& ids) const {
    std::string text;
    for (const rbfsvm::id_column& id : ids)
      text += csv_ ? cell(id.name.empty() ? "id" : id.name) + separator_ : "";
    if (text.empty() && is_one_column()) return "";
    text += text.empty() ? "labels" : "prediction";
    for (const int k : order_) text += separator_ + cell(name_of(classes_[k]));
    if (with_scores_ && !is_classifier(model_.type())) (text += separator_) += "score";
    for (Index i = 0; with_scores_ && is_classifier(model_.type()) && i < classes_.size(); ++i) {
      for (Index j = i + 1; j < classes_.size(); ++j)
        text += separator_ + cell(name_of(classes_[j]) + "/" + name_of(classes_[i]));
    }
    return text + '\n';
  }

  [[nodiscard]] std::string name_of(double label) const {
    if (is_regressor(model_.type())) return support::to_text(label);
    if (model_.label_names().empty() || !is_classifier(model_.type()))
      return support::to_text(static_cast<long long>(label));
    return model_.label_names()[static_cast<std::size_t>(label)];
  }

  [[nodiscard]] std::string cell(const std::string& text) const {
    if (csv_) return support::csv_cell(text);
    if (text.find_first_of(is_one_column() ? "\r\n" : " \"\r\n") == std::string::npos) return text;
    std::ostringstream quoted;
    quoted << std::quoted(text, '"', '"');
    return quoted.str();
  }

  model model_;
  Eigen::VectorXd classes_;
  support::output_file out_;
  bool csv_;
  bool with_scores_;
  char separator_;
  Eigen::VectorXi order_;
  bool started_ = false;
};

}  // namespace cli
