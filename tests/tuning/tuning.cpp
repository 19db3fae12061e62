// Metrics, cross-validation, search and calibration.

#include "support.hpp"

TEST_CASE("metrics", "[tuning][quick]") {
  const VectorXd truth = column({0, 0, 0, 1, 1});
  const VectorXd predicted = column({0, 0, 1, 1, 0});
  const auto near = [](double a, double b) { return std::abs(a - b) < 1e-12; };
  CHECK(near(metrics::accuracy()(truth, predicted), 0.6));
  CHECK(near(metrics::balanced_accuracy()(truth, predicted), 7.0 / 12));
  CHECK(near(metrics::f1()(truth, predicted), 0.5));
  CHECK(near(metrics::f1()(column({0, 1, 2}), column({0, 1, 1})), 5.0 / 9));
  CHECK(near(metrics::auc()(truth, column({0.1, 0.4, 0.5, 0.4, 0.9})), 0.75));
  CHECK(near(metrics::rmse()(truth, predicted), std::sqrt(0.4)));
  CHECK(near(metrics::r_squared()(truth, predicted), 1 - 2 / 1.2));
  CHECK_REFUSED("one prediction for each", metrics::accuracy()(truth, column({1})));
}

TEST_CASE("cross-validation holds out each row once, by class", "[tuning][quick]") {
  const MatrixXd x = normal_rows(100, 2);
  const VectorXi y = (noisy_labels(x, 5).array() == 4).cast<int>();
  std::mutex guard;
  VectorXi uses = VectorXi::Zero(100);
  VectorXd expected(100);
  bool stratified = true;
  const auto fit = [&](const dense_matrix<double>& rows, const VectorXi& labels, const VectorXi& numbers) {
    auto trained = train_svc(half_rbf, rows, labels).model;
    const std::lock_guard lock(guard);
    stratified = stratified && labels.sum() == 16 && rows == x(numbers, Eigen::indexing::all);
    for (int i = 0; i < 100; ++i) {
      if (std::binary_search(numbers.begin(), numbers.end(), i)) continue;
      ++uses[i];
      expected[i] = trained.predict_one(x.row(i));
    }
    return trained;
  };
  const auto result = cross_validate(fit, x, y);
  CHECK((stratified && uses == VectorXi::Ones(100) && result.predictions == expected));
  CHECK((result.score == metrics::accuracy()(y, expected) &&
         std::abs(result.fold_scores.mean() - result.score) < 1e-12));

  const auto scores = [&](std::uint64_t seed, int threads) {
    return cross_validate(fit_svc, x, y, {.seed = seed, .metric = metrics::auc(), .threads = threads})
        .predictions;
  };
  CHECK((scores(1, 1) == scores(1, 2) && scores(1, 1) != scores(2, 1)));
  const auto on_gram = [](const auto& k, const auto& labels) {
    return train_svc(precomputed_kernel(), k, labels);
  };
  CHECK(distance(cross_validate(on_gram, gram(half_rbf, x), y,
                                {.seed = 1, .metric = metrics::auc(), .precomputed = true})
                     .predictions,
                 scores(1, 1)) < 0.01);
  CHECK_REFUSED("class 1 has one row",
                cross_validate(fit_svc, normal_rows(5, 1), VectorXi(column({0, 0, 0, 0, 1}).cast<int>())));
  CHECK_REFUSED("rmse", cross_validate([](const auto& rows,
                                          const auto& labels) { return train_svr(half_rbf, rows, labels); },
                                       x, y));
}

