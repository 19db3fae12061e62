#pragma once

// Parallel loops. They are the only code that starts threads.

#ifdef _OPENMP
#include <omp.h>
#if __has_include(<pthread.h>) && !defined(_WIN32)
#include <pthread.h>
#define RBFSVM_CAN_FORK
#endif
#endif

#include "team.hpp"

namespace rbfsvm::detail {

/// The threads that a loop may have here. Inside a region that is not a team of ours, that is one.
inline int thread_count() {
  if (const team* helpers = context.helpers)
    return context.threads > 0 ? std::min(context.threads, helpers->size()) : helpers->size();
#ifdef _OPENMP
  if (omp_in_parallel() == 0) return context.threads > 0 ? context.threads : omp_get_max_threads();
#endif
  return 1;
}

/// Calls `work` on each of `thread_count()` threads, however few the tasks: libgomp ends the threads that a
/// smaller region leaves out, and starts them again for the next.
inline void on_every_thread(function_ref<void()> work) {
#ifdef RBFSVM_CAN_FORK
  // A child would wait for ever for libgomp's idle threads, which it does not inherit. So they end first.
  [[maybe_unused]] static const int once =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif
#ifdef _OPENMP
#pragma omp parallel num_threads(thread_count())
#endif
  work();
}

/// Calls `body(task)` for each task in [0, tasks), in any order and up to `at_once` at a time. Tasks longer
/// than arithmetic share the other threads among their own loops.
inline void run_tasks(grain kind, Index tasks, Index at_once, function_ref<void(Index)> body) {
  const Index seats = std::min(tasks, at_once) > 1 ? std::min({tasks, at_once, Index{thread_count()}}) : 1;
  if (seats == 1) {
    for (Index task = 0; task < tasks; ++task) {
      checkpoint();
      body(task);
    }
    return;
  }
  team first_team(thread_count());
  call_context inner = context;
  inner.helpers = kind == grain::arithmetic    ? nullptr
                  : context.helpers != nullptr ? context.helpers
                                               : &first_team;
  shared_loop loop(kind, tasks, seats, inner, body);
  if (context.helpers != nullptr) {
    context.helpers->share(loop);
  } else if (kind == grain::arithmetic) {
    on_every_thread([&] { loop.work(); });
  } else {
    std::atomic<bool> started = false;
    bool finished = false;
    on_every_thread([&] {
      if (started.exchange(true)) return first_team.help_until(grain::any, [&] { return finished; });
      first_team.share(loop);
      first_team.change([&] { finished = true; });
    });
  }
  loop.rethrow();
}

/// Less work than this, in multiply-adds or their equivalent, does not repay waking other threads.
inline constexpr double least_parallel_work = 3e5;
/// The work of a loop in which a single task repays a thread.
inline constexpr double heavy_work = HUGE_VAL;

/// `work` is that of all the tasks together.
[[gnu::noinline]] inline void parallel_for(Index tasks, double work, function_ref<void(Index)> body) {
  run_tasks(grain::arithmetic, tasks, work < least_parallel_work ? 1 : tasks, body);
}

/// Calls `body(first, count)` on consecutive blocks of `size` that cover [0, total).
[[gnu::noinline]] inline void parallel_blocks(Index total, Index size, double work,
                                              function_ref<void(Index, Index)> body) {
  parallel_for(divide_up(total, size), work,
               [&](Index block) { body(block * size, std::min(size, total - block * size)); });
}

}  // namespace rbfsvm::detail

#undef RBFSVM_CAN_FORK
