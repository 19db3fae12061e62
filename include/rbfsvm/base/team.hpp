#pragma once

// How the threads of one OpenMP region share nested work. A thread posts its loop and works on it, and any
// thread that has nothing to do joins in. So outer jobs get threads first, and inner loops get the rest.

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "context.hpp"
#include "list.hpp"

namespace rbfsvm::detail {

/// What a task is, from the shortest. A thread that waits for some tasks helps only with shorter ones: those
/// cannot wait for it in turn.
enum class grain { arithmetic, problem, fit, any };

/// Tasks that up to `seats` threads take in order, each in the context `inner`.
class shared_loop {
 public:
  shared_loop(grain kind, Index tasks, Index seats, const call_context& inner, function_ref<void(Index)> body)
      : kind_(kind), tasks_(tasks), seats_(seats), inner_(inner), body_(body), failed_task_(tasks) {}

  void work() {
    const scoped in_loop(context, inner_);
    for (Index task = next_++; task < tasks_; task = next_++) {
      try {
        checkpoint();
        body_(task);
      } catch (...) {
        next_ = tasks_;
        const std::lock_guard lock(guard_);
        if (task > failed_task_) continue;
        failed_task_ = task;
        error_ = std::current_exception();
      }
    }
  }

  /// Throws the exception of the lowest task that threw, as a serial loop would.
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  friend class team;

  grain kind_;
  Index tasks_;
  Index seats_;
  call_context inner_;
  function_ref<void(Index)> body_;
  std::atomic<Index> next_ = 0;
  Index workers_ = 1;  ///< guarded by the team
  std::mutex guard_;
  Index failed_task_;
  std::exception_ptr error_;
};

class team {
 public:
  explicit team(int size) : size_(size) {}

  [[nodiscard]] int size() const { return size_; }

  /// Returns when all the tasks are done.
  void share(shared_loop& loop) {
    change([&] { posted_.push_back(&loop); });
    loop.work();
    change([&] { posted_.erase_if([&](const shared_loop* other) { return other == &loop; }); });
    help_until(loop.kind_, [&] { return loop.workers_ == 1; });
  }

  /// Makes a change that others may be waiting for.
  void change(function_ref<void()> make) {
    const std::lock_guard lock(guard_);
    make();
    announce();
  }

  /// Works on tasks that are shorter than `limit` until `done()`, which never runs during a `change`.
  void help_until(grain limit, function_ref<bool()> done) {
    std::unique_lock lock(guard_);
    while (!done()) {
      const auto open = std::find_if(posted_.begin(), posted_.end(), [&](const shared_loop* loop) {
        return loop->kind_ < limit && loop->workers_ < loop->seats_ && loop->next_ < loop->tasks_;
      });
      if (open == posted_.end()) {
        wait_for_change(lock);
        continue;
      }
      shared_loop& loop = **open;
      ++loop.workers_;
      lock.unlock();
      loop.work();
      lock.lock();
      if (--loop.workers_ == 1) announce();
    }
  }

 private:
  /// A solver's next loop usually comes sooner than a sleeping thread would wake.
  static constexpr int yields_before_sleep = 1000;

  void announce() {
    ++changes_;
    changed_.notify_all();
  }

  void wait_for_change(std::unique_lock<std::mutex>& lock) {
    const unsigned seen = changes_;
    lock.unlock();
    for (int k = 0; k < yields_before_sleep && changes_ == seen; ++k) std::this_thread::yield();
    lock.lock();
    changed_.wait(lock, [&] { return changes_ != seen; });
  }

  int size_;
  std::mutex guard_;
  std::condition_variable changed_;
  std::atomic<unsigned> changes_ = 0;
  list<shared_loop*> posted_;
};

}  // namespace rbfsvm::detail
