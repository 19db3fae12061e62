#pragma once

// The exceptions, and the checks of arguments that throw them.

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <initializer_list>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>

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

/// One part of a message: words, or a number. It is formatted only if the message is needed.
class phrase {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  phrase(const char* words) : words_(words) {}
  phrase(const std::string& words) : words_(words) {}
  phrase(std::string_view words) : words_(words) {}
  template <std::integral T>
  phrase(T whole) : whole_(static_cast<long long>(whole)), kind_(kind::whole) {}
  template <std::floating_point T>
  phrase(T number) : number_(static_cast<double>(number)), kind_(kind::number) {}
  // NOLINTEND(google-explicit-constructor)

  void append_to(std::string& message) const {
    std::array<char, 32> digits{};
    char* first = digits.data();
    char* last = first + digits.size();
    if (kind_ == kind::words) message += words_;
    if (kind_ == kind::whole) message.append(first, std::to_chars(first, last, whole_).ptr);
    if (kind_ == kind::number)
      message.append(first, std::to_chars(first, last, number_, std::chars_format::general, 6).ptr);
  }

 private:
  enum class kind { words, whole, number };
  std::string_view words_;
  long long whole_ = 0;
  double number_ = 0;
  kind kind_ = kind::words;
};

inline std::string sentence(std::initializer_list<phrase> parts) {
  std::string message;
  for (const phrase& part : parts) part.append_to(message);
  return message;
}

template <class Error = std::invalid_argument>
[[noreturn, gnu::cold]] void fail(std::initializer_list<phrase> parts) {
  throw Error("rbfsvm: " + sentence(parts));
}

inline void expect(bool holds, std::string_view otherwise) {
  if (!holds) fail({otherwise});
}

/// Clang has flags that rewrite arithmetic and define no macro, so what they do is tried at run time.
inline void require_ieee_arithmetic() {
  const volatile double fraction = 0.25;
  const volatile double nan = std::numeric_limits<double>::quiet_NaN();
  const volatile double infinity = std::numeric_limits<double>::infinity();
  const double shifted = fraction + 0x1p53;
  if (shifted - 0x1p53 == 0 && std::isnan(nan) && std::isinf(infinity)) return;
  fail({"this file was compiled with flags, such as -funsafe-math-optimizations or -fno-honor-nans, ",
        "under which it cannot detect NaN or round correctly; add -fno-fast-math"});
}

inline double require_positive(std::string_view name, double value) {
  require_ieee_arithmetic();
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
