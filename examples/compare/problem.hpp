#pragma once

// The data on which the kernels are compared, and the exact model's parameters.

#include "../support/output.hpp"
#include "../support/summary.hpp"

namespace compare {

using Eigen::Index;
using support::refuse_if;
using support::sentence;
using table = support::table<float>;

struct settings {
  std::string train;
  std::string test;
  rbfsvm::svm_type type = rbfsvm::svm_type::svc;
  bool names_type = false;
  std::string metric;
  std::optional<double> c;
  std::optional<double> gamma;
  std::optional<double> sigma;
  std::optional<double> epsilon;
  bool scale = false;
  std::string out = "compare-results";
  std::uint64_t seed = 0;
  int seeds = 3;
  Index exact_rows = 100'000;
  double seconds = HUGE_VAL;
  support::data_reader reader;

  [[nodiscard]] std::string output(const std::string& name) const {
    return support::name_of(support::path_of(out) / name);
  }
};

/// Both are filled and scaled by the first.
struct split {
  table train;
  table test;
  std::optional<rbfsvm::scaler> scaling = {};
};

struct problem {
  std::string name;
  rbfsvm::schema schema;
  bool regression = false;
  rbfsvm::metric metric;
  std::vector<split> splits = {};
  Eigen::VectorXd truth = {};  ///< of their test rows, one split after another
  rbfsvm::grid_point point = {};
  double tolerance = 1e-3;

  [[nodiscard]] auto exact() const { return rbfsvm::rbf_kernel<float>::from_gamma(point.gamma); }
};

/// With fewer rows, a fifth of them would make too noisy a test.
inline constexpr Index least_rows_to_hold_out = 2500;
inline constexpr int folds = 5;

inline table rows_of(const table& all, const std::vector<int>& chosen) {
  return {all.x.select(chosen), all.y(chosen)};
}

/// Two interleaved arms of a spiral, with noise.
inline table spirals(Index rows) {
  rbfsvm::random_source random(1);
  rbfsvm::dense_matrix<float> x(rows, 2);
  Eigen::VectorXd y(rows);
  for (Index i = 0; i < rows; ++i) {
    const double radius = std::sqrt(random.uniform());
    y[i] = static_cast<double>(i % 2);
    const double angle = (3 * radius + y[i]) * std::numbers::pi;
    x(i, 0) = static_cast<float>(radius * std::cos(angle) + 0.07 * random.normal());
    x(i, 1) = static_cast<float>(radius * std::sin(angle) + 0.07 * random.normal());
  }
  return {rbfsvm::samples<float>(std::move(x)), y};
}

/// The generated problem as a file, so that the recommended command has something to train on.
inline std::string write_spirals(const settings& given) {
  const table data = spirals(4000);
  const Eigen::MatrixXf x = data.x.dense();
  std::string text = "first,second,arm\n";
  for (Index i = 0; i < x.rows(); ++i) text += sentence({x(i, 0), ",", x(i, 1), ",", data.y[i], "\n"});
  support::check_replaceable(given.output("spirals.csv"), {}, false, "the spirals",
                             [](std::string_view start) { return start.starts_with("first,second,arm"); });
  support::write_file(given.output("spirals.csv"), text);
  return given.output("spirals.csv");
}

/// The rows in a seeded order, by their label, so that evenly spaced ones are a stratified sample.
inline std::vector<int> by_label(const Eigen::VectorXd& y, std::uint64_t seed) {
  std::vector<int> order = rbfsvm::random_source(seed).choose(y.size(), y.size());
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return y[a] < y[b]; });
  return order;
}

/// Up to `count` of the items, evenly spaced.
inline std::vector<int> thinned(const std::vector<int>& items, Index count) {
  std::vector<int> chosen(std::min(items.size(), static_cast<std::size_t>(count)));
  for (std::size_t k = 0; k < chosen.size(); ++k)
    chosen[k] = items[static_cast<std::size_t>(std::uint64_t{k} * items.size() / chosen.size())];
  return chosen;
}

inline table sample_of(const table& all, Index count) {
  return rows_of(all, thinned(by_label(all.y, 0), count));
}

