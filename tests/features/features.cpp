// Taylor, Fourier and Nystroem features, and their errors.

#include "support.hpp"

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

TEST_CASE("an outlier does not spoil the other landmarks", "[features][quick]") {
  const MatrixXd clean = normal_rows(600, 2);
  const auto error_on = [&](const MatrixXd& x) {
    return approximation_error(nystroem_kernel(unit_rbf, x, {.features = 50}), unit_rbf, clean).rms;
  };
  MatrixXd x = clean;
  x(GENERATE(0, 300, 599), 0) = GENERATE(999'999'999.0, 1e30);
  CHECK(error_on(x) < 1.5 * error_on(clean));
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

TEST_CASE("an indefinite kernel has no Nystroem features", "[features][quick]") {
  const auto choice =
      GENERATE(landmark_choice::k_means, landmark_choice::uniform, landmark_choice::pivoted_cholesky);
  CHECK_REFUSED("not positive definite",
                nystroem_kernel(sigmoid_kernel<>({.gamma = 0.2}), normal_rows(300, 5),
                                {.features = 100, .landmarks = choice}));
}

TEST_CASE("sizing Nystroem features stops at a size that is quick to build", "[features]") {
  CHECK_REFUSED("; 4096 reach", smallest_nystroem(rbf_kernel<float>::from_gamma(0.3),
                                                  normal_rows<float>(5000, 22), {.rms = 1e-6}));
}
