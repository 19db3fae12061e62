#pragma once

#include <spawn.h>
#include <sys/wait.h>

#include "output.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc's <unistd.h> declares it

namespace support {

/// A gnuplot string that shows `text` as it is. Every byte is written in octal, even a digit, which gnuplot
/// would read as a part of the code before it.
inline std::string plot_text(std::string_view text) {
  std::ostringstream quoted;
  quoted << '"' << std::oct << std::setfill('0');
  for (const char c : text)
    quoted << '\\' << std::setw(3) << std::max<int>(static_cast<unsigned char>(c), ' ');
  return quoted.str() + '"';
}

/// Draws a PNG with gnuplot. No shell runs, and gnuplot never sees the path.
inline void draw(const std::filesystem::path& path, int width, int height, const std::string& commands) {
  const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
  const std::unique_ptr<std::FILE, decltype(close)> script(std::tmpfile(), close);
  const std::unique_ptr<std::FILE, decltype(close)> picture(std::tmpfile(), close);
  const std::string text = sentence({"set encoding utf8\nset terminal pngcairo noenhanced size ", width, ",",
                                     height, " font 'sans,11'\n", commands, "\n"});
  if (!script || !picture || std::fputs(text.c_str(), script.get()) < 0)
    throw std::runtime_error("cannot write a temporary file for gnuplot");
  std::rewind(script.get());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(script.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(picture.get()), STDOUT_FILENO);
  std::string program = "gnuplot";
  std::string no_settings = "--default-settings";  // or ~/.gnuplot could change how the data is read
  std::array<char*, 3> arguments{program.data(), no_settings.data(), nullptr};
  pid_t child = 0;
  int status = posix_spawnp(&child, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0)
    throw std::runtime_error("cannot draw " + path.string() +
                             " without gnuplot; install it (Debian: gnuplot-nox)");
  if (waitpid(child, &status, 0) < 0 || status != 0)
    throw std::runtime_error("gnuplot failed to draw " + path.string());
  std::string bytes(static_cast<std::size_t>(lseek(fileno(picture.get()), 0, SEEK_END)), '\0');
  std::rewind(picture.get());
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), picture.get()));
  write_file(path, bytes);
}

}  // namespace support
