#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "../concepts.hpp"
#include "../errors.hpp"

namespace rbfsvm::detail {

/// A reference to a callable, so that the function that receives it is compiled once.
template <class Signature>
class function_ref;

template <class Result, class... Arguments>
class function_ref<Result(Arguments...)> {
 public:
  template <class F>
  function_ref(const F& f)  // NOLINT(google-explicit-constructor)
      : object_(&f), call_([](const void* object, Arguments... arguments) -> Result {
          return (*static_cast<const F*>(object))(arguments...);
        }) {}

  Result operator()(Arguments... arguments) const { return call_(object_, arguments...); }

 private:
  const void* object_;
  Result (*call_)(const void*, Arguments...);
};

/// The threads that a request gets: 0 asks for OpenMP's default, and a parallel caller gets one.
inline int thread_count(int requested) {
  require_range("threads", requested, 0, 4096);
#ifdef _OPENMP
  if (omp_in_parallel() == 0) return requested > 0 ? requested : omp_get_max_threads();
#endif
  return 1;
}

/// One thread for a job too short to repay waking the others, in multiply-adds or their equivalent.
inline int threads_for(double work, int requested) { return work < 3e5 ? 1 : requested; }

/// Calls `body(task)` for each task in [0, tasks), in any order. If some throw, the caller gets the exception
/// of the lowest task, as it would from a serial loop.
inline void parallel_for(Index tasks, int threads, function_ref<void(Index)> body) {
  const auto team = static_cast<int>(std::min<Index>(thread_count(threads), tasks));
  if (team <= 1) {
    for (Index task = 0; task < tasks; ++task) body(task);
    return;
  }
  std::atomic<Index> next = 0;
  std::mutex guard;
  std::exception_ptr error;
  Index failed = tasks;
#ifdef _OPENMP
#pragma omp parallel num_threads(team)
#endif
  for (Index task = next++; task < tasks; task = next++) {
    try {
      body(task);
    } catch (...) {
      next = tasks;
      const std::lock_guard lock(guard);
      if (task < failed) {
        failed = task;
        error = std::current_exception();
      }
    }
  }
  if (error) std::rethrow_exception(error);
}

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }
constexpr Index round_up(Index count, Index size) { return divide_up(count, size) * size; }

/// Calls `body(first, count)` on consecutive blocks of `size` that cover [0, total).
inline void parallel_blocks(Index total, Index size, int threads, function_ref<void(Index, Index)> body) {
  parallel_for(divide_up(total, size), threads,
               [&](Index block) { body(block * size, std::min(size, total - block * size)); });
}

}  // namespace rbfsvm::detail
