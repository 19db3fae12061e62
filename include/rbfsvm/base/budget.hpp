#pragma once

// One memory budget for fits that run side by side.

#include "threads.hpp"

namespace rbfsvm::detail {

inline constexpr double mebibyte = 1 << 20;

struct shared_budget {
  double bytes;
  Index fits;           ///< that run at once
  double reserved = 0;  ///< a whole number, guarded by the team
};

/// Calls `fit(k)` for each k below `count`, side by side. Each holds `copy_bytes` of its own before it
/// trains. The training calls inside share `memory_mib`, or if that is 0 their own budget.
inline void run_fits(Index count, double memory_mib, double copy_bytes, function_ref<void(Index)> fit) {
  constexpr double usual_mib = 1024;
  if (memory_mib != 0) require_positive("memory_mib", memory_mib);
  const double room = (memory_mib > 0 ? memory_mib : usual_mib) * mebibyte / copy_bytes;
  const auto at_once = static_cast<Index>(std::clamp<double>(room, 1, thread_count()));
  shared_budget own{memory_mib > 0 ? memory_mib * mebibyte : HUGE_VAL, std::min(count, at_once)};
  const bool nested = context.budget != nullptr && context.helpers != nullptr;
  const scoped inside(context.budget, nested ? context.budget : &own);
  run_tasks(grain::fit, count, at_once, fit);
}

/// The memory of one fit: all of its budget if it runs alone, and otherwise a share, but no less than it
/// needs. Until that is free, its thread helps the other fits.
class reservation {
 public:
  reservation(double budget, double needed) : bytes_(budget) {
    if (shared_ == nullptr) return;
    const double total = std::min(budget, shared_->bytes);
    bytes_ = std::floor(std::clamp(needed, total / static_cast<double>(shared_->fits), budget));
    if (helpers_ == nullptr) return;
    helpers_->help_until(grain::fit, [&] {
      const bool free = shared_->reserved == 0 || shared_->reserved + bytes_ <= total;
      if (free) shared_->reserved += bytes_;
      return free;
    });
  }

  ~reservation() {
    if (shared_ != nullptr && helpers_ != nullptr) helpers_->change([&] { shared_->reserved -= bytes_; });
  }

  [[nodiscard]] double bytes() const { return bytes_; }

 private:
  shared_budget* shared_ = context.budget;
  team* helpers_ = context.helpers;
  scoped<shared_budget*> inside_{context.budget, nullptr};
  double bytes_;
};

}  // namespace rbfsvm::detail
