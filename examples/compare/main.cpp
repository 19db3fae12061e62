// Compares the exact RBF kernel with its approximations on one problem.

#include "pictures.hpp"
#include "report.hpp"

namespace {

void run(compare::settings& given) {
  std::filesystem::create_directories(support::path_of(given.out));
  for (const char* name : {"results.csv", "seeds.csv"})
    support::check_output(given.output(name), {given.train, given.test});
  const compare::problem data = compare::load(given);

  std::vector<compare::candidate> results = compare::experiment(data, given).run();
  std::string skipped;
  for (const compare::candidate& c : results) {
    if (!c.skipped.empty()) skipped += support::sentence({"Skipped ", c.title(), ": ", c.skipped, ".\n"});
  }
  std::erase_if(results, [](const compare::candidate& c) { return !c.skipped.empty(); });

  compare::print_table(data, results);
  compare::write_tables(data, given, results);
  std::cout << skipped << "Writing results.csv and the plots to " << given.out << ".\n\n";
  compare::recommend(data, given, results);

  std::filesystem::remove(
      support::path_of(given.output("boundaries.png")));  // it may show an earlier run's data
  compare::draw_costs(data, given, results);
  if (results.size() > 2) compare::draw_curves(data, given, results);
  if (data.schema.features == 2 && !data.regression) compare::draw_boundaries(data, given, results);
}

}  // namespace

int main(int argc, char** argv) {
  compare::settings given;
  CLI::App app(
      "Trains a classifier or a regressor with the exact RBF kernel and with its Taylor, Fourier and "
      "Nystroem approximations.",
      "compare");
  app.allow_windows_style_options(false);  // a path may start with a slash
  app.option_defaults()->always_capture_default();
  app.add_option("TRAIN", given.train, "A LIBSVM or CSV file; without one, a generated problem");
  app.add_option("TEST", given.test,
                 "Without one, a fifth of the rows are held out, or small data is cross-validated");
  support::add_choice(app, "-s,--type", given.type, {"svc", "", "", "svr"})->each([&](const std::string&) {
    given.names_type = true;
  });
  support::add_metric_option(app, given.metric);
  app.add_option("-c,--cost", given.c, "The cost of a margin violation");
  auto* gamma = app.add_option("-g,--gamma", given.gamma, "The width, as in exp(-gamma |a - b|^2)");
  app.add_option("--sigma", given.sigma, "The width, as in exp(-|a - b|^2 / (2 sigma^2))")->excludes(gamma);
  app.add_option("-p,--epsilon", given.epsilon, "The half-width of a regressor's tube");
  app.add_flag("--scale", given.scale, "Scale the features to [-1, 1] though a width is given");
  app.add_option("--out", given.out, "The folder for results.csv and the plots");
  app.add_option("--seed", given.seed, "For the splits, the tuning and the maps");
  app.add_option("--seeds", given.seeds, "Runs of each random map")->check(CLI::Range(1, 1000));
  app.add_option("--exact-rows", given.exact_rows, "The most rows for the exact kernel")
      ->check(CLI::Range(2, 2'000'000'000));
  app.add_option("--seconds", given.seconds,
                 "Skip an approximation that trains for longer; the results then depend on the machine")
      ->check(CLI::PositiveNumber);
  support::add_threads_option(app);
  given.reader.add_options(app);
  app.footer(
      "Parameters that are not given are tuned first. Without a width, the features are "
      "scaled.\n\nExamples:\n  compare\n  "
      "compare iris.csv\n  compare -s 3 --label-column price houses.csv\n  compare a9a a9a.t -c 32 -g 0.0078 "
      "--out a9a-results");
  app.callback([&] { run(given); });
  return support::run(app, support::arguments_of(argc, argv));
}
