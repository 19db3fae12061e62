#include <Eigen/Cholesky>

#include "support.hpp"

namespace {

static_assert(kernel<rbf_kernel<float>> && kernel<decltype(laplacian)> &&
              kernel<decltype(laplacian), sparse_matrix<float>>);
static_assert(feature_map<taylor_kernel<float>> && feature_map<fourier_kernel<double>> &&
              feature_map<nystroem_kernel<float>>);
static_assert(!kernel<int> && !kernel<double (*)(double)> && !feature_map<rbf_kernel<double>> &&
              !feature_map<decltype(laplacian)>);
static_assert(!sample_matrix<Eigen::MatrixXcd> && !std::constructible_from<rbf_kernel<float>, float>);

/// The laws that every kernel obeys.
template <class K, class T>
void check_laws(const char* name, const K& k, const Eigen::MatrixX<T>& x, bool definite = true) {
  INFO(name);
  const sparse_matrix<T> sparse = as_sparse(x);
  const MatrixXd g = gram(k, x).template cast<double>();
  const double tolerance = accuracy<T> * std::max(1.0, g.cwiseAbs().maxCoeff());
  CHECK(distance(g, g.transpose()) <= tolerance);
  CHECK(DISTANCE(g, gram(k, sparse)) <= tolerance);
  CHECK(DISTANCE(g.topRows(9), gram(k, Eigen::MatrixX<T>(x.topRows(9)), x)) <= tolerance);
  for (Index i = 0; i < x.rows(); i += 7) {
    const Index j = (5 * i) % x.rows();
    CHECK(std::abs(g(i, j) - static_cast<double>(k(x.row(i), x.row(j)))) <= tolerance);
    CHECK(std::abs(g(i, j) - static_cast<double>(k(sparse.row(i), sparse.row(j)))) <= tolerance);
  }
  const MatrixXd shifted = g + 10 * tolerance * MatrixXd::Identity(g.rows(), g.rows());
  CHECK((!definite || shifted.llt().info() == Eigen::Success));
  if constexpr (feature_map<K>) {
    const MatrixXd z = k.transform(x).template cast<double>();
    CHECK(z.cols() == k.features());
    CHECK(distance(g, z * z.transpose()) <= tolerance);
    CHECK(DISTANCE(z, k.transform(sparse)) <= tolerance);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("every kernel obeys the laws", "[kernels][quick]", float, double) {
  using T = TestType;
  const auto x =
      GENERATE(normal_rows<T>(70, 5), normal_rows<T>(70, 40, 2, 0.1), normal_rows<T>(70, 200, 3, 0.02));
  const auto exact = rbf_kernel<T>::from_gamma(0.1);
  check_laws("RBF", exact, x);
  check_laws("linear", linear_kernel<T>(), x);
  check_laws("polynomial", polynomial_kernel<T>({.degree = 3, .gamma = 0.2, .coef0 = 1}), x);
  check_laws("sigmoid", sigmoid_kernel<T>({.gamma = 0.2, .coef0 = -0.5}), x, false);
  check_laws("Taylor", taylor_kernel(exact, x, {.degree = x.cols() > 100 ? 2 : 3}), x);
  check_laws("Fourier", fourier_kernel(exact, x, {.features = 131}), x);
  check_laws("Nystroem", nystroem_kernel(exact, x, {.features = 20}), x);
  check_laws("lambda", laplacian, x);
  for (const double nu : {0.5, 1.5, 2.5}) {
    const auto matern = matern_kernel<T>::from_length(3, nu);
    check_laws("Matern", matern, x);
    check_laws("Matern's Fourier", fourier_kernel(matern, x, {.features = 131}), x);
  }
  check_laws("radial", radial_kernel([](auto r) { return 1 / sqrt(1 + r * r); }), x);
}

TEMPLATE_TEST_CASE("kernels match their formulas, also far from the origin", "[kernels][quick]", float,
                   double) {
  using T = TestType;
  const Eigen::MatrixX<T> x = normal_rows<T>(50, 6).array() + static_cast<T>(GENERATE(0, 1000));
  const auto& wide = x.template cast<double>();
  const Eigen::ArrayXXd dots = (wide * wide.transpose()).array();
  const double scale = 1 / dots.maxCoeff();
  const auto exact = rbf_kernel<T>::from_gamma(0.3);
  CHECK(DISTANCE(gram(exact, x), naive_rbf(exact, x)) <= accuracy<T>);
  CHECK(DISTANCE(gram(linear_kernel<T>(), x), dots.matrix()) * scale <= accuracy<T>);
  CHECK(DISTANCE(gram(polynomial_kernel<T>({3, scale, -0.5}), x), (scale * dots - 0.5).cube().matrix()) <=
        accuracy<T>);
  CHECK(DISTANCE(gram(sigmoid_kernel<T>({scale, -0.5}), x), (scale * dots - 0.5).tanh().matrix()) <=
        accuracy<T>);
  const fourier_kernel fourier(exact, 6, {.features = 40});
  const Eigen::ArrayXXd angles = (wide * fourier.frequencies().transpose().template cast<double>()).array();
  MatrixXd expected(50, 40);
  expected << angles.cos(), angles.sin();
  CHECK(DISTANCE(fourier.transform(x), expected * std::sqrt(2.0 / 40)) <= accuracy<T>);
}

TEST_CASE("a functor gives one value for every form of a pair", "[kernels][quick]") {
  const MatrixXd x = normal_rows(2, GENERATE(1, 5, 16, 75));
  const dense_matrix<double> rows = x;
  const VectorXd upright = x.row(1);
  const auto k = rbf_kernel<>::from_gamma(0.01);
  const double expected = naive_rbf(k, x)(0, 1);
  for (const double value :
       {k(x.row(0), x.row(1)), k(rows.row(0), rows.row(1)), k(rows.row(0), upright), k(1 * x.row(0), upright),
        k(x.row(0).reverse(), upright.reverse()), k(as_sparse(x).row(0), upright)})
    CHECK(std::abs(value - expected) < 1e-15);
  CHECK_REFUSED("columns", k(x.row(0), VectorXd::Zero(x.cols() + 1)));
  CHECK_REFUSED("NaN", k(upright, VectorXd(upright * std::nan(""))));
}

TEST_CASE("sigma and gamma", "[kernels][quick]") {
  const MatrixXd x = column({0, 1});
  CHECK(std::abs(rbf_kernel<>::from_sigma(1)(x.row(0), x.row(1)) - 0.606531) < 1e-6);
  CHECK(std::abs(rbf_kernel<>::from_gamma(1)(x.row(0), x.row(1)) - 0.367879) < 1e-6);
  CHECK(rbf_kernel<>::from_gamma(2).sigma() == 0.5);
  for (const double bad : {0.0, -1.0, std::nan(""), HUGE_VAL}) {
    CHECK_REFUSED("gamma", rbf_kernel<>::from_gamma(bad));
    CHECK_REFUSED("sigma", rbf_kernel<>::from_sigma(bad));
  }
  CHECK_REFUSED("sigma", rbf_kernel<float>::from_sigma(1e-30));
  CHECK(std::abs(rbf_kernel<>::from_data(column({0, 1, 3})).gamma() - 9.0 / 14) < 1e-15);
  CHECK(std::abs(rbf_kernel<>::from_data(as_sparse(column({0, 10, 30}))).gamma() - 0.09 / 14) < 1e-15);
  CHECK(rbf_kernel<>::from_data(column({0.1, 0.1, 0.1})).gamma() == 1);
}
