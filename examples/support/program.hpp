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
    if (!option->get_type_name().contains("INT")) continue;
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
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) _setmode(stream, _O_BINARY);
  std::vector<std::string> arguments;
  wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
  for (int k = 1; k < count; ++k) arguments.push_back(name_of(wide[k]));
  LocalFree(wide);
  return arguments;
#else
  return {words + 1, words + count};
#endif
}

/// A message of the library, with the programs' options in place of its own names.
inline std::string in_options(std::string message) {
  constexpr std::string_view names[][2] = {
      {"rbfsvm: ", ""},
      {"label_column (--label-column)", "--label-column"},
      {"labels = label_kind::numbers (-s 3)", "-s 3"},
      {"labels = label_kind::text (--text-labels)", "--text-labels"},
      {"set header (--header or --no-header)", "give --header or --no-header"},
      {"set decimal_mark (--decimal-comma)", "give --decimal-comma"},
      {"missing_marks (--missing)", "--missing"},
      {"roles (--categorical, --id or --ignore)", "--categorical, --id or --ignore"},
      {"roles (--categorical)", "--categorical"},
      {"roles (--id or --ignore)", "--id or --ignore"},
      {"memory_mib (--memory)", "--memory"},
      {"lambda or memory_mib", "--lambda or --memory"},
      {"decision_values and decision_values_one predict them", "only the library can predict them"},
      {"memory_mib must", "--memory must"},
      {"max_bytes", "--max-bytes"},
      {"max_loss", "--max-loss"},
      {"the number of centres", "--centres"},
      {"class_weights has", "--weight has"},
      {"the option zero_based is set", "--zero-based is given"},
      {"the library's own (save_model)", "--format rbfsvm"},
      {"; pass that to load_model too", ", so only a program that has that can use it"},
      {"for a regressor set metric to metrics::rmse() or r_squared()",
       "for a regressor use --metric rmse or r2"},
      {"for regression set metric to metrics::rmse() or r_squared()",
       "for regression use -s 3, with --metric rmse or r2"},
      {"use train_svr", "use -s 3"},
      {"train_one_class takes", "-s 2 takes"},
      {"scale the features", "scale the features (--scale)"},
      {"; pass one sample a row", ""}};
  for (const auto& [own, option] : names) {
    if (const std::size_t at = message.find(own); at != std::string::npos)
      message.replace(at, own.size(), option);
  }
  for (const auto& [own, words] : {std::pair{"x has ", "the data has "},
                                   {"y has ", "the column of labels has "},
                                   {"c must ", "-c must "}}) {
    if (message.starts_with(own)) message.replace(0, std::strlen(own), words);
  }
  return message;
}

/// A choice by name, or by its number from 0.
template <class Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& flags, Enum& value,
                        const std::vector<std::string>& names) {
  std::map<std::string, Enum> choices;
  std::string help;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (names[k].empty()) continue;
    choices[names[k]] = choices[std::to_string(k)] = static_cast<Enum>(k);
    help += sentence({k > 0 ? ", " : "", k, " ", names[k]});
  }
  return app
      .add_option_function<std::string>(
          flags, [&value, choices](const std::string& word) { value = choices.at(word); }, help)
      ->check(CLI::IsMember(choices).description(""))
      ->type_name("CHOICE")
      ->default_str(std::to_string(static_cast<int>(value)));
}

/// An option that takes a list with commas, and may be repeated.
template <class Item>
CLI::Option* add_list(CLI::App& app, const std::string& flags, std::vector<Item>& items,
                      const std::string& help) {
  return app.add_option(flags, items, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->take_all()
      ->default_str("");
}

inline void add_metric_option(CLI::App& app, std::string& name) {
  app.add_option("--metric", name, "By default accuracy, or rmse")
      ->check(CLI::IsMember({"accuracy", "balanced", "f1", "auc", "rmse", "r2"}));
}

/// Without a name, the usual one.
inline rbfsvm::metric metric_named(const std::string& name, bool regression) {
  namespace metrics = rbfsvm::metrics;
  const std::map<std::string, rbfsvm::metric> all{{"accuracy", metrics::accuracy()},
                                                  {"balanced", metrics::balanced_accuracy()},
                                                  {"f1", metrics::f1()},
                                                  {"auc", metrics::auc()},
                                                  {"rmse", metrics::rmse()},
                                                  {"r2", metrics::r_squared()}};
  return all.at(!name.empty() ? name : regression ? "rmse" : "accuracy");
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
    std::cerr << app.get_name() << ": " << in_options(error.what()) << '\n';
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
