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
