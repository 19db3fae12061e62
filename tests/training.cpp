#include <thread>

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

TEST_CASE("float matches double at a large C", "[svc][quick]") {
  const Eigen::MatrixXf x = normal_rows<float>(200, 1);
  const MatrixXd wide = x.cast<double>();
  const VectorXi y = noisy_labels(x, 2, 1);
  const auto narrow_fit = train_svc(rbf_kernel<float>::from_gamma(1e-3), x, y, {.c = 1e5});
  const auto wide_fit = train_svc(rbf_kernel<>::from_gamma(1e-3F), wide, y, {.c = 1e5});
  CHECK(std::abs(narrow_fit.report.objective / wide_fit.report.objective - 1) < 1e-6);
  CHECK(distance(narrow_fit.model.decision_values(x), wide_fit.model.decision_values(wide)) < 0.01);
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

TEST_CASE("a very large C takes few steps", "[svc][quick]") {
  const Index rows = GENERATE(200, 600);
  const MatrixXd x = normal_rows(rows, 2);
  const VectorXi y = noisy_labels(x);
  const auto k = rbf_kernel<>::from_gamma(0.02);
  const auto fit = train_svc(k, x, y, {.c = 1e7});
  CHECK(gap_of(fit.model, naive_rbf(k, x), y, 1e7) <= 1e-3);
  CHECK(fit.report.iterations < 200 * rows);  // SMO alone takes millions
}

TEST_CASE("progress, cancellation and the time limit", "[svc][quick]") {
  const MatrixXd x = normal_rows(900, 2);
  const VectorXi y = noisy_labels(x, 3);
  std::vector<double> fractions;
  const auto whole = train_svc(
      unit_rbf, x, y, {.progress = [&](const training_progress& now) { fractions.push_back(now.fraction); }});
  CHECK((whole.report.converged() && fractions.size() >= 2 &&
         std::is_sorted(fractions.begin(), fractions.end()) && fractions.back() == 1));

  std::stop_source source;
  const auto cancelled = train_svc(
      unit_rbf, x, y,
      {.progress = [&](const training_progress&) { source.request_stop(); }, .stop = source.get_token()});
  CHECK((cancelled.report.status == training_status::cancelled && cancelled.report.gap > 1e-3 &&
         cancelled.model.decision_values(x).allFinite()));
  CHECK(train_nu_svc(unit_rbf, x, y, {.time_limit_seconds = 0}).report.status == training_status::timed_out);
}

TEST_CASE("training and prediction from several threads", "[threads][quick]") {
  const MatrixXd x = normal_rows(500, 3);
  const VectorXi y = noisy_labels(x, 3);
  const auto shared = train_svc(unit_rbf, x, y).model;
  const MatrixXd expected = shared.decision_values(x);
  std::array<bool, 4> same{};
  const auto work = [&](std::size_t k) {
    same[k] = train_svc(unit_rbf, x, y).model.decision_values(x) == expected &&
              shared.decision_values(x) == expected && shared.predict_one(x.row(0)) == shared.predict(x)[0];
  };
  {
    const std::jthread first(work, 0);
    const std::jthread second(work, 1);
  }
  std::array<int, 2> inner_threads{};
  detail::parallel_for(2, detail::heavy_work, [&](Index k) {
    work(static_cast<std::size_t>(k + 2));
    const detail::thread_limit eight(8);
    inner_threads[static_cast<std::size_t>(k)] = detail::thread_count();
  });
  CHECK(same == std::array{true, true, true, true});
  CHECK(inner_threads == std::array{1, 1});
}