TEST_CASE("grid search", "[tuning][quick]") {
  const MatrixXd x = normal_rows(120, 2);
  const VectorXd targets = noisy_targets(x, 0.1);
  const auto fit = [](const auto& rows, const auto& values, const grid_point& p) {
    if (p.gamma > 1000) throw std::runtime_error("too narrow");
    return train_svr(rbf_kernel<>::from_gamma(p.gamma), rows, values,
                     {.c = p.c, .epsilon = p.epsilon, .tolerance = 1e-6, .warm_start = p.warm_start});
  };
  const auto result = grid_search(
      fit, x, targets, {.c = {10, 0.01, 1000}, .gamma = {1e-3, 0.5, 100, 1e4}, .metric = metrics::rmse()});
  REQUIRE(result.table.size() == 12);
  CHECK((result.best.point.c == 10 && result.best.point.gamma == 0.5 && !result.best_on_edge));
  for (const grid_cell& cell : result.table) {
    if (cell.point.gamma > 1000) {
      CHECK((cell.error == "too narrow" && std::isnan(cell.score)));
      continue;
    }
    const auto alone = [&](const auto& rows, const auto& values) { return fit(rows, values, cell.point); };
    CHECK(std::abs(cell.score - cross_validate(alone, x, targets, {.metric = metrics::rmse()}).score) < 1e-4);
  }
  CHECK(distance(result.model.predict(x), fit(x, targets, result.best.point).model.predict(x)) < 1e-4);
  CHECK(grid_search(fit, x, targets, {.c = {0.01, 0.1}, .gamma = {0.5}, .metric = metrics::r_squared()})
            .best_on_edge);
  CHECK_REFUSED("too narrow", grid_search(fit, x, targets, {.gamma = {1e4}, .metric = metrics::rmse()}));
}

TEST_CASE("calibration", "[tuning][quick]") {
  const int classes = GENERATE(2, 4);
  const MatrixXd x = normal_rows(2400, 2);
  const VectorXi y = noisy_labels(x, classes, 0.7);
  const MatrixXd seen = x.topRows(600);
  const VectorXi labels = y.head(600);
  const auto plain = fit_svc(seen, labels).model;
  const auto calibrated = calibrate(plain, fit_svc, seen, labels);
  CHECK(calibrated.decision_values(x) == plain.decision_values(x));
  CHECK(calibrated.without_calibration().predict(x) == plain.predict(x));
  const MatrixXd p = calibrated.probabilities(x);
  CHECK((distance(p.rowwise().sum(), VectorXd::Ones(2400)) < 1e-12 && p.minCoeff() >= 0));
  VectorXi likeliest(2400);
  for (Index i = 0; i < 2400; ++i) p.row(i).maxCoeff(&likeliest[i]);
  CHECK(calibrated.predict(x) == likeliest);
  // Confidence matches accuracy on unseen rows, to four standard errors of 600.
  CHECK(std::abs(p.bottomRows(1800).rowwise().maxCoeff().mean() -
                 metrics::accuracy()(y.tail(1800), likeliest.tail(1800))) < 4 * 0.5 / std::sqrt(600));
  CHECK(calibrate(plain, fit_svc, seen, labels, {.threads = 1}).probabilities(x) == p);
}

TEST_CASE("probabilities rise with the score, or are refused", "[tuning][quick]") {
  const MatrixXd x = column({0, 1, 5, 6});
  const VectorXi y = Eigen::Vector4i(0, 0, 1, 1);
  const auto plain = fit_svc(x, y).model;
  const std::string message = refusal([&] {
    const MatrixXd p = calibrate(plain, fit_svc, x, y).probabilities(x);
    CHECK(p(3, 1) > p(0, 1));
    return 0;
  });
  CHECK((message == "(nothing was thrown)" || message.contains("do not rise")));

  // Pairwise probabilities that come from one distribution couple back to it.
  const Eigen::Vector3d scores(std::log(0.3 / 0.2), std::log(0.5 / 0.2), std::log(0.5 / 0.3));
  const auto coupled =
      make_model(half_rbf, MatrixXd(0, 1), MatrixXd(0, 3), scores).with_calibration({{3, {1, 0}}});
  CHECK(distance(coupled.probabilities(column({0})), Eigen::RowVector3d(0.2, 0.3, 0.5)) < 1e-12);
}

