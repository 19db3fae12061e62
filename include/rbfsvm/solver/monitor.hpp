#pragma once

// Tells the caller how training goes, and the solvers when to stop.

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>

#include "../base/stop_signal.hpp"
#include "../base/threads.hpp"
#include "cluster.hpp"

namespace rbfsvm {

struct training_progress {
  Index solved = 0;     ///< problems that are finished
  Index problems = 0;   ///< one, or one for each pair of classes
  double gap = 0;       ///< the KKT gap of a problem that is being solved
  double fraction = 0;  ///< a rough share of the work, from 0 to 1, that never falls
  double seconds = 0;
};

enum class training_status { converged, cancelled, timed_out };

namespace detail {

/// Several threads may share one.
class monitor {
 public:
  monitor(std::function<void(const training_progress&)> progress, stop_signal stop, double limit_seconds,
          Index problems)
      : progress_(std::move(progress)),
        stop_(std::move(stop)),
        limit_seconds_(limit_seconds),
        state_{.problems = problems} {}

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  [[nodiscard]] training_status status() const { return status_; }
  [[nodiscard]] bool stopped() const { return status_ != training_status::converged; }
  [[nodiscard]] bool can_stop() const { return stop_.stop_possible() || limit_seconds_ < HUGE_VAL; }
  /// Makes the other problems stop too, because one has thrown.
  void abandon() { status_ = training_status::cancelled; }
  /// For another try, after a problem has thrown.
  void restart() {
    status_ = training_status::converged;
    stopped_at_ = HUGE_VAL;
    state_.solved = 0;
  }

  /// Whether even the work of winding up should be dropped.
  bool overdue() {
    if (look()) return false;
    double unset = HUGE_VAL;
    stopped_at_.compare_exchange_strong(unset, seconds());
    return seconds() > stopped_at_ + grace_seconds;
  }

  /// Whether a solver that is still at `gap` should go on.
  bool proceed(double gap, double tolerance) {
    if (progress_) {
      const std::lock_guard lock(guard_);
      state_.gap = gap;
      widest_ = std::max(widest_, gap);
      report(std::log(widest_ / gap) / std::log(std::max(widest_ / tolerance, 2.0)), report_seconds);
    }
    return look();
  }

  /// The same for one that has done this share of its work.
  bool advance(double share) {
    if (progress_) {
      const std::lock_guard lock(guard_);
      report(share, report_seconds);
    }
    return look();
  }

  /// If one rank has stopped, all do. False then.
  bool agree(const cluster& ranks) {
    const double status = ranks.most(static_cast<double>(status_.load()));
    if (status != 0) status_ = static_cast<training_status>(static_cast<int>(status));
    return status == 0;
  }

  /// Once training is stopped and a short grace has passed, every loop inside `work` drops what it is doing.
  /// False if that ended it. Ranks must stay in step, so they stop only where they `agree`.
  bool watch(const cluster& ranks, function_ref<void()> work) {
    const auto is_overdue = [&] { return overdue(); };
    const function_ref<bool()> asked(is_overdue);
    const scoped watched(context.overdue, can_stop() && ranks.alone() ? &asked : nullptr);
    return unless_interrupted(work);
  }

  void finished(double gap) {
    if (!progress_) return;
    const std::lock_guard lock(guard_);
    state_.gap = gap;
    report(0, ++state_.solved == state_.problems ? 0 : report_seconds);
  }

 private:
  static constexpr double report_seconds = 0.05;
  /// Most fits need less than this to bring the gradient up to date and measure their gap.
  static constexpr double grace_seconds = 0.1;

  /// False once training should stop.
  bool look() {
    if (stop_.stop_requested()) status_ = training_status::cancelled;
    if (limit_seconds_ < HUGE_VAL && seconds() >= limit_seconds_) status_ = training_status::timed_out;
    return !stopped();
  }

  void report(double share_of_problem, double pause_seconds) {
    const double now = seconds();
    if (reported_ && now < state_.seconds + pause_seconds) return;
    reported_ = true;
    state_.seconds = now;
    const double done = static_cast<double>(state_.solved) + std::clamp(share_of_problem, 0.0, 0.99);
    state_.fraction = std::max(state_.fraction, done / static_cast<double>(state_.problems));
    progress_(state_);
  }

  std::function<void(const training_progress&)> progress_;
  stop_signal stop_;
  double limit_seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<training_status> status_ = training_status::converged;
  std::atomic<double> stopped_at_ = HUGE_VAL;
  std::mutex guard_;
  training_progress state_;
  double widest_ = 0;
  bool reported_ = false;
};

}  // namespace detail
}  // namespace rbfsvm
