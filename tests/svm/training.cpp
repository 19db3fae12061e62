// The five types of SVM, weights and warm starts.

#include "support.hpp"

TEST_CASE("two points have the known solution", "[svc][quick]") {
  const bool reversed = GENERATE(false, true);
  const MatrixXd x = reversed ? column({1, 0}) : column({0, 1});
  const auto fit = train_svc(unit_rbf, x, VectorXi(x.cast<int>()), {.c = 10});
  CHECK(distance(fit.model.decision_values(column({0, 1})), column({-1, 1})) < 1e-6);
  CHECK(distance(all_coefficients(fit.model, 2), 1.581977 * (2 * x.array() - 1)) < 1e-6);
  CHECK(fit.model.predict_one(column({0.9})) == 1);
  CHECK(fit.model.support_vectors().dense() == x);
}

TEST_CASE("many classes are pairs of two", "[svc][quick]") {
  const MatrixXd x = normal_rows(240, 3);
  const VectorXi y = noisy_labels(x, 4);
  const auto fit =
      train_svc(unit_rbf, x, VectorXd(10 * y.cast<double>().array() - 5), {.c = 3, .threads = 3});
  CHECK(fit.model.classes() == column({-5, 5, 15, 25}));
  const MatrixXd k = naive_rbf(unit_rbf, x);
  const MatrixXd scores = fit.model.decision_values(x);
  Eigen::MatrixXi votes = Eigen::MatrixXi::Zero(240, 4);
  for (int i = 0, pair = 0; i < 4; ++i) {
    for (int j = i + 1; j < 4; ++j, ++pair) {
      const VectorXd values = all_coefficients(fit.model, 240, pair);
      CHECK(svc_gap(k, values, signs_of(y, i, j), VectorXd::Constant(240, 3)) <= 1e-3);
      CHECK(distance(scores.col(pair), (k * values).array() + fit.model.biases()[pair]) < 1e-9);
      for (Index r = 0; r < 240; ++r) ++votes(r, scores(r, pair) > 0 ? j : i);
    }
  }
  const VectorXd predicted = fit.model.predict(x);
  for (Index r = 0; r < 240; ++r) {
    Index winner = 0;
    votes.row(r).maxCoeff(&winner);
    CHECK((predicted[r] == static_cast<double>(10 * winner - 5) &&
           fit.model.predict_one(x.row(r)) == predicted[r]));
  }
  CHECK(train_svc(unit_rbf, x, y, {.c = 3, .threads = 1}).model.decision_values(x, 1) == scores);
  // 1 beats 0, 0 beats 2, 2 beats 1.
  CHECK(
      make_model(unit_rbf, MatrixXd(0, 3), MatrixXd(0, 3), Eigen::Vector3d(1, -1, 1)).predict_one(x.row(0)) ==
      0);
}

TEST_CASE("weights are repeated rows", "[svc][quick]") {
  const MatrixXd x = normal_rows(60, 2);
  const VectorXi y = noisy_labels(x);
  const VectorXd targets = noisy_targets(x);
  VectorXd w(60);
  std::vector<int> repeated;
  for (int i = 0; i < 60; ++i) {
    w[i] = i % 3;
    repeated.insert(repeated.end(), static_cast<std::size_t>(i % 3), i);
  }
  const MatrixXd more = x(repeated, Eigen::indexing::all);
  const auto same = [&](const auto& a, const auto& b) {
    CHECK(distance(a.model.decision_values(x), b.model.decision_values(x)) < 1e-5);
  };
  constexpr double tight = 1e-8;
  same(train_svc(unit_rbf, x, y, {.tolerance = tight, .sample_weights = w}),
       train_svc(unit_rbf, more, VectorXi(y(repeated)), {.tolerance = tight}));
  same(train_nu_svc(unit_rbf, x, y, {.tolerance = tight, .sample_weights = w}),
       train_nu_svc(unit_rbf, more, VectorXi(y(repeated)), {.tolerance = tight}));
  same(train_svr(unit_rbf, x, targets, {.tolerance = tight, .sample_weights = w}),
       train_svr(unit_rbf, more, VectorXd(targets(repeated)), {.tolerance = tight}));
  same(train_nu_svr(unit_rbf, x, targets, {.tolerance = tight, .sample_weights = w}),
       train_nu_svr(unit_rbf, more, VectorXd(targets(repeated)), {.tolerance = tight}));
  same(train_one_class(unit_rbf, x, {.tolerance = tight, .sample_weights = w}),
       train_one_class(unit_rbf, more, {.tolerance = tight}));

  const VectorXi uneven = (noisy_labels(x, 4).array() == 3).cast<int>();
  const VectorXd by_class = 2.0 / 3 + 4.0 / 3 * uneven.cast<double>().array();
  const auto expected = train_svc(unit_rbf, x, uneven, {.tolerance = tight, .sample_weights = by_class});
  same(expected, train_svc(unit_rbf, x, uneven, {.tolerance = tight, .balanced = true}));
  same(expected,
       train_svc(unit_rbf, x, uneven, {.tolerance = tight, .class_weights = {{0, 2.0 / 3}, {1, 2}}}));
  CHECK(train_svc(unit_rbf, x, noisy_labels(x, 3), {.class_weights = {{1, 0}}}).model.classes() ==
        Eigen::Vector2i(0, 2));
}

