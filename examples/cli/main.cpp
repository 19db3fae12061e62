// The program `rbfsvm`: its arguments.

#include "settings.hpp"

namespace {

std::set<std::string> scalings() { return {"minmax", "standard", "none"}; }

using support::add_choice;

std::function<void(std::string)> sets(bool& given) {
  return [&given](const std::string&) { given = true; };
}

/// The options that `train` and `tune` share.
void add_training_options(CLI::App& app, cli::training_job& job) {
  cli::recipe& how = job.how;
  app.add_option("DATA", job.data, "A LIBSVM or CSV file, or - for standard input")->required();
  app.add_option("MODEL", job.output, "The file to write");
  app.add_flag("--force", job.force, "Replace a file even if it is of another kind");
  support::add_threads_option(app);
  add_choice(app, "-s,--type", how.type, {cli::type_names.begin(), cli::type_names.end()})
      ->each(sets(job.names_type));
  add_choice(app, "-t,--kernel", how.kernel, {cli::kernel_names.begin(), cli::kernel_names.end() - 1});
  app.add_option("-d,--degree", how.degree, "Of the polynomial kernel");
  app.add_option("-r,--coef0", how.coef0, "Of the polynomial and sigmoid kernels");
  app.add_option("--smoothness", how.smoothness, "Of the Matern kernel: 0.5, 1.5 or 2.5")
      ->each(sets(job.names_smoothness));
  app.add_flag("--no-bias", how.no_bias, "For ridge: fit no constant")->each(sets(job.names_ridge_option));
  app.add_option("-e,--tolerance", how.tolerance,
                 "The largest KKT violation, 0.001; for ridge the relative residual, 1e-6");
  app.add_option("-m,--memory", how.memory_mib, "MiB for kernel rows or features");
  app.add_option("-b,--probability", job.probability, "1 calibrates a classifier")->check(CLI::Range(0, 1));
  app.add_option("--weight", job.weights, "LABEL=W multiplies a class's C; also -wLABEL W")
      ->allow_extra_args(false)
      ->take_all()
      ->default_str("");
  app.add_flag("--balanced", how.balanced, "Weigh all classes the same in total");
  app.add_flag("--scale{minmax}", how.scale, "Scale features to [-1, 1]; or --scale standard, --scale none")
      ->check(CLI::IsMember(scalings()));
  auto* taylor = app.add_option("--taylor", how.taylor, "Approximate by Taylor features of this degree");
  auto* fourier =
      app.add_option("--fourier", how.fourier, "Approximate by this many Fourier features")->excludes(taylor);
  app.add_option("--nystroem", how.nystroem, "Approximate by this many landmarks")->excludes(taylor, fourier);
  app.add_option("--seed", how.seed, "For approximations and folds");
  app.add_option("--format", job.format, "Of the model file")->check(CLI::IsMember({"rbfsvm", "libsvm"}));
  app.add_flag("-q,--quiet", job.quiet, "Print only errors and warnings");
  job.reader.add_options(app);
}

void add_train(CLI::App& app, cli::training_job& job) {
  CLI::App& train = *app.add_subcommand("train", "Train a model. The short options are svm-train's.");
  add_training_options(train, job);
  train.get_option("MODEL")->description(
      "The file to write; by default the name of DATA with .model, in this folder");
  train.add_option("-c,--cost", job.how.point.c, "C, for types 0, 3 and 4")->each(sets(job.names_cost));
  train.add_option("--lambda", job.how.point.lambda, "For ridge; 0 interpolates")
      ->each(sets(job.names_ridge_option));
  train.add_option("-g,--gamma", job.how.point.gamma, "0 stands for 1 / (the number of features)");
  train.add_option("-n,--nu", job.how.point.nu, "For types 1, 2 and 4");
  train.add_option("-p,--epsilon", job.how.point.epsilon, "The half-width of the tube, for type 3");
  train.add_option("-v,--folds", job.folds, "Cross-validate, and write no model")
      ->check(CLI::Range(2, 2'000'000'000).description(""));
  train.add_option("--false-alarms", job.false_alarms,
                   "For type 2: hold out a quarter of the rows, and call this share of such rows novel");
  auto* stream =
      train.add_flag("--stream", job.stream,
                     "Keep the rows of DATA in a temporary file, not in memory; needs an approximation");
  train.add_option("--reduced", job.how.reduced, "Then reduce the model to this many centres")
      ->excludes(stream);
  train.footer(
      "Examples:\n  rbfsvm train --scale -c 2 -g 2 data.txt data.model\n  rbfsvm train -s 3 -p 0.01 "
      "--label-column price houses.csv houses.model\n"
      "  rbfsvm train --nystroem 1000 --stream huge.txt huge.model\n  rbfsvm train -v 5 -w1 10 data.txt");
  train.callback([&] { cli::train(job); });
}

void add_tune(CLI::App& app, cli::training_job& job) {
  CLI::App& tune = *app.add_subcommand(
      "tune", "Scale, search for the best parameters by cross-validation, refit and save.");
  job.how.scale = "minmax";
  add_training_options(tune, job);
  tune.get_option("MODEL")->required();
  tune.get_option("-e")->description("As for train; for a regressor, relative to the targets' spread");

  support::add_list(tune, "-c,--cost", job.grid.c,
                    "Values of C, with commas; every cell of given lists is tried")
      ->each(sets(job.names_cost));
  support::add_list(tune, "--lambda", job.grid.lambda, "Values of lambda, for ridge")
      ->each(sets(job.names_ridge_option));
  support::add_list(tune, "-g,--gamma", job.grid.gamma, "Values of gamma");
  support::add_list(tune, "-n,--nu", job.grid.nu, "Values of nu");
  support::add_list(tune, "-p,--epsilon", job.grid.epsilon, "Values of epsilon");
  tune.add_option("-v,--folds", job.folds, "Of the cross-validation")
      ->check(CLI::Range(2, 2'000'000'000).description(""))
      ->default_str("5");
  support::add_metric_option(tune, job.metric);
  tune.add_option("--plot", job.plot, "The picture of the search; by default MODEL.png");
  tune.add_option("--table", job.table, "Its cells as CSV; by default MODEL.csv");
  tune.footer(
      "Examples:\n  rbfsvm tune data.csv data.model\n  rbfsvm tune -c 1,10,100 -g 0.1,1 --metric auc -b 1 "
      "data.txt data.model");
  tune.callback([&] { cli::tune(job); });
}

void add_predict(CLI::App& app, cli::prediction_job& job) {
  CLI::App& predict =
      *app.add_subcommand("predict", "Write one prediction a line, from a model in either format.");
  predict.add_option("DATA", job.data, "A LIBSVM or CSV file; a CSV file needs no labels")->required();
  predict.add_option("MODEL", job.model, "From rbfsvm or from LIBSVM")->required();
  predict.add_option("OUTPUT", job.output, "The file to write, or - for standard output")->required();
  predict
      .add_option("-b,--probability", job.probability,
                  "1 gives the most probable class, and adds each one's probability")
      ->check(CLI::Range(0, 1));
  predict.add_flag("--decision-values", job.decision_values, "Add the scores, one for each pair of classes");
  predict.add_flag("--confusion", job.confusion, "Print the confusion matrix, and figures for each class");
  predict.add_flag("--csv", job.csv, "Write CSV, with any ids, as for an OUTPUT that ends in .csv");
  predict.add_option("--range", job.range, "Scale DATA by this file from svm-scale -s");
  predict.add_flag("-q,--quiet", job.quiet, "Do not print the accuracy");
  predict.add_flag("--force", job.force, "Replace OUTPUT even if it holds data or a model");
  support::add_threads_option(predict);
  job.reader.add_options(predict);
  predict.footer(
      "Examples:\n  rbfsvm predict test.txt data.model predictions.txt\n  rbfsvm predict -b 1 new.csv "
      "data.model probabilities.csv");
  predict.callback([&] { cli::predict(job); });
}

void add_inspect(CLI::App& app, std::string& path) {
  CLI::App& inspect = *app.add_subcommand("inspect", "Describe a model.");
  inspect.add_option("MODEL", path, "From rbfsvm or from LIBSVM")->required();
  inspect.callback([&] { cli::inspect(path); });
}

void add_reduce(CLI::App& app, cli::reduction_job& job) {
  CLI::App& reduce =
      *app.add_subcommand("reduce", "Turn an RBF model into a much smaller one, with few learned centres.");
  reduce.add_option("DATA", job.data, "The rows that MODEL was trained on, or many like them")->required();
  reduce.add_option("MODEL", job.model, "From rbfsvm or from LIBSVM")->required();
  reduce.add_option("SMALL", job.output, "The file to write")->required();
  reduce.add_option("--centres", job.options.centres, "At most this many");
  reduce.add_option("--max-loss", job.options.max_loss,
                    "Points of accuracy, or percent of the mean squared error; without a size, 0.5 or 2");
  reduce.add_option("--max-bytes", job.options.max_bytes, "Of SMALL; KiB and MiB are understood")
      ->transform(CLI::AsSizeValue(true));
  reduce.add_option("--seed", job.options.seed, "For the made-up rows and the descent");
  reduce.add_option("-m,--memory", job.options.memory_mib, "MiB for made-up rows");
  reduce.add_flag("-q,--quiet", job.quiet, "Print only errors and warnings");
  reduce.add_flag("--force", job.force, "Replace SMALL even if it is not a model");
  support::add_threads_option(reduce);
  job.reader.add_options(reduce);
  reduce.footer(
      "Examples:\n  rbfsvm reduce data.csv data.model small.model\n  rbfsvm reduce --max-bytes 64KiB "
      "data.csv data.model small.model");
  reduce.callback([&] { cli::reduce(job); });
}

void add_export(CLI::App& app, cli::export_job& job) {
  CLI::App& command = *app.add_subcommand("export", "Write a model as one C99 header.");
  command.add_option("MODEL", job.model, "From rbfsvm or from LIBSVM")->required();
  command.add_option("FILE", job.output, "The header to write")->required();
  command.add_option("--name", job.name, "Starts every identifier, as in NAME_predict");
  command.add_flag("--force", job.force, "Replace FILE even if it is of another kind");
  command.callback([&] { cli::export_to_c(job); });
}

/// Rewrites what CLI11 cannot parse. svm-train's `-wLABEL W` has the label inside its name, and its `-h 0` is
/// no call for help. The word after `--scale` is DATA unless it names a scaling. Scripts that are given the
/// path of svm-train start with one of its options.
std::vector<std::string> rewritten(const std::vector<std::string>& given) {
  std::vector<std::string> arguments;
  if (given.size() > 1 && given[0].size() > 1 && given[0][0] == '-' && given[0][1] != '-')
    arguments.emplace_back("train");
  for (const std::string& word : given) {
    const std::string last = arguments.empty() ? "" : arguments.back();
    if (last.starts_with("-w")) {
      arguments.back() = "--weight=" + last.substr(2) + "=" + word;
    } else if (last == "-h" && (word == "0" || word == "1")) {
      arguments.pop_back();  // shrinking never changes the answer, so it stays on
    } else if (last == "--scale" && scalings().contains(word)) {
      arguments.back() += "=" + word;
    } else {
      arguments.push_back(word);
    }
  }
  return arguments;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Support vector machines on LIBSVM or CSV files.", "rbfsvm");
  app.require_subcommand(1);
  app.allow_windows_style_options(false);  // a path may start with a slash
  app.option_defaults()->always_capture_default()->take_last();
  app.set_version_flag("--version", RBFSVM_VERSION);
  cli::training_job training;
  cli::training_job tuning;
  cli::prediction_job prediction;
  add_train(app, training);
  add_predict(app, prediction);
  add_tune(app, tuning);
  std::string inspected;
  add_inspect(app, inspected);
  cli::reduction_job reduction;
  add_reduce(app, reduction);
  cli::export_job exporting;
  add_export(app, exporting);
  app.footer(
      "Examples:\n  rbfsvm tune data.csv data.model\n  rbfsvm predict new.csv data.model predictions.txt\n  "
      "rbfsvm train --help");
  return support::run(app, rewritten(support::arguments_of(argc, argv)));
}
