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
  std::thread other(work, 0);
  work(1);
  other.join();
  std::array<int, 2> inner_threads{};
  detail::parallel_for(2, detail::heavy_work, [&](Index k) {
    work(static_cast<std::size_t>(k + 2));
    const detail::thread_limit eight(8);
    inner_threads[static_cast<std::size_t>(k)] = detail::thread_count();
  });
  CHECK(same == std::array{true, true, true, true});
  CHECK(inner_threads == std::array{1, 1});
}

TEST_CASE("nested loops do each task once, and throw the first error", "[threads][quick]") {
  const detail::thread_limit limit(GENERATE(2, 7));
  std::vector<int> visits(std::size_t{3} * 4 * 50);
  const auto visit_all = [&](Index failing) {
    detail::run_tasks(detail::grain::fit, 3, 3, [&](Index fit) {
      detail::run_tasks(detail::grain::problem, 4, 4, [&](Index problem) {
        detail::parallel_for(50, detail::heavy_work, [&](Index task) {
          const Index number = (fit * 4 + problem) * 50 + task;
          if (number >= failing) throw std::invalid_argument(std::to_string(number));
          ++visits[static_cast<std::size_t>(number)];
        });
      });
    });
    return 0;
  };
  visit_all(600);
  CHECK(visits == std::vector<int>(600, 1));
  CHECK(refusal([&] { return visit_all(277); }) == "277");
}

#ifdef _OPENMP

namespace {

/// Returns true once `count` threads are inside, and false if they do not come.
bool meet(std::atomic<int>& arrived, int count) {
  ++arrived;
  for (int wait = 0; wait < 20'000 && arrived < count; ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return arrived >= count;
}

}  // namespace

TEST_CASE("threads beyond the fits join their inner loops", "[threads][quick]") {
  const detail::thread_limit limit(32);
  std::atomic<int> arrived = 0;
  std::atomic<int> met = 0;
  detail::run_fits(4, 0, 1, [&](Index) {
    detail::parallel_for(8, detail::heavy_work, [&](Index) { met += static_cast<int>(meet(arrived, 32)); });
  });
  CHECK(met == 32);
}

TEST_CASE("many threads run all the folds at once, with the same result", "[threads][quick]") {
  const MatrixXd x = normal_rows(900, 4);
  const VectorXi y = noisy_labels(x, 3);
  std::atomic<int> arrived = 0;
  std::atomic<int> met = 0;
  const auto fit = [&](const auto& rows, const auto& labels) {
    met += static_cast<int>(meet(arrived, 5));
    return train_svc(nystroem_kernel(half_rbf, rows, {.features = 70}), rows, labels, {.memory_mib = 0.6});
  };
  const auto trained = fit_svc(x, y).model;
  const MatrixXd p = calibrate(trained, fit, x, y, {.threads = 32}).probabilities(x, 32);
  CHECK(met == 5);
  CHECK(calibrate(trained, fit, x, y, {.threads = 1}).probabilities(x, 1) == p);
}

TEST_CASE("fits side by side keep to one budget", "[threads][quick]") {
  const detail::thread_limit limit(32);
  std::mutex guard;
  double held = 0;
  double most = 0;
  double least_share = HUGE_VAL;
  detail::run_fits(100, 0, 1, [&](Index k) {
    const double needed = static_cast<double>(k % 7) * 100;
    const detail::reservation memory(1000, needed);
    const auto count = [&](double change) {
      const std::lock_guard lock(guard);
      most = std::max(most, held += change);
      least_share = std::min(least_share, memory.bytes() - needed);
    };
    count(memory.bytes());
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    count(-memory.bytes());
  });
  CHECK((most <= 1000 && least_share >= 0));
}

TEST_CASE("every parallel loop gives the serial bits", "[threads]") {
  const auto x = normal_rows<float>(4500, 2);
  const auto wide = normal_rows<float>(700, 150);
  const auto results = [&](int threads) {
    const auto k = rbf_kernel<float>::from_gamma(0.005);
    const fourier_kernel map(k, wide, {.features = 200, .threads = threads});
    const auto narrow =
        train_svc(rbf_kernel<float>::from_gamma(150), x, noisy_labels(x), {.threads = threads});
    const auto kept = train_svc(k, wide, noisy_labels(wide, 3), {.threads = threads});
    const auto newton =
        train_svr(map, wide, noisy_targets(wide), {.threads = threads, .route = training_route::features});
    return std::vector<MatrixXd>{narrow.model.decision_values(x, threads),
                                 kept.model.decision_values(wide, threads),
                                 newton.model.decision_values(wide, threads),
                                 gram(k, wide, threads).cast<double>(),
                                 nystroem_kernel(k, wide, {.features = 90, .threads = threads})
                                     .transform(wide, threads)
                                     .cast<double>(),
                                 compress(kept.model, map, threads).weights()};
  };
  CHECK(results(5) == results(1));
}

TEST_CASE("a thread count of 1 reaches every loop", "[threads][quick]") {
  const MatrixXd x = normal_rows(500, 2);
  const VectorXi y = noisy_labels(x);
  std::atomic<bool> elsewhere = false;
  const auto watched = [&, caller = std::this_thread::get_id()](const auto& a, const auto& b) {
    if (std::this_thread::get_id() != caller) elsewhere = true;
    return std::exp(-(a - b).squaredNorm());
  };
  const auto fit = [&](const auto& rows, const auto& labels) { return train_svc(watched, rows, labels); };
  const nystroem_kernel map(watched, x, {.features = 100, .threads = 1});
  CHECK(gram(watched, x, 1).isApprox(map.transform(x, 1) * map.transform(x, 1).transpose(), 1e-2));
  CHECK(approximation_error(map, watched, x, {.threads = 1}).rms < 1e-2);
  CHECK(cross_validate(fit, x, y, {.threads = 1}).score > 0.8);
  CHECK_FALSE(elsewhere);
}

#endif
