// Models and their scores.

#include "support.hpp"

TEMPLATE_TEST_CASE("scores of many classes are the sums that define them", "[svc]", float, double) {
  // Dense rows, and sparse ones with rare columns. There are more support vectors than one sample's pass
  // holds.
  const auto [cols, density] = GENERATE(table<Index, double>({{5, 1}, {400, 0.02}}));
  const auto x = normal_rows<TestType>(1800, cols, 1, density);
  const auto k = rbf_kernel<TestType>::from_gamma(0.2);
  const auto trained = train_svc(k, x, noisy_labels(x, 7, 2)).model;
  REQUIRE(trained.support_vectors().rows() > 1600);
  const auto test = normal_rows<TestType>(600, cols, 2, density);
  const MatrixXd expected = (naive_rbf(static_cast<double>(k.gamma()), test.template cast<double>(),
                                       trained.support_vectors().dense().template cast<double>()) *
                             trained.coefficients())
                                .rowwise() +
                            trained.biases().transpose();
  for (const Index rows : {600, 3}) {
    CHECK(distance(trained.decision_values(Eigen::MatrixX<TestType>(test.topRows(rows))),
                   expected.topRows(rows)) < (sizeof(TestType) == 4 ? 1e-3 : 1e-10));
  }
}

TEST_CASE("a compressed model agrees with the original", "[maps][quick]") {
  const MatrixXd x = normal_rows(800, 2);
  const auto original = train_svc(half_rbf, x, noisy_labels(x, 3, 0.8)).model;
  const auto small = compress(
      original,
      nystroem_kernel(half_rbf, x, {.features = 60, .landmarks = landmark_choice::pivoted_cholesky}));
  const model_agreement close = agreement(original, small, x);
  CHECK(close.labels > 0.99);
  CHECK(close.rms < 0.01);
  CHECK(small.bytes() < original.bytes() / 3);
  CHECK(std::abs(close.largest - distance(original.decision_values(x), small.decision_values(x))) < 1e-12);
  CHECK(agreement(original, compress(original, taylor_kernel(half_rbf, x, {.degree = 60})), x).largest <
        1e-9);
  const fourier_kernel rough(half_rbf, x, {.features = 20});
  const MatrixXd support = original.support_vectors().dense();
  CHECK(distance(compress(original, rough).weights(),
                 rough.transform(support).transpose() * original.coefficients()) < 1e-10);
  CHECK(agreement(original, compress(original, rough), x).labels < close.labels);
}

TEST_CASE("a model tells its kernel", "[model][quick]") {
  const MatrixXd x = normal_rows(80, 2);
  const VectorXi y = noisy_labels(x);
  const auto check = [&](const auto& k, const kernel_description& expected) {
    const auto trained = train_svc(k, x, y).model;
    CHECK(trained.kernel() == expected);
    CHECK(from_bytes(to_bytes(trained), k).kernel() == expected);
  };
  check(half_rbf, {.kind = kernel_kind::rbf, .gamma = 0.5});
  check(linear_kernel<>(), {kernel_kind::linear});
  check(polynomial_kernel<>({2, 0.25, 1}), {kernel_kind::polynomial, map_kind::none, 0.25, 2, 1});
  check(taylor_kernel(half_rbf, x, {.degree = 3}), {kernel_kind::rbf, map_kind::taylor, 0.5, 3, 0, 10});
  check(fourier_kernel(half_rbf, x, {.features = 21}), {kernel_kind::rbf, map_kind::fourier, 0.5, 0, 0, 21});
  check(nystroem_kernel(half_rbf, x, {.features = 9}), {kernel_kind::rbf, map_kind::nystroem, 0.5, 0, 0, 9});
  check(laplacian, {});
}

TEST_CASE("a model can be built from its parts", "[model][quick]") {
  const MatrixXd x = normal_rows(90, 2);
  const VectorXi y = 3 * noisy_labels(x, 3);
  const auto trained = calibrate(fit_svc(x, y).model, fit_svc, x, y);
  const auto built = make_model(rbf_kernel<>::from_gamma(trained.kernel().gamma), trained.support_vectors(),
                                trained.coefficients(), trained.biases(), {.classes = {0, 3, 6}})
                         .with_calibration(trained.calibration());
  CHECK(built.probabilities(x) == trained.probabilities(x));
  CHECK(from_bytes(to_bytes(built)).predict(x) == trained.predict(x).cast<double>());
  const auto network =
      make_model(unit_rbf, column({0, 1, 5}), column({2, -1, 0}), column({0.5}), {svm_type::svr});
  CHECK(std::abs(network.predict_one(column({0})) - (2.5 - std::exp(-1))) < 1e-12);
  CHECK_REFUSED("3 centres", make_model(unit_rbf, column({0, 1, 5}), column({2, -1}), column({0.5})));
  CHECK_REFUSED("classes", make_model(unit_rbf, column({0}), MatrixXd::Ones(1, 2), column({0, 0})));
  CHECK_REFUSED("do not suit", network.with_calibration(trained.calibration()));
}

TEST_CASE("a model may be empty, and its label type must hold its predictions", "[model][quick]") {
  const MatrixXd x = column({0, 1});
  model<double> member;
  CHECK(member.empty());
  CHECK_REFUSED("empty", member.predict(x));
  CHECK_REFUSED("empty", member.predict_one(x.row(0)));
  CHECK_REFUSED("empty", to_bytes(member));
  member = train_svr(unit_rbf, x, column({0.5, 1.5})).model;
  CHECK_REFUSED("regressor", model<double, int>(member));
  member = train_svc(unit_rbf, x, column({-1, 300})).model;
  CHECK(model<double, short>(member).predict_one(x.row(1)) == 300);
  CHECK_REFUSED("label -1", model<double, unsigned>(member));
  CHECK_REFUSED("label 300", model<double, signed char>(member));
}

TEST_CASE("very many classes are scored a row at a time", "[model]") {
  const MatrixXd x = VectorXd::LinSpaced(400, 0, 399);
  CHECK(train_svc(unit_rbf, x, VectorXd(x)).model.predict(x, 32) == x);
}