TEST_CASE("metrics take weights as repeated rows", "[tuning][quick]") {
  const VectorXd truth = column({0, 0, 0, 1, 1, 1});
  const VectorXd predicted = column({0, 1, 0, 1, 0, 1});
  const std::vector repeated{0, 0, 1, 3, 4, 4, 4, 5};
  for (const metric& m : {metrics::accuracy(), metrics::balanced_accuracy(), metrics::f1(), metrics::auc(),
                          metrics::rmse(), metrics::r_squared()})
    CHECK(std::abs(m(truth, predicted, column({2, 1, 0, 1, 3, 1})) -
                   m(truth(repeated), predicted(repeated))) < 1e-12);
  const metric own{"own", [](const VectorXd& a, const VectorXd&) { return a.sum(); }};
  CHECK(own(truth, predicted, column({2, 2, 2, 2, 0, 0})) == 1);
  CHECK_REFUSED("weighted_measure", own(truth, predicted, column({2, 1, 1, 1, 1, 1})));
  CHECK_REFUSED("two classes", metrics::f1()(column({0, 0}), column({0, 0})));
}

TEST_CASE("rows of weight 0 are rows left out", "[tuning][quick]") {
  const MatrixXd x = normal_rows(400, 2);
  VectorXi y = noisy_labels(x);
  y.tail(100) = 1 - y.tail(100).array();
  VectorXd weights = VectorXd::Ones(400);
  weights.tail(100).setZero();
  const MatrixXd kept = x.topRows(300);
  const VectorXi labels = y.head(300);
  const auto trained = fit_svc(kept, labels).model;
  const MatrixXd expected = calibrate(trained, fit_svc, kept, labels).probabilities(x);
  CHECK(calibrate(trained, fit_svc, x, y, {.sample_weights = weights}).probabilities(x) == expected);
  CHECK(distance(calibrate(trained, fit_svc, x, y, {.sample_weights = 1e-9 * weights}).probabilities(x),
                 expected) < 1e-9);
  CHECK(cross_validate(fit_svc, x, y, {.sample_weights = weights}).score ==
        cross_validate(fit_svc, kept, labels).score);
  const auto fit = [](const auto& rows, const auto& classes, const grid_point&) {
    return fit_svc(rows, classes);
  };
  const auto search = grid_search(fit, x, y, {.c = {1}, .gamma = {1}, .sample_weights = weights});
  CHECK(search.best.score == cross_validate(fit_svc, kept, labels).score);
  CHECK(search.model.decision_values(x) == trained.decision_values(x));

  // A heavier class is more probable.
  const VectorXd heavy = 1 + 8 * labels.cast<double>().array();
  CHECK((calibrate(trained, fit_svc, kept, labels, {.sample_weights = heavy}).probabilities(x) - expected)
            .col(1)
            .mean() > 0.05);
}

TEST_CASE("a class of one row is allowed on request", "[tuning][quick]") {
  const MatrixXd x = column({0, 0.1, 0.2, 0.3, 5, 5.1, 5.2, 5.3, 9});
  const VectorXd y = column({0, 0, 0, 0, 1, 1, 1, 1, 2});
  CHECK(std::abs(cross_validate(fit_svc, x, y, {.lone_classes = true}).score - 8.0 / 9) < 1e-12);
  CHECK(calibrate(fit_svc(x, y).model, fit_svc, x, y, {.lone_classes = true}).predict(x).head(8) ==
        y.head(8));
}

TEST_CASE("a regression grid with a metric for classes is refused first", "[tuning][quick]") {
  const MatrixXd x = normal_rows(60, 2);
  std::atomic<int> fits = 0;
  const auto fit = [&](const auto& rows, const auto& targets, const grid_point&) {
    ++fits;
    return train_svr(half_rbf, rows, targets);
  };
  CHECK_REFUSED("set metric", grid_search(fit, x, noisy_targets(x)));
  CHECK(fits == 0);
  CHECK_REFUSED("set metric",
                grid_search(fit, x, VectorXd(noisy_labels(x, 5).cast<double>()), {.threads = 2}));
  CHECK(fits <= 2);
}
