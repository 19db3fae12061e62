// The caller's Eigen objects as samples.

#include "support.hpp"

TEST_CASE("storage does not change the answer", "[kernels][quick]") {
  const MatrixXd x = normal_rows(33, 6, 1, 0.6);
  const auto k = rbf_kernel<>::from_gamma(0.2);
  const MatrixXd expected = gram(k, x);
  MatrixXd spaced = MatrixXd::Constant(66, 8, 9);
  spaced(Eigen::seq(0, 65, 2), Eigen::seq(1, 6)) = x;
  MatrixXd framed = MatrixXd::Ones(40, 9);
  framed.block(2, 1, 33, 6) = x;
  const Eigen::SparseMatrix<double> by_column = x.sparseView();
  CHECK(gram(k, dense_matrix<double>(x)) == expected);
  CHECK(gram(k, Eigen::Map<const MatrixXd, 0, Eigen::Stride<66, 2>>(&spaced(0, 1), 33, 6)) == expected);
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
