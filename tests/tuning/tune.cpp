// The staged search, tuning in one call, and false alarms.

#include "support.hpp"

namespace {

const auto fit_cell = [](const auto& rows, const auto& labels, const grid_point& p) {
  return train_svc(rbf_kernel<>::from_gamma(p.gamma), rows, labels,
                   {.c = p.c, .stop = p.stop, .warm_start = p.warm_start});
};

std::int64_t work_of(const std::vector<grid_cell>& table) {
  std::int64_t sum = 0;
  for (const grid_cell& cell : table) sum += cell.iterations * cell.rows;
  return sum;
}

}  // namespace

TEST_CASE("the staged search finds what the full grid does, with a fraction of its work", "[tuning]") {
  const MatrixXd x = normal_rows(4600, 3);
  const VectorXi y = noisy_labels(x, 2, 0.5);
  const grid_options options{.c = powers_of_two(-5, 11), .gamma = powers_of_two(-9, 3)};
  const auto full = grid_search(fit_cell, x, y, options);
  std::vector<double> shares;
  grid_options watched = options;
  watched.progress = [&](double share) { shares.push_back(share); };
  const auto staged = staged_search(fit_cell, x, y, watched);
  CHECK((staged.table.front().rows < 600 && staged.best.rows == 4600));
  CHECK(staged.best.score >= full.best.score - std::sqrt(0.1 * 0.9 / 4600));
  CHECK(4 * work_of(staged.table) < work_of(full.table));
  CHECK((std::is_sorted(shares.begin(), shares.end()) && shares.back() == 1));
  // Slow, poor cells are not even tried on the sample.
  CHECK(std::count_if(staged.table.begin(), staged.table.end(),
                      [](const grid_cell& cell) { return cell.rows < 600; }) < 63);
  watched.threads = 1;
  const auto serial = staged_search(fit_cell, x, y, watched);
  CHECK((to_bytes(serial.model) == to_bytes(staged.model) && work_of(serial.table) == work_of(staged.table)));
}

TEST_CASE("the staged search moves past the grid's edge", "[tuning][quick]") {
  const MatrixXd x = normal_rows(300, 1);
  const VectorXi y = ((6 * x).array().sin() > 0).cast<int>();
  const grid_options options{.c = {1, 4}, .gamma = {0.25, 1}};
  CHECK(grid_search(fit_cell, x, y, options).best.score < 0.9);
  const auto staged = staged_search(fit_cell, x, y, options);
  CHECK((staged.best.point.gamma > 1 && staged.best.score > 0.95));
}

TEST_CASE("a search can be cancelled", "[tuning][quick]") {
  const MatrixXd x = normal_rows(200, 2);
  const VectorXi y = noisy_labels(x);
  const int allowed = GENERATE(0, 40);
  std::atomic<int> fits = 0;
  const grid_options options{.progress = [&](double) { ++fits; }, .stop = [&] { return fits >= allowed; }};
  for (const bool staged : {false, true}) {
    fits = 0;
    const auto result =
        staged ? staged_search(fit_cell, x, y, options) : grid_search(fit_cell, x, y, options);
    CHECK((result.cancelled && fits < 100 && result.model.decision_values(x).allFinite()));
  }
  CHECK(tune_svc(x, y, {.probabilities = true, .stop = [] { return true; }}).cancelled);
}

TEST_CASE("one call gives a model for raw rows, whatever their units", "[tuning][quick]") {
  const MatrixXd x = normal_rows(700, 2);
  const VectorXi y = noisy_labels(x, 2, 0.1);
  const MatrixXd raw = (x * Eigen::Vector2d(1e-3, 1e5).asDiagonal()).array() + 7;
  std::vector<std::string> names;
  for (const int label : y) names.emplace_back(label == 1 ? "high" : "low");
  const auto tuned =
      tune_svc(raw.topRows(200), std::vector(names.begin(), names.begin() + 200), {.probabilities = true});
  CHECK((metrics::accuracy()(names, tuned.model.predict(raw)) > 0.93 && !tuned.cancelled));
  std::array<double, 2> probabilities{};
  tuned.model.probabilities_one(raw.row(0), probabilities);
  CHECK(distance(Eigen::RowVector2d(probabilities.data()), tuned.model.probabilities(raw).row(0)) < 1e-9);
  CHECK_REFUSED("out has 2 entries", (tuned.model.decision_values_one(raw.row(0), probabilities), 0));

  const double unit = GENERATE(1e-4, 1e6);
  const VectorXd targets = unit * (noisy_targets(x, 0.05).array() + 30);
  CHECK(metrics::rmse()(targets, tune_svr(raw.topRows(100), targets.head(100)).model.predict(raw)) <
        0.25 * unit);
  CHECK(tune_svc(x, y, {.c = 3, .gamma = 0.7}).table.size() == 1);
  CHECK_REFUSED("only one class", tune_svc(x, VectorXi::Zero(700)));
  CHECK_REFUSED("for a classifier", tune_svr(x, targets, {.probabilities = true}));
}

TEST_CASE("each fold fills missing values from its own training rows", "[tuning][quick]") {
  std::istringstream text("a,label\n1,0\n2,0\nNA,0\n4,1\n8,1\n16,1\n");
  const auto data = read_csv(text);
  REQUIRE(data.x(2, 0) == 31.0 / 5);
  std::atomic<int> right = 0;
  const auto fit = [&](const auto& rows, const auto& labels, const VectorXi& numbers) {
    // The mean of a column that is filled with its mean is that fill.
    right +=
        static_cast<int>(numbers[1] == 2 ? std::abs(rows(1, 0) - rows.mean()) < 1e-12
                                         : numbers[2] == 2 && std::abs(rows(2, 0) - rows.mean()) < 1e-12);
    return fit_svc(rows, labels);
  };
  cross_validate(fit, data.x, data.y, {.folds = 6, .missing = data.missing});
  CHECK(right == 5);
  CHECK(tune_svc(data).model.schema() == data.schema);
}

TEST_CASE("the standard error of an accuracy is the binomial one", "[tuning][quick]") {
  const VectorXi truth = noisy_labels(normal_rows(4000, 1), 4);
  // An estimate from 20 groups is itself off by 1 / sqrt(38).
  CHECK(std::abs(metrics::accuracy().standard_error(truth, VectorXi::Zero(4000)) /
                     std::sqrt(0.25 * 0.75 / 4000) -
                 1) < 3 / std::sqrt(38));
}

TEST_CASE("a one-class model can be set to a false-alarm rate", "[tuning][quick]") {
  const auto trained =
      train_one_class(rbf_kernel<>::from_gamma(0.2), normal_rows(300, 10), {.nu = 0.01}).model;
  const MatrixXd fresh = normal_rows(4000, 10, 3);
  const auto alarms = [](const auto& m, const MatrixXd& rows) {
    return (m.predict(rows).array() < 0).template cast<double>().mean();
  };
  const auto set = with_false_alarm_rate(trained, normal_rows(2000, 10, 2), 0.01);
  CHECK(alarms(trained, fresh) > 0.15);
  CHECK(std::abs(alarms(set, fresh) - 0.01) < 3 * std::sqrt(0.01 / 2000 + 0.01 / 4000));
  CHECK(alarms(set, fresh.array() + 3) > 0.95);
  CHECK_REFUSED("at least 99 held-out rows", with_false_alarm_rate(trained, fresh.topRows(50), 0.01));
}
