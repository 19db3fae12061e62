// The command `predict`. It reads and writes a batch at a time, so its memory does not grow with the file.

#include "settings.hpp"

namespace cli {
namespace {

using batch = rbfsvm::dataset<samples>;

struct loaded_model {
  model trained;
  std::optional<rbfsvm::scale_ranges> ranges = {};

  /// svm-scale may know more columns than the model, or fewer.
  [[nodiscard]] samples scaled(const samples& x) const {
    if (!ranges) return x;
    const samples rows = ranges->features.widened(x.cols()).transform(x);
    return rows.cols() > trained.dimension() ? samples(rows.sparse()) : rows;
  }
};

loaded_model open_model(prediction_job& job, bool libsvm_data) {
  const std::string bytes = support::read_file(job.model);
  rbfsvm::schema& schema = job.reader.schema;
  // LIBSVM matches the indices of a model and its data as they stand, 0 included.
  schema.zero_based = libsvm_data;
  loaded_model loaded = job.reader.settling_base([&] {
    const bool own = rbfsvm::is_model_file(bytes);
    std::istringstream text(own ? "" : bytes);
    loaded_model result{own ? rbfsvm::from_bytes(bytes, job.model)
                            : rbfsvm::load_libsvm_model(text, {job.reader.libsvm().zero_based}, job.model)};
    schema.zero_based = result.trained.schema().zero_based || (!own && schema.zero_based);
    if (!job.range.empty())
      result.ranges = rbfsvm::read_scale_ranges(job.range, {job.reader.libsvm().zero_based});
    return result;
  });
  const model& trained = loaded.trained;
  refuse_if(loaded.ranges && trained.scaling(), "the model has a scaler already, so it takes no --range");
  schema = trained.schema();
  if (loaded.ranges && schema.features > 0)
    schema.features = std::max(schema.features, loaded.ranges->features.dimension());
  if (trained.type() == rbfsvm::svm_type::one_class) {  // it takes any labels
    schema.labels = rbfsvm::label_kind::automatic;
    schema.label_names.clear();
  }
  if (trained.kernel().kind == rbfsvm::kernel_kind::precomputed && schema.chosen_columns.empty()) {
    schema.zero_based = true;  // index 0 is a row's number
    schema.chosen_columns.resize(static_cast<std::size_t>(trained.dimension()));
    std::iota(schema.chosen_columns.begin(), schema.chosen_columns.end(), 1);
  }
  return loaded;
}

/// Anything but a model, a binary file, or data: a line with a number beside another, or in a row of cells.
bool may_be_predictions(std::string_view start) {
  if (is_model(start) || start.find('\0') != std::string_view::npos) return false;
  if (start.starts_with("labels")) return true;
  std::istringstream lines{std::string(start)};
  for (std::string line; std::getline(lines, line);) {
    const bool has_cells = line.find_first_of(",;|\t") != std::string::npos;
    std::ranges::replace_if(
        line, [](char c) { return std::string_view(",;|:\"").find(c) != std::string_view::npos; }, ' ');
    std::istringstream words(line);
    const auto numbers =
        std::count_if(std::istream_iterator<std::string>(words), {},
                      [](const std::string& word) { return support::to_number(word).has_value(); });
    if (numbers >= (has_cells ? 1 : 2)) return false;
  }
  return true;
}

/// A CSV file with a column of ids and no labels is as wide as one with labels, and would be read shifted.
class label_check {
 public:
  label_check(const prediction_job& job, const model& trained)
      : job_(job), trained_(trained), classes_(trained.classes()) {}

  void add(const batch& rows) {
    if (!is_classifier(trained_.type()) || !rows.label_column || job_.reader.names_label()) return;
    const bool by_name = !rows.feature_names.empty() && !job_.reader.schema.feature_names.empty();
    for (const double label : rows.y) {
      any_class_ = any_class_ || std::binary_search(classes_.begin(), classes_.end(), label);
      if (any_class_ && label == std::trunc(label)) continue;
      const std::string text = rows.label_names.empty() ? support::to_text(label)
                                                        : rows.label_names[static_cast<std::size_t>(label)];
      const std::string complaint =
          sentence({job_.data, " has ", support::quote(text), " in ", support::label_place(rows.schema),
                    ", where the labels should be, but that is not a class; if the file has no labels, "
                    "remove its other columns, or else name the label's with --label-column"});
      refuse_if(label != std::trunc(label), complaint);
      if (!by_name && complaint_.empty()) complaint_ = complaint;
    }
  }

  void finish() const { refuse_if(!any_class_ && !complaint_.empty(), complaint_); }

