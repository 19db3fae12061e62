// The command `predict`. It reads and writes a batch at a time, so its memory does not grow with the file.

#include "prediction_writer.hpp"
#include "scorecard.hpp"

namespace cli {
namespace {

/// Anything but a model, a binary file, or data: a line with a number beside another, or in a row of cells.
bool may_be_predictions(std::string_view start) {
  if (is_model(start) || start.contains('\0')) return false;
  const std::string header = std::string(start.substr(0, start.find('\n'))) + ",";
  if (header.starts_with("labels") || header.contains(",prediction,")) return true;
  std::istringstream lines{std::string(start)};
  for (std::string line; std::getline(lines, line);) {
    const bool has_cells = line.find_first_of(",;|\t") != std::string::npos;
    std::ranges::replace_if(line, [](char c) { return std::string_view(",;|:\"").contains(c); }, ' ');
    std::istringstream words(line);
    const auto numbers =
        std::count_if(std::istream_iterator<std::string>(words), {},
                      [](const std::string& word) { return support::to_number(word).has_value(); });
    if (numbers >= (has_cells ? 1 : 2)) return false;
  }
  return true;
}

Index rows_with_gaps(const batch& rows) {
  std::set<Index> seen;
  for (const rbfsvm::missing_value& gap : rows.missing) seen.insert(gap.row);
  return static_cast<Index>(seen.size());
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
      if (std::isnan(label)) continue;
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

}  // namespace

void predict(prediction_job& job) {
  refuse_if(job.data == "-" && job.model == "-", "DATA and MODEL cannot both be standard input");
  support::check_replaceable(job.output, {job.data, job.model, job.range}, job.force, "predictions",
                             may_be_predictions);
  const support::input_file file(job.data);
  const loaded_model loaded = open_model(job.model, job.reader, job.reader.is_libsvm(file), job.range);
  const model& trained = loaded.trained;
  refuse_if(job.probability == 1 && !trained.is_calibrated() && !trained.calibration().noise_scale,
            "the model has no probabilities; train it with -b 1");
  refuse_if(job.confusion && is_regressor(trained.type()),
            "--confusion is for classes, and this model is a regressor");
  prediction_writer writer(trained, job);
  label_check labels(job, trained);
  scorecard score;
  confusion_matrix confusion;
  Index ignored = 0;
  Index filled = 0;
  Index unseen = 0;
  const Index outputs =
      job.probability * trained.classes().size() + (job.decision_values ? trained.biases().size() : 0);
  const Index values = 1'000'000 / (1 + outputs / 8);  // the outputs take memory too
  job.reader.read_batches<double>(file, values, true, [&](const batch& rows) {
    labels.add(rows);
    const Eigen::VectorXd predicted =
        writer.write(rows, loaded.scaled(rows.x), loaded.ranges ? loaded.ranges->target : std::nullopt);
    if (trained.scaling()) ignored += trained.scaling()->ignored_values(rows.x);
    filled += rows_with_gaps(rows);
    unseen += rows.unseen_categories;
    const bool comparable = rows.label_names.empty() || is_classifier(trained.type());
    refuse_if(job.confusion && (!comparable || rows.y.size() == 0),
              "--confusion needs labels like the model's, and " + file.path() + " has none");
    for (Index i = 0; comparable && i < rows.y.size(); ++i) {
      if (std::isnan(rows.y[i])) continue;
      score.add(rows.y[i], predicted[i]);
      if (job.confusion) confusion.add(rows.schema, rows.y[i], predicted[i]);
    }
  });
  labels.finish();
  writer.commit();
  if (ignored > 0)
    std::cerr << "Warning: ignored " << ignored << " values in columns that never varied in training.\n";
  if (unseen > 0)
    std::cerr << "Warning: " << unseen
              << " cells hold a category that training never saw, so their features are all 0.\n";
  if (filled > 0 && !job.quiet)
    std::cerr << "Filled the missing values of " << filled << " rows with the training rows' mean.\n";
  if (!job.quiet) score.print(is_regressor(trained.type()));
  if (job.confusion) confusion.print();
}

}  // namespace cli
