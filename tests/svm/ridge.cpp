#include <Eigen/LU>

#include "support.hpp"

namespace {

/// The predictions on the training rows, from the bordered system itself.
MatrixXd ridge_oracle(const MatrixXd& k, const MatrixXd& y, const ridge_options& options) {
  const Index n = k.rows();
  const VectorXd weights =
      options.sample_weights.size() > 0 ? VectorXd(options.sample_weights) : VectorXd::Ones(n);
  MatrixXd system = MatrixXd::Zero(n + 1, n + 1);
  system.topRows(n) << weights.asDiagonal() * k + options.lambda * MatrixXd::Identity(n, n), weights;
  system.row(n) << Eigen::RowVectorXd::Constant(n, options.bias ? 1 : 0), options.bias ? 0 : 1;
  MatrixXd right = MatrixXd::Zero(n + 1, y.cols());
  right.topRows(n) = weights.asDiagonal() * y;
  const MatrixXd answer = system.partialPivLu().solve(right);
  return (k * answer.topRows(n)).rowwise() + answer.row(n);
}

VectorXd franke(const MatrixXd& points) {
  const Eigen::ArrayXd a = 9 * points.col(0);
  const Eigen::ArrayXd b = 9 * points.col(1);
  return 0.75 * (-(a - 2).square() / 4 - (b - 2).square() / 4).exp() +
         0.75 * (-(a + 1).square() / 49 - (b + 1) / 10).exp() +
         0.5 * (-(a - 7).square() / 4 - (b - 3).square() / 4).exp() -
         0.2 * (-(a - 4).square() - (b - 7).square()).exp();
}

MatrixXd in_unit_square(Index rows, std::uint64_t seed) {
  random_source random(seed);
  return MatrixXd::NullaryExpr(rows, 2, [&] { return random.uniform(); });
}

}  // namespace

TEST_CASE("ridge solves its equations on every kind of kernel", "[ridge][quick]") {
  MatrixXd x = normal_rows(80, 3, 1, 0.7);
  x.row(5) = x.row(6) = x.row(40);
  MatrixXd y = 100 + normal_rows(80, GENERATE(1, 4), 2).array();
  y.col(0) += noisy_targets(x);
  ridge_options options{.lambda = 0.3,
                        .bias = GENERATE(true, false),
                        .tolerance = 1e-10,
                        .sample_weights = normal_rows(80, 1, 3, 0.8).cwiseAbs()};
  const auto check = [&](const auto& k, const auto& rows, training_route route) {
    const auto [trained, report] = train_ridge(k, rows, y, options);
    CHECK((report.converged() && report.residual <= options.tolerance && report.lambda == options.lambda &&
           report.route == route));
    CHECK(distance(trained.decision_values(rows), ridge_oracle(gram(k, x), y, options)) < 1e-7);
    return trained;
  };
  const auto saves = [&](const model<double>& trained) {
    CHECK(distance(from_bytes<double>(to_bytes(trained)).decision_values(x), trained.decision_values(x)) ==
          0);
  };
  saves(check(half_rbf, x, training_route::exact));
  check(half_rbf, as_sparse(x), training_route::exact);
  check(laplacian, x, training_route::exact);
  saves(check(linear_kernel(), x, training_route::features));
  saves(check(nystroem_kernel(half_rbf, x, {.features = 20}), x, training_route::features));
  saves(check(fourier_kernel(half_rbf, x, {.features = 30}), x, training_route::features));
  saves(check(fourier_kernel(half_rbf, x, {.features = 300}), x, training_route::exact));
  saves(check(taylor_kernel(half_rbf, x, {.degree = 2}), as_sparse(x), training_route::features));
  saves(check(taylor_kernel(half_rbf, x, {.degree = 9}), x, training_route::exact));
  const MatrixXd k = gram(half_rbf, x);
  CHECK(distance(train_ridge(precomputed_kernel(), k, y, options).model.decision_values(k),
                 ridge_oracle(k, y, options)) < 1e-7);
}

TEST_CASE("conjugate gradients reach the factorisation's answer", "[ridge]") {
  const MatrixXd x = normal_rows(4500, 2);
  MatrixXd y = normal_rows(x.rows(), GENERATE(1, 3), 5);
  y.col(0) = noisy_targets(x);
  const auto k = rbf_kernel<>::from_gamma(GENERATE(2, 100));
  const ridge_options options{.lambda = 1, .memory_mib = 4, .threads = 1};
  const auto [trained, report] = train_ridge(k, x, y, options);
  CHECK(report.iterations > 3);
  const MatrixXd coefficients = trained.coefficients();
  const MatrixXd fitted = (naive_rbf(k, x) * coefficients).rowwise() + trained.biases().transpose();
  const double residual =
      (y - fitted - coefficients).col(0).norm() / (y.col(0).array() - y.col(0).mean()).matrix().norm();
  CHECK((residual <= report.residual * 1.001 && report.residual <= 1e-6));
  CHECK(distance(fitted + coefficients, y) < 1e-4);
  CHECK(coefficients.colwise().sum().norm() < 1e-9);
  CHECK(to_bytes(train_ridge(k, x, y, {.lambda = 1, .memory_mib = 4, .threads = 3}).model) ==
        to_bytes(trained));
}

TEST_CASE("lambda = 0 interpolates Franke's function", "[ridge]") {
  const MatrixXd x = in_unit_square(1000, 1);
  const MatrixXd test = in_unit_square(1000, 2);
  const auto surface = train_ridge(rbf_kernel<>::from_gamma(30), x, franke(x), {.lambda = 0}).model;
  CHECK(metrics::rmse()(franke(test), surface.predict(test)) < 1e-5);
}

