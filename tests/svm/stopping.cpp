// Progress, cancellation and time limits.

#include <thread>
#include <version>
#ifdef __cpp_lib_jthread
#include <stop_token>
#endif

#include "support.hpp"

TEST_CASE("progress, cancellation and the time limit", "[svc][quick]") {
  const MatrixXd x = normal_rows(900, 2);
  const VectorXi y = noisy_labels(x, 3);
  std::vector<double> fractions;
  const auto whole = train_svc(
      unit_rbf, x, y, {.progress = [&](const training_progress& now) { fractions.push_back(now.fraction); }});
  CHECK((whole.report.converged() && fractions.size() >= 2 &&
         std::is_sorted(fractions.begin(), fractions.end()) && fractions.back() == 1));

  std::atomic<bool> stop = false;
  const auto cancelled = train_svc(
      unit_rbf, x, y,
      {.progress = [&](const training_progress&) { stop = true; }, .stop = [&] { return stop.load(); }});
  CHECK((cancelled.report.status == training_status::cancelled && cancelled.report.gap > 1e-3 &&
         cancelled.model.decision_values(x).allFinite()));
  CHECK(train_nu_svc(unit_rbf, x, y, {.time_limit_seconds = 0}).report.status == training_status::timed_out);
#ifdef __cpp_lib_jthread
  std::stop_source source;
  const svc_options options{.stop = source.get_token()};
  CHECK(train_svc(unit_rbf, x, y, options).report.converged());
  source.request_stop();
  CHECK(train_svc(unit_rbf, x, y, options).report.status == training_status::cancelled);
#endif
}

namespace {

/// Counts the rows that it transforms, and takes its time over them.
struct slow_map {
  std::shared_ptr<std::atomic<Index>> rows = std::make_shared<std::atomic<Index>>(0);

  static Index features() { return 2; }
  [[nodiscard]] MatrixXd transform(const MatrixXd& x) const {
    *rows += x.rows();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return x;
  }
  double operator()(const dense_row<double>& a, const dense_row<double>& b) const { return a.dot(b); }
};

}  // namespace

TEST_CASE("a stop reaches the phases before the first round", "[svm]") {
  constexpr Index rows = 300'000;
  const MatrixXd x = normal_rows(rows, 2);
  const VectorXi y = noisy_labels(x);
  const auto always = [] { return true; };
  std::atomic<Index> calls = 0;
  const auto counted = [&](const auto& a, const auto& b) {
    ++calls;
    return std::exp(-(a - b).squaredNorm());
  };
  const auto check = [&](const auto& fit, training_status status) {
    CHECK((fit.report.status == status && fit.report.gap > 1e-3 &&
           fit.model.decision_values(MatrixXd(x.topRows(3))).allFinite()));
  };
  // The first gradient alone has rows^2 / 2 entries.
  check(train_one_class(counted, x, {.stop = always}), training_status::cancelled);
  check(train_nu_svc(counted, x, y, {.time_limit_seconds = 0.01}), training_status::timed_out);
  CHECK(calls < rows * rows / 200);
  const slow_map map;
  check(train_svc(map, x, y, {.threads = 2, .stop = always}), training_status::cancelled);
  CHECK(*map.rows < rows / 10);
}

TEST_CASE("a fit that is stopped at any moment is feasible, and says what it knows", "[svm][property]") {
  const MatrixXd x = normal_rows(1500, 3);
  const VectorXi y = noisy_labels(x, 2, 1);
  const MatrixXd k = naive_rbf(unit_rbf, x);
  const fourier_kernel map(unit_rbf, x, {.features = 60});
  random_source random(2);
  const double c = GENERATE(1, 1e4);
  const double seconds = train_svc(unit_rbf, x, y, {.c = c}).report.seconds;
  for (int trial = 0; trial < 10; ++trial) {
    const double limit = seconds * std::pow(random.uniform(), 2);
    const auto fit = train_svc(unit_rbf, x, y, {.c = c, .time_limit_seconds = limit});
    const VectorXd values = all_coefficients(fit.model, 1500);
    CHECK(gap_of(fit.model, k, y, c) <= fit.report.gap + 1e-7);
    CHECK(values.dot(k * values) / 2 - values.dot(signs_of(y)) <= 0);
    CHECK((!fit.report.converged() || fit.report.gap <= 1e-3));
    const auto on_map = train_svc(map, x, noisy_labels(x, 3),
                                  {.c = c, .time_limit_seconds = limit, .route = training_route::features});
    CHECK((on_map.model.decision_values(x).allFinite() &&
           (!on_map.report.converged() || on_map.report.gap <= 1e-3)));
  }
}
