// The exact solver.

#define SMALL_SOLVER_WITHOUT_MAIN
#include "../../examples/small_solver.cpp"  // NOLINT(bugprone-suspicious-include)
#include "support.hpp"

TEMPLATE_TEST_CASE("the reported gap and objective are the true ones", "[svc]", float, double) {
  using T = TestType;
  // Few rows; shrinking; a narrow kernel that skips tiles; kept rows; every row a support vector; too narrow
  // for float; sparse rows; sparse rows with rare columns.
  const auto [rows, cols, density, gamma, c] =
      GENERATE(table<Index, Index, double, double, double>({{60, 2, 1, 1, 1},
                                                            {1500, 3, 1, 0.5, 1000},
                                                            {4200, 2, 1, 150, 10},
                                                            {4200, 140, 1, 0.004, 1},
                                                            {4200, 140, 1, 0.03, 1},
                                                            {700, 2, 1, 1e5, 10},
                                                            {700, 60, 0.1, 0.1, 10},
                                                            {700, 500, 0.02, 0.1, 10}}));
  CAPTURE(rows, cols);
  const auto x = normal_rows<T>(rows, cols, 1, density);
  const VectorXi y = noisy_labels(x);
  const auto k = rbf_kernel<T>::from_gamma(gamma);
  const auto fit = train_svc(k, x, y, {.c = c});
  const MatrixXd truth = naive_rbf(k, x);
  const VectorXd values = all_coefficients(fit.model, rows);
  CHECK((fit.report.converged() && fit.report.gap <= 1e-3));
  CHECK(std::abs(gap_of(fit.model, truth, y, c) - fit.report.gap) < 1e-7);
  CHECK(std::abs((values.dot(truth * values) / 2 - values.dot(signs_of(y))) / fit.report.objective - 1) <
        1e-9);
  const MatrixXd scores = (truth * values).array() + fit.model.biases()[0];
  CHECK(distance(fit.model.decision_values(x), scores) < (sizeof(T) == 4 ? 1e-2 : 1e-7));
  CHECK(distance(fit.model.decision_values(Eigen::MatrixX<T>(x.topRows(5))), scores.topRows(5)) <
        (sizeof(T) == 4 ? 1e-2 : 1e-7));

  // Neither threads, memory nor storage change a bit.
  const auto again = train_svc(k, as_sparse(x), y, {.c = c, .memory_mib = 1, .threads = 1});
  CHECK(all_coefficients(again.model, rows) == values);
}

TEST_CASE("hard problems end", "[svc]") {
  const auto twins = train_svc(unit_rbf, column({1, 1, 1, 1}), Eigen::Vector4i(0, 1, 0, 1), {.c = 1e6});
  CHECK(std::abs(twins.report.objective + 4e6) < 1e-3);

  const MatrixXd near = column({1, 1 + 1e-9, 1.5, 1.5 - 1e-9, 2, 0.5});
  VectorXi y(6);
  y << 0, 1, 0, 1, 1, 0;
  const VectorXi alternating = VectorXi::NullaryExpr(20, [](Index i) { return static_cast<int>(i % 2); });
  const auto converges_or_says_why = [](const auto& train) {
    try {
      const double gap = train().report.gap;
      CHECK(gap <= 1e-3);
    } catch (const convergence_error& error) {
      check_mentions(error.what(), "lower C");
    }
  };
  converges_or_says_why(
      [&] { return train_svc(polynomial_kernel<>({.degree = 10, .coef0 = 1}), near, y, {.c = 1e6}); });
  converges_or_says_why([&] {
    return train_svc(rbf_kernel<>::from_gamma(1e-9), MatrixXd(VectorXd::LinSpaced(20, 0, 19)), alternating,
                     {.c = 1e12});
  });
  check_mentions(
      refusal<convergence_error>([&] { return train_svc(unit_rbf, near, y, {.tolerance = 1e-30}); }),
      "rounding");
}

TEST_CASE("a very large C takes few steps", "[svc][quick]") {
  const Index rows = GENERATE(200, 600);
  const MatrixXd x = normal_rows(rows, 2);
  const VectorXi y = noisy_labels(x);
  const auto k = rbf_kernel<>::from_gamma(0.02);
  const auto fit = train_svc(k, x, y, {.c = 1e7});
  CHECK(gap_of(fit.model, naive_rbf(k, x), y, 1e7) <= 1e-3);
  CHECK(fit.report.iterations < 200 * rows);  // SMO alone takes millions
}

