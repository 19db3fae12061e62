// Parallel loops, teams and the shared budget.

#include <thread>

#include "support.hpp"

TEST_CASE("training and prediction from several threads", "[threads][quick]") {
  const MatrixXd x = normal_rows(500, 3);
  const VectorXi y = noisy_labels(x, 3);
  const auto shared = train_svc(unit_rbf, x, y).model;
  const MatrixXd expected = shared.decision_values(x);
  std::array<bool, 4> same{};
  const auto work = [&](std::size_t k) {
    same[k] = train_svc(unit_rbf, x, y).model.decision_values(x) == expected &&
              shared.decision_values(x) == expected && shared.predict_one(x.row(0)) == shared.predict(x)[0];
  };
  {
    const std::jthread first(work, 0);
    const std::jthread second(work, 1);
  }
  std::array<int, 2> inner_threads{};
  detail::parallel_for(2, detail::heavy_work, [&](Index k) {
    work(static_cast<std::size_t>(k + 2));
    const detail::thread_limit eight(8);
    inner_threads[static_cast<std::size_t>(k)] = detail::thread_count();
  });
  CHECK(same == std::array{true, true, true, true});
  CHECK(inner_threads == std::array{1, 1});
}
