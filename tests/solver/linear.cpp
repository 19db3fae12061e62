// Newton's method on features.

#include "support.hpp"

TEMPLATE_TEST_CASE("Newton's answer meets the KKT conditions", "[maps]", float, double) {
  using T = TestType;
  const double c = GENERATE(0.01, 10, 1e4);
  const auto x = normal_rows<T>(6000, 4);
  const VectorXi y = noisy_labels(x);
  const fourier_kernel map(rbf_kernel<T>::from_gamma(0.3), x, {.features = 90});
  const auto fit = train_svc(map, x, y, {.c = c});
  CHECK((fit.report.route == training_route::features && !fit.model.has_support_vectors() &&
         fit.model.weights().rows() == 90));
  const MatrixXd z = map.transform(x).template cast<double>();
  const auto& answer = fit.report.solution->outputs[0];
  VectorXd values = VectorXd::Zero(6000);
  for (Index k = 0; k < answer.rows.size(); ++k) values[answer.rows[k]] = answer.solved.value[k];
  const VectorXd weights = z.transpose() * values;
  const VectorXd signs = signs_of(y);
  const VectorXd gradient = z * weights - signs;
  kkt_check check;
  for (Index i = 0; i < 6000; ++i) check.add(values[i], c * signs[i], gradient[i]);
  CHECK(check.gap() <= 1e-3);
  CHECK(std::abs(values.sum()) < 1e-8 * c);
  CHECK(distance(fit.model.weights(), weights) < 1e-9 * (1 + c));
  CHECK(train_svc(map, x, y, {.c = c, .threads = 1}).model.weights() == fit.model.weights());
  CHECK(train_svc(map, x, y, {.c = c, .time_limit_seconds = 0}).report.status == training_status::timed_out);
  const auto warm = train_svc(map, x, y, {.c = 2 * c, .warm_start = fit.report.solution});
  CHECK(std::abs(warm.report.objective / train_svc(map, x, y, {.c = 2 * c}).report.objective - 1) < 1e-6);
}

TEST_CASE("sparse Taylor features take conjugate gradients", "[maps]") {
  const MatrixXd x = normal_rows(800, 60, 1, 0.05);
  const VectorXi y = noisy_labels(x);
  const taylor_kernel map(rbf_kernel<>::from_gamma(0.1), as_sparse(x));
  CHECK(
      score_distance(train_svc(map, as_sparse(x), y, {.tolerance = 1e-6, .route = training_route::exact}),
                     train_svc(map, as_sparse(x), y, {.tolerance = 1e-6, .route = training_route::features}),
                     x) < 1e-4);
}
