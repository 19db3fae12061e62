// Progress, cancellation and time limits.

#include "support.hpp"

TEST_CASE("progress, cancellation and the time limit", "[svc][quick]") {
  const MatrixXd x = normal_rows(900, 2);
  const VectorXi y = noisy_labels(x, 3);
  std::vector<double> fractions;
  const auto whole = train_svc(
      unit_rbf, x, y, {.progress = [&](const training_progress& now) { fractions.push_back(now.fraction); }});
  CHECK((whole.report.converged() && fractions.size() >= 2 &&
         std::is_sorted(fractions.begin(), fractions.end()) && fractions.back() == 1));

  std::stop_source source;
  const auto cancelled = train_svc(
      unit_rbf, x, y,
      {.progress = [&](const training_progress&) { source.request_stop(); }, .stop = source.get_token()});
  CHECK((cancelled.report.status == training_status::cancelled && cancelled.report.gap > 1e-3 &&
         cancelled.model.decision_values(x).allFinite()));
  CHECK(train_nu_svc(unit_rbf, x, y, {.time_limit_seconds = 0}).report.status == training_status::timed_out);
}