TEST_CASE("one-class and regression at small scales", "[types][quick]") {
  CHECK(train_one_class(unit_rbf, column({0, 0.1, 0.2}), {.nu = 0.01}).model.predict(column({0.1, 3})) ==
        Eigen::Vector2i(1, -1));
  const MatrixXd x = normal_rows(300, 2);
  const double outliers =
      (train_one_class(unit_rbf, x, {.nu = 0.3}).model.predict(x).array() < 0).cast<double>().mean();
  CHECK(std::abs(outliers - 0.3) < 0.06);
  const VectorXd targets = noisy_targets(x);
  const VectorXd usual = train_svr(unit_rbf, x, targets).model.predict(x);
  CHECK(distance(1e6 * train_svr(unit_rbf, x, VectorXd(1e-6 * targets), {.c = 1e-6, .epsilon = 1e-7})
                           .model.predict(x),
                 usual) < 0.01);
  const auto flat = train_svr(unit_rbf, x, VectorXd(VectorXd::Constant(300, 7))).model;
  CHECK((flat.support_vectors().rows() == 0 && flat.predict(x) == VectorXd::Constant(300, 7) &&
         flat.predict_one(x.row(0)) == 7));
}

TEST_CASE("a warm start saves work and changes nothing else", "[svc][quick]") {
  const MatrixXd x = normal_rows(600, 2);
  const VectorXi y = noisy_labels(x);
  const auto first = train_svc(unit_rbf, x, y, {.c = 10});
  CHECK(train_svc(unit_rbf, x, y, {.c = 10, .warm_start = first.report.solution}).report.iterations <
        first.report.iterations / 10);
  for (const double c : {1.0, 11.0, 100.0}) {
    CHECK(gap_of(train_svc(unit_rbf, x, y, {.c = c, .warm_start = first.report.solution}).model,
                 naive_rbf(unit_rbf, x), y, c) <= 1e-3);
  }
  const VectorXd targets = noisy_targets(x);
  const auto earlier = train_nu_svr(unit_rbf, x, targets, {.nu = 0.3}).report.solution;
  CHECK(std::abs(train_nu_svr(unit_rbf, x, targets, {.c = 2, .warm_start = earlier}).report.objective /
                     train_nu_svr(unit_rbf, x, targets, {.c = 2}).report.objective -
                 1) < 1e-5);
  CHECK_REFUSED("warm_start", train_svc(unit_rbf, x, y, {.warm_start = earlier}));
}