 private:
  const prediction_job& job_;
  const model& trained_;
  Eigen::VectorXd classes_;
  bool any_class_ = false;
  std::string complaint_;
};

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

/// Predicts as svm-predict does: by the vote, or with probabilities the most probable class. Those stand in
/// the order of the header line.
class line_writer {
 public:
  line_writer(const model& trained, bool csv, bool probabilities)
      : model_(probabilities ? trained : trained.without_calibration()),
        classes_(trained.classes()),
        csv_(csv),
        separator_(csv ? ',' : ' ') {
    if (!model_.is_calibrated()) return;
    order_ = is_classifier(trained.type()) ? trained.class_order() : Eigen::VectorXi(Eigen::Vector2i(1, 0));
  }

  [[nodiscard]] std::string header() const {
    if (order_.size() == 0) return "";
    std::string text = "labels";
    for (const int k : order_) append_label(text += separator_, classes_[k]);
    return text + '\n';
  }

  /// Writes a line for each row, and returns the predictions.
  Eigen::VectorXd write(const samples& x, const std::optional<rbfsvm::column_scale>& target,
                        support::output_file& out) const {
    const bool likeliest = order_.size() > 0 && is_classifier(model_.type());
    Eigen::VectorXd predicted = likeliest ? Eigen::VectorXd(x.rows()) : model_.predict(x);
    if (target && is_regressor(model_.type()))
      predicted = (predicted.array() - target->to) / target->factor + target->from;
    const Eigen::MatrixXd probabilities = order_.size() == 0 ? Eigen::MatrixXd() : model_.probabilities(x);
    std::string text;
    for (Index i = 0; i < x.rows(); ++i) {
      const auto less_likely = [&](int a, int b) { return probabilities(i, a) < probabilities(i, b); };
      if (likeliest) predicted[i] = classes_[*std::max_element(order_.begin(), order_.end(), less_likely)];
      append_label(text, predicted[i]);
      for (const int k : order_) (text += separator_) += support::to_text(probabilities(i, k));
      text += '\n';
    }
    out.write(text);
    return predicted;
  }

 private:
  void append_label(std::string& text, double label) const {
    if (is_regressor(model_.type())) {
      text += support::to_text(label);
      return;
    }
    if (model_.label_names().empty() || !is_classifier(model_.type())) {
      text += support::to_text(static_cast<long long>(label));
      return;
    }
    const std::string& name = model_.label_names()[static_cast<std::size_t>(label)];
    // A spreadsheet would run a name that starts like a formula, unless an apostrophe marks it as text.
    const bool formula = csv_ && name.find_first_of("=+-@\t\r") == 0;
    const bool quoted = formula || name.find_first_of(csv_                 ? ",;\"\r\n"
                                                      : order_.size() == 0 ? "\r\n"
                                                                           : " \"\r\n") != std::string::npos;
    std::ostringstream cell;
    cell << std::quoted((formula ? "'" : "") + name, '"', '"');
    text += quoted ? cell.str() : name;
  }

  model model_;
  Eigen::VectorXd classes_;
  bool csv_;
  char separator_;
  Eigen::VectorXi order_;
};

}  // namespace

void predict(prediction_job& job) {
  support::check_replaceable(job.output, {job.data, job.model, job.range}, job.force, "predictions",
                             may_be_predictions);
  const support::input_file file(job.data);
  const loaded_model loaded = open_model(job, job.reader.is_libsvm(file));
  const model& trained = loaded.trained;
  refuse_if(job.probability == 1 && !trained.is_calibrated() && !trained.calibration().noise_scale,
            "the model has no probabilities; train it with -b 1");
  const std::string ending = std::filesystem::path(job.output).extension().string();
  const line_writer writer(trained, ending == ".csv" || ending == ".CSV", job.probability == 1);

  support::output_file out(job.output);
  out.write(writer.header());
  label_check labels(job, trained);
  scorecard score;
  Index ignored = 0;
  const Index values =
      1'000'000 / (1 + job.probability * trained.classes().size() / 8);  // probabilities take memory too
  job.reader.read_batches<double>(file, values, [&](const batch& rows) {
    labels.add(rows);
    const Eigen::VectorXd predicted =
        writer.write(loaded.scaled(rows.x), loaded.ranges ? loaded.ranges->target : std::nullopt, out);
    if (trained.scaling()) ignored += trained.scaling()->ignored_values(rows.x);
    const bool comparable = rows.label_names.empty() || is_classifier(trained.type());
    for (Index i = 0; comparable && i < rows.y.size(); ++i) score.add(rows.y[i], predicted[i]);
  });
  labels.finish();
  out.commit();
  if (ignored > 0)
    std::cerr << "Warning: ignored " << ignored << " values in columns that never varied in training.\n";
  if (!job.quiet) score.print(is_regressor(trained.type()));
}

}  // namespace cli
