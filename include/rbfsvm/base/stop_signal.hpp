#pragma once

// How a caller cancels long work. libc++ has no std::stop_token before version 20, so this names none.

#include <concepts>
#include <functional>
#include <utility>

namespace rbfsvm {

/// A std::stop_token, or a callable that returns true from the moment when work should stop. It is asked
/// often, and from several threads at once.
class stop_signal {
 public:
  stop_signal() = default;

  // NOLINTBEGIN(google-explicit-constructor)
  template <std::predicate Requested>
  stop_signal(Requested requested) : requested_(std::move(requested)) {}

  template <class Token>
    requires requires(const Token& token) { token.stop_requested() && token.stop_possible(); }
  stop_signal(const Token& token) {
    if (token.stop_possible()) requested_ = [token] { return token.stop_requested(); };
  }
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] bool stop_possible() const { return requested_ != nullptr; }
  [[nodiscard]] bool stop_requested() const { return requested_ && requested_(); }

 private:
  std::function<bool()> requested_;
};

}  // namespace rbfsvm
