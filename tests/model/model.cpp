// Models and their scores.

#include "support.hpp"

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

TEST_CASE("a compressed model agrees with the original", "[maps][quick]") {
  const MatrixXd x = normal_rows(800, 2);
  const auto original = train_svc(half_rbf, x, noisy_labels(x, 3, 0.8)).model;
  const auto small = compress(
      original,
      nystroem_kernel(half_rbf, x, {.features = 60, .landmarks = landmark_choice::pivoted_cholesky}));
  const model_agreement close = agreement(original, small, x);
  CHECK(close.labels > 0.99);
  CHECK(close.rms < 0.01);
  CHECK(small.bytes() < original.bytes() / 3);
  CHECK(std::abs(close.largest - distance(original.decision_values(x), small.decision_values(x))) < 1e-12);
  CHECK(agreement(original, compress(original, taylor_kernel(half_rbf, x, {.degree = 60})), x).largest <
        1e-9);
  const fourier_kernel rough(half_rbf, x, {.features = 20});
  const MatrixXd support = original.support_vectors().dense();
  CHECK(distance(compress(original, rough).weights(),
                 rough.transform(support).transpose() * original.coefficients()) < 1e-10);
  CHECK(agreement(original, compress(original, rough), x).labels < close.labels);
}