TEST_CASE("the small solver and the fast one agree", "[solver][quick]") {
  const MatrixXd x = normal_rows(GENERATE(80, 450), 3);
  const MatrixXd test = normal_rows(50, 3, 2);
  const VectorXd y = signs_of(noisy_labels(x));
  const auto check = [&](const auto& k) {
    const VectorXd expected = small::scores(k, x, small::train(k, x, y, 2, 1e-7), test);
    CHECK(distance(train_svc(k, x, y, {.c = 2, .tolerance = 1e-7}).model.decision_values(test), expected) <
          1e-4);
  };
  check(half_rbf);
  check(taylor_kernel(half_rbf, x, {.degree = 4}));
  check(fourier_kernel(half_rbf, x, {.features = 100}));
}

TEST_CASE("the objective never rises, wherever the fit is stopped", "[solver]") {
  const MatrixXd x = MatrixXd::NullaryExpr(
      1024, 2, [](Index i, Index j) { return static_cast<double>(j == 0 ? i >> 5 : i & 31) / 31; });
  const VectorXd y = (6 * x.col(0)).array().sin() * (4 * x.col(1)).array().cos();
  const auto k = rbf_kernel<>::from_gamma(10);
  const MatrixXd truth = naive_rbf(k, x);
  const double c = GENERATE(1e6, 1e7);
  const auto objective = [&](const auto& fit) {
    const VectorXd values = all_coefficients(fit.model, 1024);
    return values.dot(truth * values) / 2 - values.dot(y);
  };
  const auto whole = train_svr(k, x, y, {.c = c, .epsilon = 0});
  CHECK(objective(whole) < -4.7);  // the kernel as a lambda reaches -4.797
  CHECK(metrics::rmse()(y, whole.model.predict(x)) < 1e-3);
  // The path is the same each time, so a fit that took more steps is at least as good.
  std::map<Index, double> reached{{0, 0}, {whole.report.iterations, objective(whole)}};
  random_source random(1);
  for (int trial = 0; trial < 12; ++trial) {
    const auto fit = train_svr(
        k, x, y, {.c = c, .epsilon = 0, .time_limit_seconds = random.uniform() * whole.report.seconds});
    if (std::isnan(fit.report.objective)) continue;
    CHECK(std::abs(fit.report.objective - objective(fit)) < 1e-6);
    reached[fit.report.iterations] = objective(fit);
  }
  double last = 0;
  for (const auto& [steps, value] : reached) CHECK(value <= std::exchange(last, value) + 1e-6);
}

TEST_CASE("the reported gap bounds the true one at a huge C", "[solver]") {
  const auto [x, targets] = measurements(1000);
  const VectorXd y = (targets.array() - 120).sign();
  const double c = GENERATE(1e4, 1e5, 1e6);
  const auto fit = train_svc(linear_kernel<>(), x, y, {.c = c, .route = training_route::exact});
  const VectorXd values = all_coefficients(fit.model, 1000);
  const Eigen::MatrixX<long double> wide = x.cast<long double>();
  const VectorXd sums = (wide * (wide.transpose() * values.cast<long double>()).eval()).cast<double>();
  kkt_check check;
  for (Index i = 0; i < 1000; ++i) check.add(values[i], c * y[i], sums[i] - y[i]);
  CHECK(check.gap() <= fit.report.gap);
  CHECK(fit.report.gap <= 1e-3);
}

TEST_CASE("wide rows give the same model whatever the cache holds", "[solver]") {
  const auto x = normal_rows<float>(4000, 600);  // enough for rows to be kept in batches
  const VectorXi y = (x.col(0).array() > 1.5F).cast<int>();
  const auto kernel = rbf_kernel<float>::from_gamma(1e-4);
  const auto ample = train_svc(kernel, x, y, {.c = 100});
  const auto tight = train_svc(kernel, x, y, {.c = 100, .memory_mib = 4});
  CHECK(ample.report.kernel_evaluations < tight.report.kernel_evaluations);
  CHECK(all_coefficients(ample.model, 4000) == all_coefficients(tight.model, 4000));
}
