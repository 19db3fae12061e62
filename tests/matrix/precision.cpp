// Float, double or the functor, and the paths through the kernel matrix.

#include "support.hpp"

TEMPLATE_TEST_CASE("RBF values survive cancellation on every path", "[kernels][quick]", float, double) {
  using T = TestType;
  const double base = sizeof(T) == 4 ? 4096 : 1e9;
  const auto k = rbf_kernel<T>::from_gamma(1);
  Eigen::MatrixX<T> wide = Eigen::MatrixX<T>::Zero(9, 300);
  wide.col(7).head(2) = column<T>({base, base + 1});
  for (const auto& x :
       {column<T>({base, base + 1}), column<T>({base, base + 1, -base, -base - 1, -base, 0}), wide}) {
    const sparse_matrix<T> sparse = as_sparse(x);
    for (const T value : {k(x.row(0), x.row(1)), k(sparse.row(0), sparse.row(1)), gram(k, x)(0, 1),
                          gram(k, sparse, sparse)(1, 0)}) {
      CHECK(std::abs(static_cast<double>(value) - std::exp(-1.0)) <= accuracy<T>);
    }
    CHECK(gram(k, x, x).maxCoeff() <= 1);
    CHECK((gram(k, x).diagonal().array() == 1).all());
  }
}

TEMPLATE_TEST_CASE("RBF values are right at any width and dimension", "[kernels]", float, double) {
  using T = TestType;
  const Index d = GENERATE(2, 30, 784);
  Eigen::MatrixX<T> x = normal_rows<T>(120, d).array().sign();  // equal terms round alike, the worst case
  x.bottomRows(60) = x.topRows(60) + static_cast<T>(0.01) * normal_rows<T>(60, d, 2);
  for (const double width : {0.01, 1.0, 30.0, 1e4}) {
    const auto k = rbf_kernel<T>::from_gamma(width / static_cast<double>(d));
    CHECK(DISTANCE(gram(k, x, x), naive_rbf(k, x)) <= accuracy<T>);
  }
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
