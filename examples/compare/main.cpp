// Compares the exact RBF kernel with its approximations on one classification problem.

#include "pictures.hpp"
#include "report.hpp"

namespace {

void run(compare::settings& given) {
  support::refuse_if(!(given.c > 0 && std::isfinite(given.c)), "C must be positive and finite");
  const compare::problem data = compare::load(given);
  const std::filesystem::path folder = given.out;
  std::filesystem::create_directories(folder);
  for (const char* name : {"results.csv", "seeds.csv"})
    support::check_output(folder / name, {given.train, given.test});

  std::vector<compare::candidate> results = compare::experiment(data, given).run();
  std::string skipped;
  for (const compare::candidate& c : results) {
    if (!c.skipped.empty())
      skipped +=
          support::sentence({"Skipped ", c.name(), " with ", c.features, " features: ", c.skipped, ".\n"});
  }
  std::erase_if(results, [](const compare::candidate& c) { return !c.skipped.empty(); });
  compare::print_table(results);
  std::cout << skipped;
  compare::print_recipe(data, given);
  compare::write_tables(results, folder);
  std::cout << "Writing results.csv and the plots to " << folder.string() << ".\n\n";
  compare::recommend(results);
  std::filesystem::remove(folder / "boundaries.png");  // it may show an earlier run's data
  if (results.size() > 1) compare::draw_curves(data, results, folder);
  if (data.train.x.cols() == 2) compare::draw_boundaries(data, results, folder);
}

}  // namespace

int main(int argc, char** argv) {
  compare::settings given;
  CLI::App app(
      "Trains a classifier with the exact RBF kernel and with its Taylor, Fourier and Nystroem "
      "approximations.",
      "compare");
  app.option_defaults()->always_capture_default();
  app.add_option("TRAIN", given.train, "A LIBSVM or CSV file; without one, a generated problem");
  app.add_option("TEST", given.test, "Without one, a fifth of the rows are held out");
  app.add_option("-c,--cost", given.c, "The cost of a margin violation");
  auto* gamma = app.add_option("-g,--gamma", given.gamma, "The width, as in exp(-gamma |a - b|^2)");
  app.add_option("--sigma", given.sigma, "The width, as in exp(-|a - b|^2 / (2 sigma^2))")->excludes(gamma);
  app.add_flag("--scale", given.scale, "Scale the features to [-1, 1] though a width is given");
  app.add_option("--out", given.out, "The folder for results.csv and the plots");
  app.add_option("--seeds", given.seeds, "Runs of each random map")->check(CLI::Range(1, 1000));
  app.add_option("--exact-rows", given.exact_rows, "The most rows for the exact kernel")
      ->check(CLI::Range(2, 2'000'000'000));
  app.add_option("--seconds", given.seconds, "The longest that an approximation may train")
      ->check(CLI::PositiveNumber);
  support::add_threads_option(app);
  given.reader.add_options(app);
  app.footer(
      "Without a width, the features are scaled and gamma is picked from them.\n\nExamples:\n  compare\n  "
      "compare iris.csv\n  compare a9a a9a.t -c 32 -g 0.0078 --out a9a-results");
  app.callback([&] { run(given); });
  return support::run(app, support::arguments_of(argc, argv));
}
