// Column summaries and scalers.

#include "support.hpp"

TEST_CASE("scalers", "[features][quick]") {
  MatrixXd x(3, 3);
  x << 0.1, 1e-12, 0, 0.1, 2e-12, 4, 0.1, 3e-12, 8;
  MatrixXd expected(3, 3);
  expected << 0, -1, -1, 0, 0, 0, 0, 1, 1;
  CHECK(distance(scaler::min_max(x).transform(x), expected) < 1e-12);
  CHECK(distance(scaler::standard(x).transform(x), std::sqrt(1.5) * expected) < 1e-12);
  CHECK(distance(scaler::min_max(as_sparse(x)).transform(as_sparse(x)), expected) < 1e-12);
  CHECK_REFUSED("columns", scaler::standard(x).transform(column({1})));

  const MatrixXd thin = normal_rows(100, 50, 1, 0.05);
  const sparse_matrix<double> scaled = scaler::standard(as_sparse(thin)).transform(as_sparse(thin));
  CHECK(scaled.nonZeros() == as_sparse(thin).nonZeros());
  const auto k = rbf_kernel<>::from_gamma(0.01);
  CHECK(distance(gram(k, scaled), gram(k, scaler::standard(thin).transform(thin))) < 1e-12);

  column_summary parts;
  for (const Index first : {0, 50}) parts.add(column_summary::of(MatrixXd(thin.middleRows(first, 50))));
  CHECK(distance(scaler::standard(parts).transform(thin), scaler::standard(thin).transform(thin)) < 1e-12);
  CHECK(distance(scaler::min_max(parts).transform(thin), scaler::min_max(thin).transform(thin)) < 1e-12);
}

TEST_CASE("a column that varies only by rounding is constant", "[data][quick]") {
  const auto varies = [](const auto& x) {
    column_summary parts = column_summary::of(x.topRows(1));
    parts.add(column_summary::of(x.bottomRows(1)));
    CHECK((scaler::standard(parts).transform(x)(0, 0) == 0) == (scaler::min_max(x).transform(x)(0, 0) == 0));
    return scaler::standard(x).transform(x)(0, 0) != 0;
  };
  CHECK_FALSE(varies(column({0.3, 0.1 + 0.2})));
  CHECK_FALSE(varies(column({0.3, 0.3F})));
  CHECK_FALSE(varies(column<float>({0.3, std::nextafter(0.3F, 1.0F)})));
  CHECK(varies(column({1e-12, 2e-12})));
  CHECK(varies(column({1.7e15, 1.7e15 + 1})));
  CHECK(varies(column({1.7e9 + 0.25, 1.7e9 + 0.5})));
  CHECK(rbf_kernel<>::from_data(column({0.3, 0.1 + 0.2})).gamma() == 1);
}

TEST_CASE("summaries take weights as repeated rows", "[data][quick]") {
  const MatrixXd x = normal_rows(6, 3, 1, 0.7);
  const VectorXd weights = column({2, 0, 1, 3, 0, 1});
  const MatrixXd repeated = x(std::vector{0, 0, 2, 3, 3, 3, 5}, Eigen::indexing::all);
  CHECK(distance(scaler::standard(x, weights).transform(x), scaler::standard(repeated).transform(x)) < 1e-12);
  CHECK(distance(scaler::min_max(x, weights).transform(x), scaler::min_max(repeated).transform(x)) < 1e-12);
  CHECK(std::abs(rbf_kernel<>::from_data(as_sparse(x), 1e-9 * weights).gamma() -
                 rbf_kernel<>::from_data(repeated).gamma()) < 1e-12);
  column_summary parts = column_summary::of(x.topRows(2), weights.head(2));
  parts.add(column_summary::of(x.bottomRows(4), weights.tail(4)));
  CHECK(distance(scaler::standard(parts).transform(x), scaler::standard(repeated).transform(x)) < 1e-12);
}

TEST_CASE("a change in a constant column is novel, and otherwise ignored", "[data][quick]") {
  MatrixXd x = MatrixXd::Zero(200, 3);
  x.col(0) = normal_rows(200, 1);
  x.col(1).setConstant(7);
  const scaler scaling = scaler::standard(x);
  MatrixXd test(4, 4);
  test << 0, 7, 0, 0, 0, 7000, 0, 0, 0, 7, 9, 0, 0, 7, 0, 9;
  const auto novelty = from_bytes(
      to_bytes(train_one_class(unit_rbf, scaling.transform(x), {.nu = 0.05}).model.with_scaler(scaling)));
  CHECK(novelty.predict(as_sparse(test)) == column({1, -1, -1, -1}));
  CHECK(novelty.predict(MatrixXd(test.leftCols(3))) == column({1, -1, -1, 1}));
  const auto classifier = fit_svc(scaling.transform(x), noisy_labels(x)).model.with_scaler(scaling);
  const VectorXd scores = classifier.decision_values(as_sparse(test));
  CHECK(scores == VectorXd::Constant(4, scores[0]));
  CHECK(scaling.ignored_values(as_sparse(test)) == 3);
  CHECK(scaling.keeping_constants().ignored_values(as_sparse(test)) == 0);
}
