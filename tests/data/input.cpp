// The caller's Eigen objects as samples.

#include "support.hpp"

TEST_CASE("storage does not change the answer", "[kernels][quick]") {
  const MatrixXd x = normal_rows(33, 6, 1, 0.6);
  const auto k = rbf_kernel<>::from_gamma(0.2);
  const MatrixXd expected = gram(k, x);
  column_matrix<double> spaced = MatrixXd::Constant(66, 8, 9);
  spaced(Eigen::seq(0, 65, 2), Eigen::seq(1, 6)) = x;
  MatrixXd framed = MatrixXd::Ones(40, 9);
  framed.block(2, 1, 33, 6) = x;
  const Eigen::SparseMatrix<double> by_column = x.sparseView();
  CHECK(gram(k, dense_matrix<double>(x)) == expected);
  CHECK(gram(k, Eigen::Map<const column_matrix<double>, 0, Eigen::Stride<66, 2>>(&spaced(0, 1), 33, 6)) ==
        expected);
  CHECK(gram(k, framed.block(2, 1, 33, 6)) == expected);
  CHECK(gram(k, 0.5 * (x + x)) == expected);
  CHECK(gram(k, by_column) == expected);
  CHECK(gram(k, as_sparse(x).middleRows(0, 33)) == expected);
  CHECK(k(by_column.row(0), x.row(1).transpose()) == k(x.row(0), x.row(1)));
}

TEST_CASE("bad samples are refused", "[kernels][quick]") {
  const auto k = rbf_kernel<>::from_gamma(1);
  MatrixXd x = normal_rows(4, 3);
  CHECK_REFUSED("columns", gram(k, x, normal_rows(4, 2)));
  CHECK_REFUSED("columns", k(x.row(0), normal_rows(1, 2)));
  CHECK_REFUSED("one row", k(x, x));
  CHECK_REFUSED("overflow", gram(polynomial_kernel<>({.degree = 400}), MatrixXd(100 * x)));
  CHECK_REFUSED("blocks", gram(k, MatrixXd(MatrixXd::Zero(70'000, 1))));
  CHECK(gram(k, MatrixXd(0, 3), x).cols() == 4);
  x(2, 1) = std::nan("");
  CHECK_REFUSED("row 2, column 1", gram(k, x));
  CHECK_REFUSED("NaN", k(x.row(2), x.row(0)));
}

TEST_CASE("any expression is a sample, or samples", "[data][quick]") {
  const MatrixXd x = normal_rows(40, 3);
  const MatrixXd w = normal_rows(3, 3, 2);
  const auto trained = fit_svc(x, noisy_labels(x, 3)).model;
  const MatrixXd product = x * w;
  for (Index i = 0; i < 10; ++i) CHECK(trained.predict_one(x.row(i) * w) == trained.predict(product)[i]);
  CHECK(std::abs(unit_rbf(x.row(0) * w, x.row(1).array()) - unit_rbf(product.row(0), x.row(1))) < 1e-12);
  const auto same = [&](const auto& rows) {
    CHECK(trained.predict(rows) == trained.predict(MatrixXd(rows)));
  };
  same(x(Eigen::seq(0, Eigen::indexing::last, 2), Eigen::indexing::all));
  same(x(std::vector{5, 1, 1}, Eigen::indexing::all));
  same(x.colwise().reverse());
  same(x * w);
  same(as_sparse(x) * as_sparse(w));
}

TEST_CASE("sparse indices must lie within the matrix", "[data][quick]") {
  const std::array starts{0, 1, 2};
  const std::array values{1.0, 2.0};
  const std::array indices{0, GENERATE(2, 1'000'000, -1)};
  const auto rows = sparse_view<double>(2, 2, 2, starts.data(), indices.data(), values.data());
  const Eigen::Map<const Eigen::SparseMatrix<double>> columns(2, 2, 2, starts.data(), indices.data(),
                                                              values.data());
  CHECK_REFUSED("in row 1, outside", gram(unit_rbf, rows));
  CHECK_REFUSED("outside", scaler::standard(rows));
  CHECK_REFUSED("outside", gram(unit_rbf, columns));

  if (sizeof(Index) == 4) return;
  constexpr std::int64_t past_int = std::int64_t{1} << 32;
  Eigen::SparseVector<double, Eigen::RowMajor, std::int64_t> far(static_cast<Index>(2 * past_int));
  far.insertBack(static_cast<Index>(past_int + 1)) = 1;
  const auto trained = train_svc(unit_rbf, column({0, 1}), Eigen::Vector2i(0, 1)).model;
  CHECK_REFUSED("4294967297", trained.predict_one(far));
  CHECK_REFUSED("columns", trained.predict(far));
}
