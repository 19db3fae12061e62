// What training accepts as kernel and samples, and what it refuses.

#include "support.hpp"

TEST_CASE("scale and offset do not matter", "[svc][quick]") {
  const Eigen::Vector3i y(0, 1, 0);
  const auto scores = [&](const MatrixXd& x) {
    return train_svc(rbf_kernel<>::from_data(x), x, y, {.tolerance = 1e-9}).model.decision_values(x);
  };
  CHECK(distance(scores(column({0, 1, 3})), scores(column({0, 10, 30}))) < 1e-7);
  const MatrixXd far = column({1e9, 1e9 + 1, -1e9, -1e9 - 1});
  const auto fit = train_svc(unit_rbf, far, Eigen::Vector4i(0, 1, 0, 1), {.c = 10});
  CHECK(distance(all_coefficients(fit.model, 4), 1.581977 * column({-1, 1, -1, 1})) < 2e-3);
  CHECK(distance(fit.model.decision_values(far), column({-1, 1, -1, 1})) < 2e-3);
  CHECK(distance(fit.model.decision_values(MatrixXd(far.replicate(3, 1))),
                 column({-1, 1, -1, 1}).replicate(3, 1)) < 2e-3);
}

TEST_CASE("any functor trains", "[svc][quick]") {
  const MatrixXd x = normal_rows(500, 3, 1, 0.7);
  const VectorXi y = noisy_labels(x);
  const auto doubled = [](const auto& a, const auto& b) { return 2 * std::exp(-(a - b).squaredNorm()); };
  CHECK(gap_of(train_svc(doubled, x, y).model, 2 * naive_rbf(unit_rbf, x), y, 1) <= 1e-3);
  const auto sparse_fit = train_svc(doubled, as_sparse(x), y);
  CHECK(gap_of(sparse_fit.model, 2 * naive_rbf(unit_rbf, x), y, 1) <= 1e-3);
  CHECK(sparse_fit.model.predict_one(x.row(3)) == sparse_fit.model.predict(x)[3]);
  const MatrixXd indefinite = (x * x.transpose()).array().tanh();
  CHECK(gap_of(train_svc([](const auto& a, const auto& b) { return std::tanh(a.dot(b)); }, x, y).model,
               indefinite, y, 1) <= 1e-3);
  CHECK(gap_of(train_svc(sigmoid_kernel<>(), x, y).model, indefinite, y, 1) <= 1e-3);

  const auto broken = [](const auto& a, const auto& b) {
    return a.sum() > 2 && b.sum() > 2 ? std::nan("") : a.dot(b);
  };
  CHECK_REFUSED("nan for rows", train_svc(broken, x, y, {.threads = 2}));
  const auto throwing = [](const auto&, const auto&) -> double { throw std::domain_error("mine"); };
  CHECK(refusal<std::domain_error>(
            [&] { return train_svc(throwing, x, noisy_labels(x, 4), {.threads = 2}); }) == "mine");
}

TEST_CASE("a precomputed matrix stands for kernel and samples", "[svc][quick]") {
  const MatrixXd x = normal_rows(90, 2);
  const MatrixXd test = normal_rows(20, 2, 5);
  const VectorXi y = noisy_labels(x, 3);
  const auto stored = train_svc(precomputed_kernel(), gram(unit_rbf, x), y, {.tolerance = 1e-8});
  CHECK(distance(stored.model.decision_values(gram(unit_rbf, test, x)),
                 train_svc(unit_rbf, x, y, {.tolerance = 1e-8}).model.decision_values(test)) < 1e-6);
  CHECK_REFUSED("square", train_svc(precomputed_kernel(), x, y));
  CHECK_REFUSED("symmetric", train_svc(precomputed_kernel(), normal_rows(90, 90), y));
}

TEST_CASE("bad input says what is wrong", "[svc][quick]") {
  const MatrixXd x = column({0, 1, 2});
  const VectorXd y = column({0, 1, 1});
  const double nan = std::nan("");
  CHECK_REFUSED("no rows", train_svc(unit_rbf, MatrixXd(0, 1), VectorXd()));
  CHECK_REFUSED("one class", train_svc(unit_rbf, x, column({1, 1, 1})));
  CHECK_REFUSED("x has nan in row 1", train_svc(unit_rbf, column({0, nan, 2}), y));
  CHECK_REFUSED("y has nan in row 2", train_svc(unit_rbf, x, column({0, 1, nan})));
  CHECK_REFUSED("0.5 in row 1", train_svc(unit_rbf, x, column({0, 0.5, 1})));
  CHECK_REFUSED("x has 3 rows", train_svc(unit_rbf, x, column({0, 1})));
  CHECK_REFUSED("c must be positive", train_svc(unit_rbf, x, y, {.c = 0}));
  CHECK_REFUSED("tolerance", train_svc(unit_rbf, x, y, {.tolerance = nan}));
  CHECK_REFUSED("sample_weights has -1 in row 0",
                train_svc(unit_rbf, x, y, {.sample_weights = column({-1, 1, 1})}));
  CHECK_REFUSED("positive weight", train_svr(unit_rbf, x, y, {.sample_weights = column({0, 0, 0})}));
  CHECK_REFUSED("label 7", train_svc(unit_rbf, x, y, {.class_weights = {{7, 2}}}));
  CHECK_REFUSED("not a feature map", train_svc(unit_rbf, x, y, {.route = training_route::features}));
  CHECK_REFUSED("epsilon", train_svr(unit_rbf, x, y, {.epsilon = -1}));
  CHECK_REFUSED("nu must be", train_one_class(unit_rbf, x, {.nu = 0}));
  CHECK_REFUSED("at most 0.2",
                train_nu_svc(unit_rbf, normal_rows(10, 1), column({0, 0, 0, 0, 0, 0, 0, 0, 0, 1})));
  CHECK_REFUSED("1000 classes",
                train_svc(unit_rbf, normal_rows(1001, 1), VectorXd(VectorXd::LinSpaced(1001, 0, 1000))));
  check_mentions(refusal<convergence_error>(
                     [&] { return train_nu_svc(unit_rbf, column({1, 1, 2, 2}), column({0, 1, 0, 1})); }),
                 "no margin");
  const auto trained = train_svc(unit_rbf, x, y, {.memory_mib = 8192}).model;
  CHECK_REFUSED("2 columns", trained.predict(normal_rows(3, 2)));
  CHECK_REFUSED("nan", trained.predict_one(column({nan})));
  CHECK_REFUSED("calibrate", trained.probabilities(x));
}

