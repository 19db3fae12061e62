// The command `predict`. It reads and writes a block at a time, so its memory does not grow with the file.

#include <rbfsvm/io/libsvm_model.hpp>
#include <rbfsvm/io/scale_ranges.hpp>

#include "precomputed.hpp"

namespace cli {
namespace {

using rbfsvm::detail::append_number;

struct loaded_model {
  model trained;
  std::optional<rbfsvm::column_scale> target = {};
};

loaded_model open_model(prediction_job& job, bool libsvm_data) {
  std::ifstream in = rbfsvm::detail::open_for_reading(job.model);
  const std::string bytes = rbfsvm::detail::read_all(in, job.model);
  const auto load = [&] {
    const bool own = rbfsvm::is_model_file(bytes);
    std::istringstream text(own ? "" : bytes);
    loaded_model result{own ? rbfsvm::from_bytes(bytes, job.model)
                            : rbfsvm::load_libsvm_model(text, {job.reader.libsvm().zero_based}, job.model)};
    if (own) job.reader.convention = support::file_convention::of(result.trained);
    if (job.range.empty()) return result;
    const auto ranges = rbfsvm::read_scale_ranges(job.range, {job.reader.libsvm().zero_based});
    return loaded_model{result.trained.with_scaler(ranges.features), ranges.target};
  };
  // LIBSVM matches the indices of a model and its data as they stand, 0 included.
  job.reader.convention.zero_based = libsvm_data;
  return job.reader.settling_base(load);
}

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

/// Writes predictions as text. Probabilities stand in the order of the header line.
class line_writer {
 public:
  line_writer(const model& trained, bool csv, bool probabilities)
      : model_(trained), csv_(csv), separator_(csv ? ',' : ' ') {
    if (!probabilities) return;
    order_ = trained.type() == rbfsvm::svm_type::one_class
                 ? rbfsvm::detail::list<int>{1, 0}
                 : rbfsvm::detail::places_in(trained.parts().precedence);
  }

  [[nodiscard]] std::string header() const {
    if (order_.empty()) return "";
    std::string text = "labels";
    for (const int k : order_) append_label(text += separator_, model_.parts().classes[k]);
    return text + '\n';
  }

  [[nodiscard]] std::string lines(const samples& x, const Eigen::VectorXd& predicted) const {
    const Eigen::MatrixXd probabilities = order_.empty() ? Eigen::MatrixXd() : model_.probabilities(x);
    std::string text;
    for (Index i = 0; i < predicted.size(); ++i) {
      append_label(text, predicted[i]);
      for (const int k : order_) append_number(text += separator_, probabilities(i, k));
      text += '\n';
    }
    return text;
  }

 private:
  void append_label(std::string& text, double label) const {
    if (is_regressor(model_.type())) return append_number(text, label);
    if (model_.label_names().empty() || !is_classifier(model_.type()))
      return append_number(text, static_cast<long long>(label));
    const std::string& name = model_.label_names()[static_cast<std::size_t>(label)];
    // A spreadsheet would run a name that starts like a formula, unless an apostrophe marks it as text.
    const bool formula = csv_ && name.find_first_of("=+-@\t\r") == 0;
    const bool quoted = formula || name.find_first_of(csv_             ? ",;\"\r\n"
                                                      : order_.empty() ? "\r\n"
                                                                       : " \"\r\n") != std::string::npos;
    std::ostringstream cell;
    cell << std::quoted((formula ? "'" : "") + name, '"', '"');
    text += quoted ? cell.str() : name;
  }

  const model& model_;
  bool csv_;
  char separator_;
  rbfsvm::detail::list<int> order_;
};

}  // namespace

void predict(prediction_job& job) {
  support::check_output(job.output, {job.data, job.model, job.range});
  const support::input_file file(job.data);
  const loaded_model loaded = open_model(job, file.is_libsvm());
  const model& trained = loaded.trained;
  if (job.probability == 1 && !trained.is_calibrated() && trained.parts().probabilities.noise_scale.empty()) {
    throw std::invalid_argument("the model has no probabilities; train it with -b 1");
  }
  if (is_regressor(trained.type())) job.reader.labels = rbfsvm::label_kind::numbers;
  job.reader.labels_matter = trained.type() != rbfsvm::svm_type::one_class;
  const bool precomputed = trained.has_support_vectors() &&
                           trained.parts().expansion()->kernel()->kind() == rbfsvm::kernel_kind::precomputed;
  const line_writer writer(trained, rbfsvm::detail::lower_case(job.output).ends_with(".csv"),
                           job.probability == 1 && trained.is_calibrated());

  support::output_file out(job.output);
  out.write(writer.header());
  scorecard score;
  job.reader.read_batches<double>(file, [&](const samples& block, const Eigen::VectorXd& y) {
    const samples x = precomputed ? kernel_values(block, trained.dimension(), false) : block;
    Eigen::VectorXd predicted = trained.predict(x);
    if (loaded.target && is_regressor(trained.type()))
      predicted = (predicted.array() - loaded.target->to) / loaded.target->factor + loaded.target->from;
    out.write(writer.lines(x, predicted));
    for (Index i = 0; i < y.size(); ++i) score.add(y[i], predicted[i]);
  });
  out.commit();
  if (!job.quiet) score.print(is_regressor(trained.type()));
}

}  // namespace cli
