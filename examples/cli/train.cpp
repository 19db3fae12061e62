// The command `train`.

#include "settings.hpp"

namespace cli {
namespace {

/// Everything that can be refused before the data is read.
void check(const training_job& job) {
  const recipe& how = job.how;
  const bool approximate = how.taylor || how.fourier || how.nystroem;
  const bool precomputed = how.kernel == kernel_kind::precomputed;
  refuse_if((how.taylor || how.reduced) && how.kernel != kernel_kind::rbf,
            "--taylor and --reduced approximate the RBF kernel (-t 2) alone");
  refuse_if(how.fourier && !how.is_radial(),
            "--fourier approximates the RBF and Matern kernels (-t 2, -t 5) alone");
  refuse_if(job.names_ridge_option && how.type != rbfsvm::svm_type::ridge,
            "--lambda and --no-bias need --type ridge");
  refuse_if(job.names_cost && how.type == rbfsvm::svm_type::ridge,
            "--type ridge takes --lambda in place of -c");
  refuse_if(job.names_smoothness && how.kernel != kernel_kind::matern, "--smoothness needs --kernel matern");
  refuse_if(precomputed && (approximate || how.scale != "none"),
            "a precomputed kernel cannot be scaled or approximated");
  refuse_if(job.probability == 1 && !is_classifier(how.type), "-b 1 needs a classifier (-s 0 or -s 1)");
  refuse_if((how.balanced || !job.weights.empty()) && !is_classifier(how.type),
            "class weights need a classifier (-s 0 or -s 1)");
  refuse_if(job.false_alarms &&
                (how.type != rbfsvm::svm_type::one_class || job.stream || job.folds > 0 || precomputed),
            "--false-alarms needs -s 2, and goes with none of --stream, -v and -t 4");
  refuse_if(job.stream && job.data == "-",
            "--stream may read its file again, so it cannot take standard input");
  refuse_if(job.stream && !approximate,
            "--stream needs --nystroem, --fourier or --taylor; the exact kernel holds all rows in memory");
  refuse_if(job.stream && (job.probability == 1 || job.folds > 0),
            "--stream cannot cross-validate, as -v and -b 1 do");
  refuse_if(
      job.format == "libsvm" &&
          (how.taylor || how.fourier || how.kernel >= kernel_kind::precomputed || how.scale != "none"),
      "LIBSVM's format cannot hold a scaler, Taylor or Fourier features, or a Matern or precomputed kernel; "
      "leave out --format libsvm");
  refuse_if(job.reader.has_no_label() && how.type != rbfsvm::svm_type::one_class,
            "only a one-class model (-s 2) can be trained with --no-label");
  if (!job.output.empty()) support::check_replaceable(job.output, {job.data}, job.force, "a model", is_model);
}

void prepare_reader(training_job& job) {
  if (is_regressor(job.how.type)) job.reader.schema.labels = rbfsvm::label_kind::numbers;
  if (job.how.kernel == kernel_kind::precomputed) job.reader.schema.zero_based = true;
}

/// Settles what depends on the training file: gamma, and the labels that the weights name.
void complete_recipe(training_job& job, const Eigen::VectorXd& y) {
  const auto& file = job.reader.schema;
  const auto is_plain = [](const rbfsvm::table_column& column) {
    return column.role != rbfsvm::column_role::category;
  };
  refuse_if(job.format == "libsvm" && !std::all_of(file.columns.begin(), file.columns.end(), is_plain),
            "LIBSVM's format cannot hold categories; leave out --format libsvm");
  refuse_if(job.format == "libsvm" && !file.label_names.empty(),
            "LIBSVM's format cannot hold text labels; leave out --format libsvm");
  const Index largest_index = file.features - (file.zero_based ? 1 : 0);
  if (job.how.point.gamma == 0)
    job.how.point.gamma = 1 / static_cast<double>(std::max<Index>(largest_index, 1));
  for (const std::string_view item : job.weights) {
    const std::size_t equals = item.rfind('=');
    const std::string_view name = item.substr(0, equals);
    const auto named = std::find(file.label_names.begin(), file.label_names.end(), name);
    const auto label = file.label_names.empty() ? support::to_number(name)
                                                : static_cast<double>(named - file.label_names.begin());
    const auto weight = support::to_number(item.substr(equals + 1));
    refuse_if(equals == std::string_view::npos || !label || !weight,
              sentence({"--weight ", item, " must be LABEL=NUMBER"}));
    if ((y.array() == label.value_or(0)).any()) {
      job.how.class_weights.emplace(label.value_or(0), 1).first->second *= weight.value_or(1);
    } else {
      std::cerr << "Warning: " << job.data << " has no label " << name << ", so its weight is not used.\n";
    }
  }
}

/// In LIBSVM's form of a Gram matrix, index 0 holds a row's number and index j its value against the row with
/// the number j. The rows may be any of them, in any order. The schema keeps which they were.
samples gram_matrix(const samples& x, rbfsvm::schema& schema) {
  if (!x.is_sparse()) return x;
  const rbfsvm::sparse_matrix<double> all = x.sparse();
  for (Index i = 0; i < x.rows(); ++i) {
    const double number = x.cols() > 0 ? all.coeff(i, 0) : 0;
    refuse_if(
        number != std::trunc(number) || number < 1 || number >= static_cast<double>(x.cols()),
        sentence(
            {"row ", i + 1,
             " of a precomputed kernel must start with 0:N, for a number N from 1 to the largest index, ",
             x.cols() - 1}));
    schema.chosen_columns.push_back(static_cast<Index>(number));
  }
  schema.features = x.rows();
  const auto entry = [&](Index i, Index j) {
    return all.coeff(i, schema.chosen_columns[static_cast<std::size_t>(j)]);
  };
  return samples(
      rbfsvm::dense_matrix<double>(rbfsvm::dense_matrix<double>::NullaryExpr(x.rows(), x.rows(), entry)));
}

/// Checks the labels, and says what was read.
void settle(training_job& job, const std::string& name, Index rows, Index unlabelled_rows,
            const Eigen::VectorXd& y) {
  const rbfsvm::schema& schema = job.reader.schema;
  if (is_classifier(job.how.type)) support::check_classes(name, y);
  complete_recipe(job, y);
  if (!job.quiet) support::print_summary(name, schema, rows, unlabelled_rows, y, job.how.type);
  const std::string doubt = job.names_type ? "" : support::doubt_about_classes(schema, y);
  if (!doubt.empty()) std::cerr << "Warning: " << doubt << ".\n";
}

auto fitter(const recipe& how) {
  return [&how](const samples& x, const Eigen::VectorXd& y) { return fit_fold(how, x, y); };
}

template <class Fit>
model train_with_progress(const training_job& job, const Fit& fit_by) {
  const fit_result result = [&] {
    support::progress_bar bar("training", job.quiet);
    recipe how = job.how;
    how.progress = [&](const rbfsvm::training_progress& now) { bar.show(now.fraction); };
    try {
      return fit_by(how);
    } catch (const rbfsvm::margin_error& error) {
      const auto& names = job.reader.schema.label_names;
      if (names.empty()) throw;
      const auto name = [&](double label) { return support::quote(names[static_cast<std::size_t>(label)]); };
      throw std::runtime_error(sentence(
          {error.what(), ". Those classes are ", name(error.labels[0]), " and ", name(error.labels[1])}));
    }
  }();
  const bool ridge = job.how.type == rbfsvm::svm_type::ridge;
  if (ridge && result.report.lambda > std::max(job.how.point.lambda, 1e-10))
    std::cerr << "Warning: rounding called for a lambda of " << result.report.lambda << ".\n";
  if (job.quiet) return result.model;
  if (ridge) {
    std::cout << std::format("Residual {:.3g}, ", result.report.residual);
  } else {
    std::cout << std::format("Objective {:.10g}, KKT gap {:.3g}, ", result.report.objective,
                             result.report.gap);
  }
  if (result.model.support_indices().size() > 0)
    std::cout << result.model.support_indices().size() << " support vectors, ";
  std::cout << std::format("{:.3g} s\n", result.report.seconds);
  return result.model;
}

void train_streamed(training_job& job) {
  check(job);
  prepare_reader(job);
  const auto train_on = [&](const auto& source) {
    job.reader.schema = source.schema;
    settle(job, job.data, source.rows.rows(), source.unlabelled_rows, source.rows.labels());
    save(job, train_with_progress(job, [&](const recipe& how) { return fit_streamed(how, source.rows); }));
  };
  if (!job.reader.is_libsvm(support::input_file(job.data)))
    return train_on(rbfsvm::open_csv(support::path_of(job.data), job.reader.csv()));
  train_on(job.reader.settling_base(
      [&] { return rbfsvm::open_libsvm(support::path_of(job.data), job.reader.libsvm()); }));
}

/// Trains on three quarters of the rows, and sets the boundary on the rest.
model train_for_false_alarms(const training_job& job, const table& data, double rate) {
  const std::vector<int> order = rbfsvm::random_source(job.how.seed).choose(data.x.rows(), data.x.rows());
  const std::vector kept(order.begin() + data.x.rows() / 4, order.end());
  const std::vector held(order.begin(), order.begin() + data.x.rows() / 4);
  const samples x = refilled(data.x, data.missing, kept);
  const model trained =
      train_with_progress(job, [&](const recipe& how) { return fit(how, x.select(kept), {}); });
  return with_false_alarm_rate(trained, x.select(held), rate);
}

void check_kernel(const recipe& how, const samples& x) {
  if (how.kernel != kernel_kind::rbf) return;
  const bool scaled = how.scale != "none";
  const samples few = support::few_rows_of(x);
  support::check_kernel(scaled ? scaler_for(how, rbfsvm::column_summary::of(few)).transform(few) : few,
                        how.point.gamma, scaled);
}

/// Prints the lines that svm-train prints for -v.
void cross_validate(const training_job& job, const table& data) {
  const auto result = rbfsvm::cross_validate(fitter(job.how), data.x, data.y,
                                             {.folds = job.folds,
                                              .seed = job.how.seed,
                                              .metric = support::metric_named("", is_regressor(job.how.type)),
                                              .precomputed = job.how.kernel == kernel_kind::precomputed,
                                              .memory_mib = job.how.memory_mib,
                                              .lone_classes = true,
                                              .missing = data.missing});
  if (!is_regressor(job.how.type)) {
    std::cout << "Cross Validation Accuracy = " << 100 * result.score << "%\n";
    return;
  }
  const Eigen::VectorXd truth = data.y.array() - data.y.mean();
  const Eigen::VectorXd predicted = result.predictions.array() - result.predictions.mean();
  std::cout << "Cross Validation Mean squared error = " << result.score * result.score
            << "\nCross Validation Squared correlation coefficient = "
            << std::pow(truth.normalized().dot(predicted.normalized()), 2) << '\n';
}

}  // namespace

table load(training_job& job) {
  check(job);
  prepare_reader(job);
  const support::input_file file(job.data);
  table data = job.reader.read_training<double>(file);
  if (job.how.kernel == kernel_kind::precomputed) data.x = gram_matrix(data.x, job.reader.schema);
  settle(job, file.path(), data.x.rows(), data.unlabelled_rows, data.y);
  return data;
}

model calibrated(const training_job& job, const model& trained, const table& data) {
  if (job.probability == 0) return trained;
  return calibrate(trained, fitter(job.how), data.x, data.y,
                   {.seed = job.how.seed,
                    .precomputed = job.how.kernel == kernel_kind::precomputed,
                    .memory_mib = job.how.memory_mib,
                    .lone_classes = true,
                    .missing = data.missing});
}

void save(const training_job& job, const model& trained) {
  if (job.format != "libsvm")
    return support::write_file(job.output, to_bytes(trained.with_schema(job.reader.schema)));
  std::ostringstream text;
  save_libsvm_model(trained, text, {job.reader.schema.zero_based});
  support::write_file(job.output, text.str());
}

bool is_model(std::string_view start) {
  return rbfsvm::is_model_file(start) || start.starts_with("svm_type");
}

void train(training_job& job) {
  refuse_if(job.data == "-" && job.output.empty() && job.folds == 0,
            "DATA is standard input, so MODEL needs a name");
  if (job.output.empty()) job.output = support::name_of(support::path_of(job.data).filename()) + ".model";
  if (job.folds > 0) job.output.clear();
  if (job.stream) return train_streamed(job);
  const table data = load(job);
  check_kernel(job.how, data.x);
  if (job.folds > 0) return cross_validate(job, data);
  if (job.false_alarms) return save(job, train_for_false_alarms(job, data, *job.false_alarms));
  save(job,
       calibrated(job, train_with_progress(job, [&](const recipe& how) { return fit(how, data.x, data.y); }),
                  data));
}

}  // namespace cli
