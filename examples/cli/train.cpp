// The commands `train` and `tune`.

#include "grid_plot.hpp"

namespace cli {
namespace {

using table = support::table<double>;

/// Everything that can be refused before the data is read.
void check(const training_job& job) {
  const recipe& how = job.how;
  const bool approximate = how.taylor || how.fourier || how.nystroem;
  const bool precomputed = how.kernel == kernel_type::precomputed;
  refuse_if((how.taylor || how.fourier) && how.kernel != kernel_type::rbf,
            "--taylor and --fourier approximate the RBF kernel (-t 2) alone");
  refuse_if(precomputed && (approximate || how.scale != "none"),
            "a precomputed kernel cannot be scaled or approximated");
  refuse_if(job.probability == 1 && !is_classifier(how.type), "-b 1 needs a classifier (-s 0 or -s 1)");
  refuse_if((how.balanced || !job.weights.empty()) && !is_classifier(how.type),
            "class weights need a classifier (-s 0 or -s 1)");
  refuse_if(job.stream && !approximate,
            "--stream needs --nystroem, --fourier or --taylor; the exact kernel holds all rows in memory");
  refuse_if(job.stream && (job.probability == 1 || job.folds > 0),
            "--stream cannot cross-validate, as -v and -b 1 do");
  refuse_if(job.format == "libsvm" && (how.taylor || how.fourier || precomputed || how.scale != "none"),
            "LIBSVM's format cannot hold a scaler, Taylor or Fourier features, or a precomputed kernel; "
            "leave out --format libsvm");
  refuse_if(job.reader.has_no_label() && how.type != rbfsvm::svm_type::one_class,
            "only a one-class model (-s 2) can be trained with --no-label");
  if (!job.output.empty()) support::check_replaceable(job.output, {job.data}, job.force, "a model", is_model);
}

void prepare_reader(training_job& job) {
  if (is_regressor(job.how.type)) job.reader.schema.labels = rbfsvm::label_kind::numbers;
  if (job.how.kernel == kernel_type::precomputed) job.reader.schema.zero_based = true;
}

/// Settles what depends on the training file: gamma, and the labels that the weights name.
void complete_recipe(training_job& job, const Eigen::VectorXd& y) {
  const auto& file = job.reader.schema;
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

/// The library would refuse these too, but in the names of its own functions.
void check_classes(const training_job& job, const Eigen::VectorXd& y) {
  if (!is_classifier(job.how.type)) return;
  const bool whole = (y.array() == y.array().round()).all();
  refuse_if(!whole || std::ssize(std::set(y.begin(), y.end())) > rbfsvm::max_classes,
            sentence({"the labels of ", job.data, whole ? " are too many" : " have fractions",
                      ", and a classifier takes up to ", rbfsvm::max_classes,
                      " whole numbers or names; for regression use -s 3, and for another column of a CSV "
                      "file --label-column"}));
  refuse_if(y.minCoeff() == y.maxCoeff(),
            job.data + " has only one class, and a classifier needs two; for novelty detection use -s 2");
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

/// Checks the labels, and says what was inferred about them.
void settle(training_job& job, const Eigen::VectorXd& y) {
  check_classes(job, y);
  complete_recipe(job, y);
  const rbfsvm::schema& schema = job.reader.schema;
  if (schema.label_column && !job.quiet) std::cout << "Labels from " << support::label_place(schema) << '\n';
  if (const auto& names = schema.label_names; !names.empty() && !job.quiet) {
    // A misspelt label shows here as a class of its own.
    std::cout << "Classes:";
    for (std::size_t k = 0; k < names.size(); ++k)
      std::cout << ' ' << support::quote(names[k]) << " (" << (y.array() == static_cast<double>(k)).count()
                << ')';
    std::cout << '\n';
  }
}

table load(training_job& job) {
  check(job);
  prepare_reader(job);
  table data = job.reader.read_training<double>(support::input_file(job.data));
  if (job.how.kernel == kernel_type::precomputed) data.x = gram_matrix(data.x, job.reader.schema);
  settle(job, data.y);
  return data;
}

/// A fold may be left with one class, which it then always predicts.
fit_result fit_fold(const recipe& how, const samples& x, const Eigen::VectorXd& y) {
  if (!is_classifier(how.type) || y.minCoeff() < y.maxCoeff()) return fit(how, x, y);
  return {rbfsvm::make_model(rbfsvm::rbf_kernel<>::from_gamma(1), x.middle_rows(0, 0), Eigen::MatrixXd(),
                             Eigen::VectorXd(), {how.type, {y[0]}}),
          {}};
}

auto fitter(const recipe& how) {
  return [&how](const samples& x, const Eigen::VectorXd& y) { return fit_fold(how, x, y); };
}

model calibrated(const training_job& job, const model& trained, const table& data) {
  if (job.probability == 0) return trained;
  return calibrate(trained, fitter(job.how), data.x, data.y,
                   {.seed = job.how.seed,
                    .precomputed = job.how.kernel == kernel_type::precomputed,
                    .memory_mib = job.how.memory_mib,
                    .lone_classes = true});
}

void save(const training_job& job, const model& trained) {
  if (job.format != "libsvm")
    return support::write_file(job.output, to_bytes(trained.with_schema(job.reader.schema)));
  std::ostringstream text;
  save_libsvm_model(trained, text, {job.reader.schema.zero_based});
  support::write_file(job.output, text.str());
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
  if (job.quiet) return result.model;
  std::cout << "Objective " << std::setprecision(10) << result.report.objective << std::setprecision(3)
            << ", KKT gap " << result.report.gap << ", ";
  if (result.model.support_indices().size() > 0)
    std::cout << result.model.support_indices().size() << " support vectors, ";
  std::cout << result.report.seconds << " s\n";
  return result.model;
}

void train_streamed(training_job& job) {
  check(job);
  prepare_reader(job);
  const auto train_on = [&](const auto& source) {
    job.reader.schema = source.schema;
    settle(job, source.rows.labels());
    save(job, train_with_progress(job, [&](const recipe& how) { return fit_streamed(how, source.rows); }));
  };
  if (!job.reader.is_libsvm(support::input_file(job.data)))
    return train_on(rbfsvm::open_csv(job.data, job.reader.csv()));
  train_on(job.reader.settling_base([&] { return rbfsvm::open_libsvm(job.data, job.reader.libsvm()); }));
}

rbfsvm::metric chosen_metric(const training_job& job) {
  namespace metrics = rbfsvm::metrics;
  const std::map<std::string, rbfsvm::metric> all{{"accuracy", metrics::accuracy()},
                                                  {"balanced", metrics::balanced_accuracy()},
                                                  {"f1", metrics::f1()},
                                                  {"auc", metrics::auc()},
                                                  {"rmse", metrics::rmse()},
                                                  {"r2", metrics::r_squared()}};
  return all.at(!job.metric.empty() ? job.metric : is_regressor(job.how.type) ? "rmse" : "accuracy");
}

/// Prints the lines that svm-train prints for -v.
void cross_validate(const training_job& job, const table& data) {
  const auto result = rbfsvm::cross_validate(fitter(job.how), data.x, data.y,
                                             {.folds = job.folds,
                                              .seed = job.how.seed,
                                              .metric = chosen_metric(job),
                                              .precomputed = job.how.kernel == kernel_type::precomputed,
                                              .memory_mib = job.how.memory_mib,
                                              .lone_classes = true});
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

/// The axes that were not given get the usual values, or one value where they do not apply.
void complete_grid(training_job& job, const table& data) {
  const recipe& how = job.how;
  const bool has_c = how.type == rbfsvm::svm_type::svc || is_regressor(how.type);
  const bool has_gamma = how.kernel != kernel_type::linear && how.kernel != kernel_type::precomputed;
  // A regressor's C, epsilon and tolerance are in the targets' units. Very large C takes long there, and
  // rarely wins.
  const double spread = std::sqrt((data.y.array() - data.y.mean()).square().mean());
  const int unit = is_regressor(how.type) && spread > 0 ? std::ilogb(spread) : 0;
  job.how.tolerance *= std::exp2(std::max(unit, 0));  // the library itself tightens it for a small spread
  const auto fill = [](std::vector<double>& axis, bool applies, const std::vector<double>& usual,
                       double otherwise) {
    if (axis.empty()) axis = applies ? usual : std::vector{otherwise};
  };
  fill(job.grid.c, has_c,
       rbfsvm::powers_of_two(unit - 5,
                             unit + (is_regressor(how.type) || how.kernel != kernel_type::rbf ? 9 : 15)),
       how.point.c);
  fill(job.grid.gamma, has_gamma, rbfsvm::powers_of_two(-15, how.kernel == kernel_type::rbf ? 3 : -1),
       how.point.gamma);
  fill(job.grid.epsilon, how.type == rbfsvm::svm_type::svr, rbfsvm::powers_of_two(unit - 5, unit - 1),
       how.point.epsilon);
  fill(job.grid.nu, !has_c, {0.05, 0.1, 0.2, 0.3, 0.5, 0.7}, how.point.nu);
  job.grid.folds = job.folds > 0 ? job.folds : 5;
  job.grid.seed = how.seed;
  job.grid.memory_mib = how.memory_mib;
  job.grid.lone_classes = true;
  job.grid.metric = chosen_metric(job);
  job.grid.precomputed = how.kernel == kernel_type::precomputed;
}

}  // namespace

bool is_model(std::string_view start) {
  return rbfsvm::is_model_file(start) || start.starts_with("svm_type");
}

void train(training_job& job) {
  if (job.output.empty()) job.output = std::filesystem::path(job.data).filename().string() + ".model";
  if (job.folds > 0) job.output.clear();
  if (job.stream) return train_streamed(job);
  const table data = load(job);
  if (job.folds > 0) return cross_validate(job, data);
  save(job,
       calibrated(job, train_with_progress(job, [&](const recipe& how) { return fit(how, data.x, data.y); }),
                  data));
}

void tune(training_job& job) {
  if (job.how.kernel == kernel_type::precomputed) job.how.scale = "none";
  if (job.plot.empty()) job.plot = job.output + ".png";
  support::check_replaceable(job.plot, {job.data, job.output}, job.force, "a picture",
                             [](std::string_view start) { return start.starts_with("\x89PNG"); });
  const table data = load(job);
  refuse_if(job.how.type == rbfsvm::svm_type::one_class &&
                std::set(data.y.begin(), data.y.end()) != std::set{-1.0, 1.0},
            "to score a one-class model, tune needs normal rows labelled 1 and novel rows labelled -1; "
            "otherwise use train");
  complete_grid(job, data);
  const auto result = [&] {
    support::progress_bar bar("searching", job.quiet);
    rbfsvm::grid_options grid = job.grid;
    grid.progress = [&](double fraction) { bar.show(fraction); };
    return grid_search(
        [&](const samples& x, const Eigen::VectorXd& y, const rbfsvm::grid_point& point) {
          recipe how = job.how;
          how.point = point;
          return fit_fold(how, x, y);
        },
        data.x, data.y, grid);
  }();
  job.how.point = result.best.point;
  save(job, calibrated(job, result.model, data));
  const std::string best = describe_best(job.grid, result.best);
  if (!job.quiet) std::cout << best << '\n';
  const auto failed = [](const rbfsvm::grid_cell& cell) { return !cell.error.empty(); };
  if (const auto first = std::find_if(result.table.begin(), result.table.end(), failed);
      first != result.table.end()) {
    std::cerr << std::count_if(first, result.table.end(), failed)
              << " cells failed. The first says: " << first->error << '\n';
  }
  if (result.best_on_edge)
    std::cerr << "The best cell is on the edge of the grid, so a wider one may do better.\n";
  draw_grid(job.plot, job.grid, result, std::filesystem::path(job.data).filename().string() + ". " + best);
}

}  // namespace cli
