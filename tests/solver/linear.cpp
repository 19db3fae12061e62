// Newton's method on features.

#include "support.hpp"

TEMPLATE_TEST_CASE("Newton's answer meets the KKT conditions", "[maps]", float, double) {
  using T = TestType;
  const double c = GENERATE(0.01, 10, 1e4);
  const auto x = normal_rows<T>(6000, 4);
  const VectorXi y = noisy_labels(x);
  const fourier_kernel map(rbf_kernel<T>::from_gamma(0.3), x, {.features = 90});
  const auto fit = train_svc(map, x, y, {.c = c});
  CHECK((fit.report.route == training_route::features && !fit.model.has_support_vectors() &&
         fit.model.weights().rows() == 90));
  const MatrixXd z = map.transform(x).template cast<double>();
  const auto& answer = fit.report.solution->outputs[0];
  VectorXd values = VectorXd::Zero(6000);
  for (Index k = 0; k < answer.rows.size(); ++k) values[answer.rows[k]] = answer.solved.value[k];
  const VectorXd weights = z.transpose() * values;
  const VectorXd signs = signs_of(y);
  const VectorXd gradient = z * weights - signs;
  kkt_check check;
  for (Index i = 0; i < 6000; ++i) check.add(values[i], c * signs[i], gradient[i]);
  CHECK(check.gap() <= 1e-3);
  CHECK(std::abs(values.sum()) < 1e-8 * c);
  CHECK(distance(fit.model.weights(), weights) < 1e-9 * (1 + c));
  CHECK(train_svc(map, x, y, {.c = c, .threads = 1}).model.weights() == fit.model.weights());
  CHECK(train_svc(map, x, y, {.c = c, .time_limit_seconds = 0}).report.status == training_status::timed_out);
  const auto warm = train_svc(map, x, y, {.c = 2 * c, .warm_start = fit.report.solution});
  CHECK(std::abs(warm.report.objective / train_svc(map, x, y, {.c = 2 * c}).report.objective - 1) < 1e-6);
}

TEST_CASE("sparse Taylor features take conjugate gradients", "[maps]") {
  const MatrixXd x = normal_rows(800, 60, 1, 0.05);
  const VectorXi y = noisy_labels(x);
  const taylor_kernel map(rbf_kernel<>::from_gamma(0.1), as_sparse(x));
  CHECK(
      score_distance(train_svc(map, as_sparse(x), y, {.tolerance = 1e-6, .route = training_route::exact}),
                     train_svc(map, as_sparse(x), y, {.tolerance = 1e-6, .route = training_route::features}),
                     x) < 1e-4);
}

TEST_CASE("Newton's method finds a tube that a single row holds up", "[solver][quick]") {
  const auto [x, targets] = measurements(1000);
  const fourier_kernel map(rbf_kernel<>::from_gamma(GENERATE(0.00047, 0.01)), x, {.features = 64});
  nu_svr_options options{.c = GENERATE(0.001, 1), .nu = 0.001, .route = training_route::exact};
  const auto expected = train_nu_svr(map, x, targets, options);
  options.route = training_route::features;
  CHECK(score_distance(train_nu_svr(map, x, targets, options), expected, x) < 0.01);
}

TEST_CASE("the linear kernel takes columns of any size and offset", "[solver][quick]") {
  const auto [offset, spread] =
      GENERATE(table<double, double>({{2e7, 5e6}, {1.7e9, 1e7}, {1.7e9, 100}, {1.7e12, 1e10}}));
  CAPTURE(offset, spread);
  MatrixXd moderate = normal_rows(500, 4);
  const VectorXd targets = moderate.col(0) + moderate.col(1) + 0.3 * normal_rows(500, 1, 2);
  const VectorXd y = targets.cwiseSign();
  MatrixXd x = moderate;
  x.col(0) = offset + spread * moderate.col(0).array();
  // From a spread of 100 on, the column's weight is too small for its penalty to matter.
  moderate.col(0) *= 100;
  const linear_kernel k;
  const auto check = [&](const auto& fit, const auto& expected) {
    CHECK(distance(fit.model.decision_values(x), expected.model.decision_values(moderate)) < 0.03);
    CHECK(from_bytes(to_bytes(fit.model)).decision_values(x) == fit.model.decision_values(x));
  };
  check(train_svc(k, x, y), train_svc(k, moderate, y));
  check(train_svr(k, x, targets), train_svr(k, moderate, targets));
  CHECK(metrics::accuracy()(y, train_nu_svc(k, x, y, {.nu = 0.3}).model.predict(x)) > 0.9);
  const polynomial_kernel cubic({.gamma = 0.25});
  CHECK(std::abs((train_one_class(cubic, x).model.predict(x).array() < 0).count() - 250) <= 5);
}

TEST_CASE("a kernel whose values leave no digits is told to scale", "[solver]") {
  MatrixXd x = normal_rows(500, 4);
  const VectorXi y = noisy_labels(x);
  x.col(0) = 2e7 + 5e6 * x.col(0).array();
  check_mentions(refusal<convergence_error>([&] { return train_svc(polynomial_kernel<>(), x, y); }),
                 "scale the features");
}

TEST_CASE("Newton's Gram matrix keeps within its allowance as rows come and go", "[solver][quick]") {
  const dense_matrix<double> z = normal_rows(1500, 30);
  detail::stored_features<double> features{samples<double>(dense_matrix<double>(z))};
  detail::problem task;
  task.rows = detail::indices(1500);
  task.start.split = 1500;
  detail::feature_gram<double> gram(task, features, std::sqrt(30));
  const auto error_at = [&](int first, int count, double allowance) {
    gram.update({task.rows.begin() + first, task.rows.begin() + first + count}, allowance);
    MatrixXd error = z.middleRows(first, count).transpose() * z.middleRows(first, count);
    for (Index i = 0; i < 30; ++i) error.row(i) -= Eigen::RowVectorXd::Map(gram.sums()[i], 30);
    CHECK(gram.sums()[30][30] == count);
    CHECK(std::abs(gram.sums()[7][30] - z.col(7).segment(first, count).sum()) < 1e-10);
    return error.norm();
  };
  const double rough = error_at(0, 1200, 0.1);
  CHECK((rough > 1e-6 && rough < 0.1));  // in float
  CHECK(error_at(100, 1300, 0.1) < 0.1);
  CHECK(gram.evaluations() == 1200 + 300);
  CHECK(error_at(110, 1300, 1e-8) < 1e-8);
}

TEMPLATE_TEST_CASE("distant clusters give features that are mostly zeros", "[maps]", float, double) {
  using T = TestType;
  Eigen::MatrixX<T> x = normal_rows<T>(3000, 2);
  const VectorXi y = noisy_labels(x);
  for (Index i = 0; i < x.rows(); ++i) x(i, 0) += static_cast<T>(20 * (i % 12));
  const auto exact = rbf_kernel<T>::from_gamma(2);
  const nystroem_kernel map(exact, x, {.features = 300});
  const Eigen::MatrixX<T> landmarks = map.landmarks().dense();
  const MatrixXd z = map.transform(landmarks).template cast<double>();
  CHECK(10 * (z.array() != 0).count() < z.size());
  CHECK(distance(z * z.transpose(), naive_rbf(exact, landmarks)) < 10 * accuracy<T>);
  const auto objective = [&](training_route route) {
    return train_svc(map, x, y, {.c = 10, .route = route}).report.objective;
  };
  CHECK(std::abs(objective(training_route::features) / objective(training_route::exact) - 1) < 1e-5);
}
