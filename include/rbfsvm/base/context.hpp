#pragma once

// What a call of the library inherits from the calls around it: threads, memory and a reason to stop. It
// belongs to the thread, because it must pass through the user's code between a search and its fits.

#include <utility>

#include "../errors.hpp"
#include "function_ref.hpp"

namespace rbfsvm::detail {

class team;
struct shared_budget;

struct call_context {
  int threads = 0;                                ///< 0 is OpenMP's default
  team* helpers = nullptr;                        ///< set while jobs run side by side
  shared_budget* budget = nullptr;                ///< set between a search and its fits
  const function_ref<bool()>* overdue = nullptr;  ///< whether long work should be dropped
};

/// Only a `scoped` changes it, so it is back at its defaults whenever the library returns.
inline constinit thread_local call_context context;

/// Gives a variable another value for as long as this lives.
template <class T>
class scoped {
 public:
  scoped(T& variable, std::type_identity_t<T> value)
      : variable_(variable), saved_(std::exchange(variable, value)) {}
  scoped(const scoped&) = delete;
  ~scoped() { variable_ = saved_; }

 private:
  T& variable_;
  T saved_;
};

inline constexpr int max_threads = 4096;

/// Applies a `threads` option. 0 keeps the limit of the calls around this one.
class thread_limit : scoped<int> {
 public:
  explicit thread_limit(int threads)
      : scoped(context.threads,
               require_range("threads", threads, 0, max_threads) > 0 ? threads : context.threads) {}
};

/// Unwinds work that is overdue. Whoever set `context.overdue` catches it.
struct interrupted {};

inline void checkpoint() {
  if (context.overdue != nullptr && (*context.overdue)()) throw interrupted();
}

/// False if `work` was dropped at a checkpoint.
inline bool unless_interrupted(function_ref<void()> work) {
  try {
    work();
    return true;
  } catch (const interrupted&) {
    return false;
  }
}

}  // namespace rbfsvm::detail
