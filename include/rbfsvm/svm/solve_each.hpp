#pragma once

// Solves the problems of a fit side by side, with any solver, within one memory budget.

#include "warm_start.hpp"

namespace rbfsvm::detail {

/// What every route is given.
struct training_job {
  const formulation& form;
  const common_options& options;
  const cluster& ranks;
  monitor& progress;
};

/// Divides the memory of a fit. It holds `shared_bytes` once, and each problem that runs holds
/// `problem_bytes`. What is left may serve as caches.
class memory_plan {
 public:
  memory_plan(const training_job& job, double shared_bytes, double problem_bytes)
      : granted_(job.options.memory_bytes(), shared_bytes + problem_bytes) {
    const double spare = std::max(granted_.bytes() - shared_bytes, 0.0);
    // One problem always runs. Further ones leave at least half for the caches.
    const double fitting = job.ranks.alone() ? 1 + spare / 2 / problem_bytes : 1;
    at_once_ = std::min(job.form.sizes.size(), static_cast<Index>(std::min<double>(fitting, thread_count())));
    constexpr double cache_share = 0.875;  // the rest is for a chain of warm starts
    cache_bytes_ = (cache_share * spare - static_cast<double>(at_once_ - 1) * problem_bytes) /
                   static_cast<double>(at_once_);
  }

  [[nodiscard]] Index at_once() const { return at_once_; }
  [[nodiscard]] double cache_bytes() const { return cache_bytes_; }

 private:
  reservation granted_;
  Index at_once_;
  double cache_bytes_;
};

inline list<output> solve_each(const training_job& job, Index at_once, solver_ref solve,
                               const chain_link& link = {}) {
  list<output> outputs = unsolved_outputs(job.form);
  const auto run = [&](Index k) {
    problem task = job.form.pose(k);
    if (const auto& earlier = job.options.warm_start; earlier && !earlier->outputs.empty()) {
      const double factor = start_near(task, earlier->outputs[k], job.form.c / earlier->c, job.ranks);
      if (link.same_matrix) hand_on_product(task, earlier->outputs[k], factor);
    }
    output& out = outputs[k] = job.form.answer(job.form, k, task, solve);
    const list<int> nonzero = where(task.rows.size(), [&](int i) { return out.solved.value[i] != 0; });
    out.rows = gather(task.rows, nonzero);
    out.solved.value = gather(out.solved.value, nonzero);
    if (link.keeps_products) out.known_rows = std::move(task.rows);
    if (!link.keeps_products) out.solved.known = {};
    job.progress.finished(out.solved.gap / out.margin);
  };
  unless_interrupted([&] {
    run_tasks(grain::problem, outputs.size(), at_once, [&](Index k) {
      try {
        unless_interrupted([&] { run(k); });
      } catch (const std::exception&) {
        job.progress.abandon();
        throw;
      }
    });
  });
  return outputs;
}

}  // namespace rbfsvm::detail