TEST_CASE("a chain of warm starts is right whatever changes along it", "[svc]") {
  // One block in double; float first; sorted by position.
  const auto [rows, first_gamma] = GENERATE(table<Index, double>({{150, 1}, {900, 0.01}, {4200, 150}}));
  CAPTURE(rows);
  MatrixXd x = normal_rows(rows, 2);
  VectorXi y = noisy_labels(x);
  VectorXd weights = VectorXd::Ones(rows);
  double gamma = first_gamma;
  MatrixXd k = naive_rbf(gamma, x, x);
  warm_start_point earlier;
  const auto next = [&](double c) {
    CAPTURE(c, gamma);
    const auto fit = train_svc(rbf_kernel<>::from_gamma(gamma), dense_matrix<double>(x), y,
                               {.c = c, .sample_weights = weights, .warm_start = earlier});
    earlier = fit.report.solution;
    CHECK(fit.report.gap <= 1e-3);
    CHECK(std::abs(svc_gap(k, all_coefficients(fit.model, y.size()), signs_of(y), c * weights) -
                   fit.report.gap) < 1e-7);
    return fit.report.kernel_evaluations;
  };
  for (const double c : {0.01, 0.03, 0.1, 1.0, 4.0, 100.0, 3.0}) CHECK(next(c) > 0);
  CHECK(std::min(next(3), next(3)) < rows * rows / 20);  // one of them may compute the product afresh
  y.head(20) = 1 - y.head(20).array();
  next(3);
  weights.head(30).setConstant(0.1);
  next(3);
  weights.tail(10).setZero();
  next(3);
  x(rows / 2, 0) += 0.05;
  k = naive_rbf(gamma, x, x);
  next(300);
  gamma *= 30;
  k = naive_rbf(gamma, x, x);
  next(300);
}

TEST_CASE("at most nu of a one-class model's training rows are novel", "[types][quick]") {
  const MatrixXd x = normal_rows(300, 10);
  const auto k = rbf_kernel<>::from_gamma(0.1);
  const auto novel = [](const auto& fit, const auto& rows) {
    return (fit.model.predict(rows).array() < 0).count();
  };
  CHECK(novel(train_one_class(k, x, {.nu = 0.01}), x) <= 3);
  const Eigen::MatrixXf narrow = x.cast<float>();
  CHECK(novel(train_one_class(rbf_kernel<float>::from_gamma(0.1), narrow, {.nu = 0.05}), narrow) <= 15);
  CHECK(novel(train_one_class(fourier_kernel(k, x, {.features = 200}), x,
                              {.nu = 0.01, .route = training_route::features}),
              x) <= 3);
  const MatrixXd identical = MatrixXd::Ones(12, 2);
  CHECK(novel(train_one_class(k, identical), identical) == 0);
}

TEST_CASE("the scale of the weights changes no nu model", "[types][quick]") {
  const MatrixXd x = normal_rows(200, 2);
  const VectorXi y = noisy_labels(x);
  const VectorXd weights = VectorXd::Constant(200, GENERATE(1e-100, 1e-6, 1e9, 1e100));
  CHECK(
      score_distance(train_nu_svc(unit_rbf, x, y, {.nu = 0.3, .tolerance = 1e-7, .sample_weights = weights}),
                     train_nu_svc(unit_rbf, x, y, {.nu = 0.3, .tolerance = 1e-7}), x) < 1e-4);
  const MatrixXd test = normal_rows(200, 2, 5);
  CHECK(metrics::accuracy()(train_one_class(unit_rbf, x, {.sample_weights = weights}).model.predict(test),
                            train_one_class(unit_rbf, x).model.predict(test)) > 0.98);
}

TEST_CASE("a nu that leaves no margin is answered with the pair and a nu that works", "[types][quick]") {
  // Six classes apart, but 30 and 40 share half their rows.
  MatrixXd x = 0.3 * normal_rows(120, 1);
  const VectorXi y = VectorXi::NullaryExpr(120, [](Index i) { return static_cast<int>(i / 20 * 10); });
  x += y.cast<double>();
  x.middleRows(80, 10) = x.middleRows(60, 10);
  const std::string message =
      refusal<margin_error>([&] { return train_nu_svc(unit_rbf, x, y, {.nu = 0.2}); });
  check_mentions(message, "classes 30 and 40");
  REQUIRE(message.ends_with(" works"));
  CHECK(train_nu_svc(unit_rbf, x, y, {.nu = std::stod(message.substr(message.rfind('=') + 1))})
            .report.converged());
}
