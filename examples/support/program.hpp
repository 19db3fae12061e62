#pragma once

#ifdef _WIN32
#define NOMINMAX 1
#include <windows.h>
// windows.h must come first.
#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#endif
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <Eigen/Core>
#include <filesystem>
#include <iostream>
#include <rbfsvm/rbfsvm.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "text.hpp"

// What every program does: parse arguments, report errors and show progress.

namespace support {

using Eigen::Index;

inline void refuse_if(bool wrong, const std::string& why) {
  if (wrong) throw std::invalid_argument(why);
}

inline void add_threads_option(CLI::App& app) {
  const auto set = []([[maybe_unused]] int threads) {
#ifdef _OPENMP
    omp_set_num_threads(threads);
#endif
  };
  app.add_option_function<int>("--threads", set, "By default OMP_NUM_THREADS, or one for each processor")
      ->check(CLI::Range(1, 4096).description(""));
}

/// CLI11 would read a whole number with a leading 0 as octal.
inline void read_decimals(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (option->get_type_name().find("INT") == std::string::npos) continue;
    option->transform([](const std::string& word) {
      const auto number = to_number<long long>(word);
      return number ? to_text(*number) : word;
    });
  }
  for (CLI::App* command : app.get_subcommands({})) read_decimals(*command);
}

/// The arguments in UTF-8, which those of `main` are not on Windows.
inline std::vector<std::string> arguments_of(int count, [[maybe_unused]] char** words) {
#ifdef _WIN32
  SetConsoleOutputCP(CP_UTF8);
  std::vector<std::string> arguments;
  wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
  for (int k = 1; k < count; ++k) arguments.push_back(std::filesystem::path(wide[k]).string());
  LocalFree(wide);
  return arguments;
#else
  return {words + 1, words + count};
#endif
}

/// Runs the chosen command's callback, and returns the exit status.
inline int run(CLI::App& app, std::vector<std::string> arguments) {
  try {
    read_decimals(app);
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

}  // namespace support