/// Adds the splits, and returns the rows to tune on.
inline std::vector<int> split_up(const table& all, settings& given, problem& data) {
  std::vector<int> order = by_label(all.y, given.seed);
  if (!given.test.empty()) {
    const table& test =
        data.splits.emplace_back(split{all, given.reader.read_test<float>(support::input_file(given.test))})
            .test;
    std::cout << "Scores are on the " << test.x.rows() << " rows of " << given.test;
    if (test.unlabelled_rows > 0) std::cout << ", without " << test.unlabelled_rows << " that have no label";
    std::cout << ".\n";
    return order;
  }
  refuse_if(all.x.rows() < 2 * folds, "there are too few rows to hold any out; give a test file");
  const bool held_out = all.x.rows() >= least_rows_to_hold_out;
  std::cout << (held_out ? "Scores are on a fifth of the rows, which is held out.\n"
                         : "Scores are cross-validated in five folds.\n");
  for (std::size_t fold = 0; fold < folds; ++fold) {
    std::vector<int> kept;
    std::vector<int> held;
    for (std::size_t k = 0; k < order.size(); ++k)
      ((k + 3) % folds == fold ? held : kept).push_back(order[k]);
    const table filled{refilled(all.x, all.missing, kept), all.y};
    data.splits.push_back({rows_of(filled, kept), rows_of(filled, held)});
    if (held_out) return kept;
  }
  return order;
}

/// Finds whichever of C, gamma and epsilon is not given.
inline void choose_point(const table& all, const std::vector<int>& rows, const settings& given,
                         problem& data) {
  const bool complete = given.c && given.gamma && (given.epsilon || !data.regression);
  if (complete) {
    data.point = {*given.c, *given.gamma, given.epsilon.value_or(0)};
  } else {
    support::progress_bar bar("tuning");
    Eigen::VectorXd weights = Eigen::VectorXd::Zero(all.x.rows());
    weights(thinned(rows, given.exact_rows)).setOnes();
    const rbfsvm::tuning_options options{
        .metric = data.metric,
        .scaling = given.scale ? rbfsvm::feature_scaling::min_max : rbfsvm::feature_scaling::none,
        .c = given.c,
        .gamma = given.gamma,
        .epsilon = given.epsilon,
        .seed = given.seed,
        .sample_weights = weights,
        .missing = all.missing,
        .progress = [&](double fraction) { bar.show(fraction); }};
    data.point =
        (data.regression ? tune_svr(all.x, all.y, options) : tune_svc(all.x, all.y, options)).best.point;
  }
  if (data.regression)
    data.tolerance *=
        std::exp2(std::max(0, std::ilogb(std::sqrt((all.y.array() - all.y.mean()).square().mean()))));
  std::cout << sentence({"C = ", data.point.c, ", gamma = ", data.point.gamma,
                         data.regression ? sentence({", epsilon = ", data.point.epsilon}) : "",
                         given.scale ? ", on features scaled to [-1, 1]" : "",
                         complete ? ".\n" : "; those not given are tuned by cross-validation.\n"});
}

inline problem load(settings& given) {
  const bool regression = is_regressor(given.type);
  const rbfsvm::metric metric = support::metric_named(given.metric, regression);
  refuse_if(
      metric.on_classes == regression,
      "--metric " + given.metric + (regression ? " is for classes" : " is for regression, which is -s 3"));
  if (given.sigma) given.gamma = rbfsvm::rbf_kernel<double>::from_sigma(*given.sigma).gamma();
  given.scale = given.scale || !given.gamma;
  if (given.train.empty()) given.train = write_spirals(given);
  if (regression) given.reader.schema.labels = rbfsvm::label_kind::numbers;
  const support::input_file file(given.train);
  const table all = given.reader.read_training<float>(file);
  problem data{support::name_of(support::path_of(file.path()).filename()), given.reader.schema, regression,
               metric};
  if (!regression) support::check_classes(data.name, all.y);
  const std::string doubt = given.names_type ? "" : support::doubt_about_classes(data.schema, all.y);
  refuse_if(!doubt.empty(), doubt);
  refuse_if(metric.on_scores && support::class_sizes(all.y).size() != 2, "--metric auc needs two classes");
  support::print_summary(data.name, data.schema, all.x.rows(), all.unlabelled_rows, all.y, given.type);

  choose_point(all, split_up(all, given, data), given, data);
  for (split& part : data.splits) {
    data.truth.conservativeResize(data.truth.size() + part.test.y.size());
    data.truth.tail(part.test.y.size()) = part.test.y;
    if (!given.scale) continue;
    const auto& scaling = part.scaling.emplace(rbfsvm::scaler::min_max(part.train.x));
    for (table* rows : {&part.train, &part.test}) rows->x = scaling.transform(rows->x);
  }
  support::check_kernel(support::few_rows_of(data.splits[0].train.x), data.point.gamma, given.scale);
  return data;
}

}  // namespace compare