TEST_CASE("interpolation is safe on duplicates and on nearly singular matrices", "[ridge][quick]") {
  const auto means = train_ridge(unit_rbf, column({0, 1, 0, 2}), column({1, 5, 4, 7}),
                                 {.lambda = 0, .sample_weights = column({2, 1, 1, 1e-9})});
  CHECK(distance(means.model.predict(column({0, 1, 2})), column({2, 5, 7})) < 1e-4);
  const MatrixXd x = in_unit_square(200, 1);
  const VectorXd y = x.col(0) + 0.1 * normal_rows(200, 1);
  const auto [smooth, report] = train_ridge(unit_rbf, x, y, {.lambda = 0});
  CHECK((report.lambda > 1e-12 && report.lambda < 1e-6 && report.residual <= 1e-6));
  CHECK(distance(smooth.predict(x), ridge_oracle(naive_rbf(unit_rbf, x), y, {report.lambda})) < 1e-4);
  CHECK(distance(train_ridge(matern_kernel<>::from_length(1, 0.5), x, y, {.lambda = 0}).model.predict(x), y) <
        1e-9);
  MatrixXd repeated(200, 4);
  repeated << x.array() + 1e8, x.col(0), VectorXd::Ones(200);
  CHECK(distance(train_ridge(linear_kernel(), repeated, 3 * x.col(0) - x.col(1), {.lambda = 0})
                     .model.predict(repeated),
                 3 * x.col(0) - x.col(1)) < 1e-6);
}

TEST_CASE("ridge takes targets of any size, and refuses what it cannot solve", "[ridge][quick]") {
  const MatrixXd x = normal_rows(50, 2);
  const VectorXd y = noisy_targets(x);
  const VectorXd usual = train_ridge(half_rbf, x, y).model.predict(x);
  for (const double unit : {1e-100, 1e100})
    CHECK(distance(train_ridge(half_rbf, x, y * unit).model.predict(x) / unit, usual) < 1e-9);
  CHECK(distance(train_ridge(half_rbf, x, VectorXd::Constant(50, 0.1)).model.predict(x),
                 VectorXd::Constant(50, 0.1)) < 1e-15);
  CHECK(train_ridge(half_rbf, x.topRows(1), std::vector{3}).model.predict_one(x.row(1)) == 3);
  CHECK_REFUSED("lambda", train_ridge(half_rbf, x, y, {.lambda = -1}));
  CHECK_REFUSED("a column for each target", train_ridge(half_rbf, x, x.transpose()));
  CHECK_REFUSED("decision_values", train_ridge(half_rbf, x, x).model.predict(x));
  CHECK_REFUSED("memory_mib", train_ridge(fourier_kernel(half_rbf, x, {.features = 9000}), x, y,
                                          {.route = training_route::features}));
  CHECK_THROWS_AS(train_ridge(sigmoid_kernel({1, -1}), x, y, {.lambda = 1e-3}), convergence_error);
}

TEST_CASE("a stream is read once for a ridge fit", "[ridge][quick]") {
  const MatrixXd x = normal_rows(1500, 2);
  const VectorXd y = noisy_targets(x);
  int passes = 0;
  const row_source<dense_matrix<double>> source([&](const auto& add) {
    ++passes;
    for (Index first = 0; first < x.rows(); first += 300)
      add(x.middleRows(first, 300), y.segment(first, 300));
  });
  const fourier_kernel map(half_rbf, 2, {.features = 20});
  CHECK(distance(train_ridge(map, source).model.predict(x), train_ridge(map, x, y).model.predict(x)) < 1e-9);
  CHECK(passes == 2);  // with the constructor's
}

TEST_CASE("a ridge fit shows progress and can be stopped", "[ridge]") {
  const MatrixXd x = normal_rows(3000, 4);
  const VectorXd y = noisy_targets(x);
  const auto check = [&](const auto& k) {
    double fraction = 0;
    ridge_options options{.progress = [&](const training_progress& now) { fraction = now.fraction; }};
    CHECK((train_ridge(k, x, y, options).report.converged() && fraction == 1));
    options.stop = [] { return true; };
    const auto [trained, report] = train_ridge(k, x, y, options);
    CHECK((report.status == training_status::cancelled && report.residual > 0.1 &&
           trained.predict(x).allFinite()));
  };
  check(half_rbf);
  check(fourier_kernel(half_rbf, 4, {.features = 50}));
}

TEST_CASE("a ridge model is tuned and reduced", "[ridge]") {
  const MatrixXd x = measurements(400).first;
  const VectorXd y = measurements(400).second;
  const auto tuned = tune_ridge(x, y);
  CHECK((tuned.model.type() == svm_type::ridge && !tuned.best_on_edge));
  CHECK(tuned.best.score < 1.05 * tune_svr(x, y).best.score);
  CHECK(tune_ridge(x, y, {.gamma = 1, .lambda = 0.5}).table.size() == 1);
  CHECK_REFUSED("lambda", tune_ridge(x, y, {.c = 1}));
  const MatrixXd plane = normal_rows(600, 2);
  const VectorXd heights = noisy_targets(plane);
  const auto reduced =
      reduce(train_ridge(half_rbf, plane, heights, {.lambda = 0.1}).model, plane, heights, {.max_loss = 10});
  CHECK((reduced.report.reduced && reduced.report.centres < 100 && reduced.model.type() == svm_type::ridge));
}