TEST_CASE("sparse samples may have any width", "[svc][quick]") {
  const MatrixXd x = normal_rows(40, 3);
  const auto trained = train_svc(unit_rbf, as_sparse(x), noisy_labels(x)).model;
  MatrixXd padded = MatrixXd::Zero(40, 4);
  padded.leftCols(3) = x;
  for (const Index width : {2, 4}) {
    MatrixXd test = MatrixXd::Zero(20, 4);
    test.leftCols(width) = normal_rows(20, width, 7);
    const MatrixXd expected =
        (naive_rbf(1, test, padded) * all_coefficients(trained, 40)).array() + trained.biases()[0];
    CHECK(distance(trained.decision_values(as_sparse<double>(test.leftCols(width))), expected) < 1e-10);
  }
  sparse_matrix<double> huge(2, 2'000'000'000);
  huge.startVec(0);
  huge.startVec(1);
  huge.insertBack(1, 1'999'999'999) = 1;
  huge.finalize();
  CHECK(train_svc(unit_rbf, huge, Eigen::Vector2i(0, 1)).model.predict(huge) == Eigen::Vector2i(0, 1));
}

TEMPLATE_TEST_CASE("samples may store no values at all", "[svc][quick]", float, double) {
  const Index rows = GENERATE(6, 450);
  const sparse_matrix<TestType> empty(rows, GENERATE(1, 50));
  const VectorXi y = VectorXi::NullaryExpr(rows, [](Index i) { return static_cast<int>(i % 3 == 0); });
  const auto k = rbf_kernel<TestType>::from_gamma(1);
  CHECK(gram(k, empty).isOnes());
  const auto trained = train_svc(k, empty, y).model;
  CHECK(distance(trained.decision_values(empty), VectorXd::Constant(rows, -1)) < 1e-3);
  CHECK(trained.predict_one(empty.row(0)) == 0);
}

TEST_CASE("sparse samples whose scaled lengths overflow are far from all others", "[svc][quick]") {
  const auto x = as_sparse<double>(1e139 * MatrixXd::Identity(40, 40));
  const auto k = rbf_kernel<>::from_gamma(1e30);
  CHECK(gram(k, x).isIdentity());
  CHECK(train_svc(k, x, VectorXi::LinSpaced(40, 0, 1)).model.predict(x) == VectorXi::LinSpaced(40, 0, 1));
}

TEST_CASE("what is not a kernel is refused", "[svm][quick]") {
  const MatrixXd x = normal_rows(60, 2);
  const VectorXi y = noisy_labels(x);
  const auto lopsided = [](const auto& a, const auto& b) { return std::exp(-(a - 2 * b).squaredNorm()); };
  const auto euclid = [](const auto& a, const auto& b) { return (a - b).norm(); };
  CHECK_REFUSED("symmetric", train_svc(lopsided, x, y));
  CHECK_REFUSED("symmetric", gram(lopsided, x));
  CHECK_REFUSED("symmetric", nystroem_kernel(lopsided, x));
  CHECK_REFUSED("distance", train_svc(euclid, x, y));
  CHECK_REFUSED("distance", train_svc(precomputed_kernel(), gram(euclid, x), y));
  // Minus a distance is conditionally positive definite.
  CHECK(gap_of(train_svc(precomputed_kernel(), MatrixXd(-gram(euclid, x)), y).model, -gram(euclid, x), y,
               1) <= 1e-3);
}

TEST_CASE("a precomputed kernel takes sparse rows, and nothing that needs samples", "[svm][quick]") {
  const MatrixXd x = normal_rows(30, 2);
  const MatrixXd k = gram(unit_rbf, x);
  const auto trained = train_svc(precomputed_kernel(), k, noisy_labels(x)).model;
  MatrixXd test = k.topRows(GENERATE(2, 20));
  test.row(1).setZero();
  CHECK(trained.decision_values(as_sparse(test)) == trained.decision_values(test));
  CHECK(trained.predict_one(as_sparse(test).row(1)) == (trained.biases()[0] > 0 ? 1 : 0));
  CHECK_REFUSED("precomputed", gram(precomputed_kernel(), k));
  CHECK_REFUSED("precomputed", nystroem_kernel(precomputed_kernel(), k));
  CHECK_REFUSED("precomputed", trained.with_scaler(scaler::standard(k)));
  CHECK_REFUSED("column", precomputed_kernel()(column({30}), k.row(0)));
}
