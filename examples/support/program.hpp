#pragma once

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>
#include <iostream>
#include <rbfsvm/io/text.hpp>

// What every program does: parse arguments, report errors, show progress, and write files safely.

namespace support {

using Eigen::Index;
using rbfsvm::detail::sentence;

/// Runs the chosen command's callback, and returns the exit status.
inline int run(CLI::App& app, std::vector<std::string> arguments) {
  try {
    std::reverse(arguments.begin(), arguments.end());  // as CLI11 takes them
    app.parse(arguments);
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  } catch (const std::bad_alloc&) {
    std::cerr << app.get_name() << ": out of memory; use fewer features or rows, or a lower --memory\n";
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    std::cerr << app.get_name() << ": " << message.substr(message.starts_with("rbfsvm: ") ? 8 : 0) << '\n';
  }
  return 1;
}

/// A file that appears whole or not at all, also if the program is interrupted. One at a time.
class output_file : public rbfsvm::atomic_file {
 public:
  explicit output_file(const std::filesystem::path& path) : atomic_file(path), name_(temporary()) {
    unfinished() = name_.c_str();
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      if (std::signal(number, remove_and_exit) == SIG_IGN) static_cast<void>(std::signal(number, SIG_IGN));
    }
  }
  ~output_file() { unfinished() = nullptr; }

 private:
  static std::atomic<const char*>& unfinished() {
    static std::atomic<const char*> name = nullptr;
    return name;
  }

  static void remove_and_exit(int number) {
    if (const char* name = unfinished()) unlink(name);
    static_cast<void>(std::signal(number, SIG_DFL));
    static_cast<void>(std::raise(number));
  }

  std::string name_;
};

inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  output_file file(path);
  file.write(bytes);
  file.commit();
}

/// Throws now what writing `output` would throw after the long work, and protects the inputs from it.
inline void check_output(const std::filesystem::path& output, std::initializer_list<std::string> inputs) {
  std::error_code ignored;
  for (const std::string& input : inputs) {
    if (std::filesystem::is_regular_file(output, ignored) &&
        std::filesystem::equivalent(output, input, ignored)) {
      throw std::invalid_argument(output.string() + " is both an input and the output; choose another name");
    }
  }
  if (!std::filesystem::is_fifo(output, ignored)) output_file{output};
}

/// A bar on standard error, if that is a terminal. It clears its line when it goes.
class progress_bar {
 public:
  explicit progress_bar(std::string title, bool quiet = false)
      : title_(std::move(title)), shown_(!quiet && isatty(STDERR_FILENO) != 0) {}
  progress_bar(const progress_bar&) = delete;
  ~progress_bar() {
    if (percent_ >= 0) std::cerr << "\r\033[K";
  }

  void show(double fraction) {
    const auto percent = static_cast<int>(100 * fraction);
    if (!shown_ || std::exchange(percent_, percent) == percent) return;
    const auto filled = static_cast<std::size_t>(percent) * width / 100;
    std::cerr << sentence(
        {"\r", title_, " [", std::string(filled, '#'), std::string(width - filled, '.'), "] ", percent, "%"});
  }

 private:
  static constexpr std::size_t width = 30;
  std::string title_;
  bool shown_;
  int percent_ = -1;
};

inline std::string fixed(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

}  // namespace support
