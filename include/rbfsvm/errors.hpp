#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__
#error "rbfsvm cannot detect NaN or round correctly under -ffast-math. Add -fno-fast-math for this file."
#endif

namespace rbfsvm {

/// A fit could not reach its tolerance. The message gives the likely cause.
struct convergence_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A file cannot be read or written, or is malformed. The message gives the file, the line and the cause.
struct file_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace detail {

/// One part of a message. It is formatted only if the message is needed.
class phrase {
 public:
  template <class T>
  phrase(const T& part) {  // NOLINT(google-explicit-constructor)
    if constexpr (std::integral<T>) {
      part_ = static_cast<long long>(part);
    } else if constexpr (std::floating_point<T>) {
      part_ = static_cast<double>(part);
    } else {
      part_ = std::string_view(part);
    }
  }

  void append_to(std::string& message) const {
    if (const auto* words = std::get_if<std::string_view>(&part_)) {
      message += *words;
    } else if (const auto* whole = std::get_if<long long>(&part_)) {
      message += std::to_string(*whole);
    } else {
      std::array<char, 32> digits{};
      char* first = digits.data();
      message.append(first, std::to_chars(first, first + digits.size(), std::get<double>(part_),
                                          std::chars_format::general, 6)
                                .ptr);
    }
  }

 private:
  std::variant<std::string_view, long long, double> part_;
};

[[gnu::noinline]] inline std::string sentence(std::initializer_list<phrase> parts) {
  std::string message;
  for (const phrase& part : parts) part.append_to(message);
  return message;
}

template <class Error = std::invalid_argument>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::initializer_list<phrase> parts) {
  throw Error("rbfsvm: " + sentence(parts));
}

inline double require_positive(std::string_view name, double value) {
  if (!(value > 0) || !std::isfinite(value)) fail({name, " must be positive and finite, but is ", value});
  return value;
}

inline double require_finite(std::string_view name, double value) {
  if (!std::isfinite(value)) fail({name, " must be finite, but is ", value});
  return value;
}

template <std::integral T>
T require_range(std::string_view name, T value, long long least, long long most) {
  if (value < least || value > most) fail({name, " must be from ", least, " to ", most, ", but is ", value});
  return value;
}

}  // namespace detail
}  // namespace rbfsvm
