#include <Eigen/Cholesky>

#include "support.hpp"

namespace {

const auto laplacian = [](const auto& a, const auto& b) { return std::exp(-(a - b).cwiseAbs().sum()); };

static_assert(kernel<rbf_kernel<float>> && kernel<decltype(laplacian)> &&
              kernel<decltype(laplacian), sparse_matrix<float>>);
static_assert(feature_map<taylor_kernel<float>> && feature_map<fourier_kernel<double>> &&
              feature_map<nystroem_kernel<float>>);
static_assert(!kernel<int> && !kernel<double (*)(double)> && !feature_map<rbf_kernel<double>> &&
              !feature_map<decltype(laplacian)>);
static_assert(!sample_matrix<Eigen::MatrixXi> && !std::constructible_from<rbf_kernel<float>, float>);

template <class T>
constexpr double accuracy = sizeof(T) == 4 ? 1e-5 : 1e-12;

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

TEST_CASE("Taylor features converge to the exact kernel within the bound", "[features][quick]") {
  const MatrixXd x = 0.7 * normal_rows(30, 3);
  const auto exact = rbf_kernel<>::from_gamma(0.5);
  const MatrixXd truth = naive_rbf(exact, x);
  for (const int degree : {0, 1, 2, 5, 9, 30}) {
    const taylor_kernel k(exact, 3, {.degree = degree});
    CHECK(k.features() == (degree + 1) * (degree + 2) * (degree + 3) / 6);
    const MatrixXd z = k.transform(x);
    const MatrixXd error = (z * z.transpose() - truth).cwiseAbs();
    const MatrixXd bound =
        MatrixXd::NullaryExpr(30, 30, [&](Index i, Index j) { return k.error_bound(x.row(i), x.row(j)); });
    CHECK((error - bound).maxCoeff() <= 1e-14);
    CHECK((degree < 30 || error.maxCoeff() < 1e-12));
  }
}

TEST_CASE("Taylor's centre comes from the values", "[features][quick]") {
  MatrixXd x(4, 2);
  x << 3, 0, 5, 0, 4, 8, 4, 0;
  const auto exact = rbf_kernel<>::from_gamma(0.5);
  CHECK(VectorXd(taylor_kernel(exact, x).centre()) == column({4, 0}));
  CHECK(VectorXd(taylor_kernel(exact, as_sparse(x)).centre()) == column({4, 0}));
  CHECK(VectorXd(taylor_kernel(exact, x, {.centre = column({1, 2})}).centre()) == column({1, 2}));
  CHECK_REFUSED("centre", taylor_kernel(exact, x, {.centre = column({1})}));
  const taylor_kernel origin(exact, 1, {.degree = 4});
  CHECK(std::abs(origin(column({1}), column({1})) - 0.996) < 1e-3);
  CHECK(std::abs(origin(column({3}), column({3})) - 0.055) < 1e-3);
}

TEST_CASE("Taylor features at the extremes", "[features][quick]") {
  const auto exact = rbf_kernel<float>::from_gamma(1);
  const taylor_kernel huge(exact, 784, {.degree = 4});
  const Eigen::MatrixXf pixels = normal_rows<float>(2, 784) / 50;
  CHECK_REFUSED("1.59434e+10 features", huge.transform(pixels));
  CHECK(std::abs(gram(huge, pixels)(0, 1) - exact(pixels.row(0), pixels.row(1))) < 1e-5F);

  const taylor_kernel steep(exact, 1, {.degree = 60});
  const Eigen::MatrixXf x = column<float>({0.5, 3, 20, 1e20});
  const Eigen::MatrixXf z = steep.transform(x);
  CHECK(DISTANCE(z * z.transpose(), gram(steep, x)) < 1e-5);
  CHECK(std::abs(steep(x.row(1), x.row(1)) - 1) < 1e-5F);
  CHECK(steep.error_bound(x.row(1), x.row(0)) < 1e-9);
  CHECK(steep.error_bound(x.row(2), x.row(2)) >= 1);

  sparse_matrix<float> row(1, 1000);
  for (const int j : {3, 500, 999}) row.insert(0, j) = 0.1F;
  CHECK(taylor_kernel(exact, 1000, {.degree = 3}).transform(row).nonZeros() == 20);
}

TEST_CASE("Fourier features are unbiased, with the stated variance", "[features]") {
  MatrixXd x = MatrixXd::Zero(2, 8);
  x.row(1).setConstant(0.25);
  const auto exact = rbf_kernel<>::from_gamma(1);
  const double k = std::exp(-0.5);
  constexpr int seeds = 1500;
  const auto errors = [&](Index features, frequency_draws draws) {
    return Eigen::ArrayXd::NullaryExpr(
               seeds,
               [&](Index seed) {
                 return fourier_kernel(exact, 8, {features, static_cast<std::uint64_t>(seed), draws})(
                            x.row(0), x.row(1)) -
                        k;
               })
        .eval();
  };
  for (const Index features : {16, 64, 256}) {
    const double variance = std::pow(1 - k * k, 2) / static_cast<double>(features);
    const Eigen::ArrayXd independent = errors(features, frequency_draws::independent);
    const Eigen::ArrayXd orthogonal = errors(features, frequency_draws::orthogonal);
    // Four standard errors of a mean, and of a variance.
    CHECK(std::abs(independent.mean()) < 4 * std::sqrt(variance / seeds));
    CHECK(std::abs(independent.square().mean() / variance - 1) < 4 * std::sqrt(2.0 / seeds));
    CHECK(std::abs(orthogonal.mean()) < 4 * std::sqrt(variance / seeds));
    CHECK(orthogonal.square().mean() < 0.6 * variance);
  }
  for (const Index odd : {1, 3})
    CHECK(std::abs(errors(odd, frequency_draws::orthogonal).mean()) <
          4 * std::sqrt(1.0 / static_cast<double>(odd) / seeds));
}

TEST_CASE("Fourier features follow their seed and count", "[features][quick]") {
  const auto exact = rbf_kernel<>::from_gamma(1);
  const MatrixXd x = column({0, 1});
  CHECK(std::abs(gram(fourier_kernel(exact, x, {.features = 100'000}), x)(0, 1) - 0.368) < 0.015);
  CHECK(fourier_kernel(exact, x, {.features = 129}).transform(x).cols() == 129);
  CHECK(fourier_kernel(exact, x, {.seed = 1}).transform(x) ==
        fourier_kernel(exact, x, {.seed = 1}).transform(x));
  CHECK(fourier_kernel(exact, x, {.seed = 1}).transform(x) !=
        fourier_kernel(exact, x, {.seed = 2}).transform(x));
  CHECK(random_source(0).bits() == 0xe220a8397b1dcdaf);  // SplitMix64's first output
  CHECK_REFUSED("features", fourier_kernel(exact, x, {.features = 0}));
  CHECK_REFUSED("Nystroem", fourier_kernel(exact, 2'000'000'000));
  CHECK_REFUSED("columns", fourier_kernel(exact, 3).transform(x));
}

TEST_CASE("extra sparse columns count in every map's distance", "[features][quick]") {
  const MatrixXd x = 0.3 * normal_rows(20, 2);
  MatrixXd wider(20, 3);
  wider << x, VectorXd::Constant(20, 0.5);
  const auto exact = rbf_kernel<>::from_gamma(1);
  const auto check = [&](const auto& k) {
    CHECK(distance(gram(k, as_sparse(x), as_sparse(wider)), std::exp(-0.25) * gram(k, x)) < 1e-9);
  };
  check(exact);
  check(taylor_kernel(exact, x));
  check(fourier_kernel(exact, x));
  check(nystroem_kernel(exact, x, {.features = 8}));
}

TEMPLATE_TEST_CASE("Nystroem features are exact on their landmarks", "[features][quick]", float, double) {
  using T = TestType;
  const auto exact = rbf_kernel<T>::from_gamma(1);
  const auto choice = GENERATE(landmark_choice::given, landmark_choice::uniform, landmark_choice::k_means,
                               landmark_choice::pivoted_cholesky);
  const auto twins = column<T>({0, 0, 1});
  const nystroem_kernel small(exact, twins, {.features = 10, .landmarks = choice});
  CHECK(small.features() == 2);
  CHECK(DISTANCE(gram(small, twins), naive_rbf(exact, twins)) <= accuracy<T>);

  const auto x = normal_rows<T>(300, 3);
  const nystroem_kernel map(exact, x, {.features = 150, .landmarks = choice});
  const Eigen::MatrixX<T> landmarks = map.landmarks().dense();
  CHECK(DISTANCE(gram(map, landmarks, x), gram(exact, landmarks, x)) <= 10 * accuracy<T>);
  CHECK(approximation_error(map, exact, x).rms < 0.02);
  CHECK(nystroem_kernel(linear_kernel<T>(), x, {.features = 50, .landmarks = choice}).features() == 3);
}

TEST_CASE("Nystroem features work over a lambda", "[features][quick]") {
  const MatrixXd x = normal_rows(40, 3, 1, 0.7);
  CHECK(distance(gram(nystroem_kernel(laplacian, x), x), gram(laplacian, x)) < 1e-10);
  CHECK(distance(gram(nystroem_kernel(laplacian, as_sparse(x)), as_sparse(x)), gram(laplacian, x)) < 1e-10);
}

TEST_CASE("approximation_error measures the pairs", "[features]") {
  const MatrixXd x = normal_rows(1100, 2);
  const auto exact = rbf_kernel<>::from_gamma(0.5);
  const fourier_kernel map(exact, x, {.features = 30});
  MatrixXd difference = gram(map, x) - naive_rbf(exact, x);
  difference.diagonal().setZero();
  const kernel_error error = approximation_error(map, exact, x, {.rows = 5000});
  CHECK(error.pairs == 1100 * 1099 / 2);
  CHECK(std::abs(error.rms - difference.norm() / std::sqrt(1100.0 * 1099)) < 1e-12);
  CHECK(std::abs(error.largest - difference.cwiseAbs().maxCoeff()) < 1e-12);
}

TEST_CASE("maps are sized by their error", "[features]") {
  const MatrixXd x = normal_rows(200, 3);
  const auto exact = rbf_kernel<>::from_gamma(0.2);
  const auto error = [&](const auto& map) { return approximation_error(map, exact, x).rms; };
  const auto taylor = smallest_taylor(exact, x, {.rms = 1e-3});
  CHECK((error(taylor) <= 1e-3 && error(taylor_kernel(exact, x, {.degree = taylor.degree() - 1})) > 1e-3));
  const auto fourier = smallest_fourier(exact, x, {.rms = 0.05});
  CHECK((error(fourier) <= 0.05 &&
         error(fourier_kernel(exact, x, {.features = fourier.features() - 1})) > 0.05));
  const auto nystroem = smallest_nystroem(exact, x, {.rms = 1e-3});
  CHECK((error(nystroem) <= 1e-3 &&
         error(nystroem_kernel(exact, x, {.features = nystroem.features() - 1})) > 1e-3));
  CHECK_REFUSED("would take Taylor degree " + std::to_string(taylor.degree()),
                smallest_taylor(exact, x, {.rms = 1e-3, .max_features = 10}));
  CHECK_REFUSED("would take about", smallest_fourier(exact, x, {.rms = 1e-5, .max_features = 100}));
}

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
