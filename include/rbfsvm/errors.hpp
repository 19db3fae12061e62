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
  [[gnu::noinline]] phrase(const char* words) : words_(words) {}
  phrase(const std::string& words) : words_(words) {}
  [[gnu::noinline]] phrase(std::string_view words) : words_(words) {}
  template <std::integral T>
  [[gnu::noinline]] phrase(T whole) : whole_(static_cast<long long>(whole)), kind_(kind::whole) {}
  template <std::floating_point T>
  [[gnu::noinline]] phrase(T number) : number_(static_cast<double>(number)), kind_(kind::number) {}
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
