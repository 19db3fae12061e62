#pragma once

// Draws with gnuplot.

#include <cstdio>
#include <random>

#include "data.hpp"
#include "output.hpp"

namespace support {

/// A gnuplot string that shows `text` as it is. Every byte is written in octal, even a digit, which gnuplot
/// would read as a part of the code before it.
inline std::string plot_text(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text)
    quoted += std::format("\\{:03o}", std::max<int>(static_cast<unsigned char>(c), ' '));
  return quoted + '"';
}

/// Draws a PNG. The shell gets a fixed command, in which --default-settings keeps ~/.gnuplot from changing
/// how the data is read. gnuplot writes to a file of ours, which becomes the picture only if it is whole.
inline void draw(const std::string& path, int width, int height, const std::string& commands) {
  std::string bytes;
  {
    const output_file scratch(name_of(std::filesystem::absolute(std::filesystem::temp_directory_path()) /
                                      ("rbfsvm-plot-" + to_text(std::random_device()()))));
    const std::string script = sentence({"set encoding utf8\nset terminal pngcairo noenhanced size ", width,
                                         ",", height, " font 'sans,11'\nset output ",
                                         plot_text(name_of(scratch.temporary())), "\n", commands, "\n"});
#ifdef SIGPIPE
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
#endif
    // NOLINTNEXTLINE(bugprone-command-processor): the command is fixed, and all text goes to its input
    std::FILE* gnuplot = popen("gnuplot --default-settings", "w");
    if (gnuplot != nullptr) static_cast<void>(std::fputs(script.c_str(), gnuplot));
    if (gnuplot != nullptr && pclose(gnuplot) == 0) bytes = read_file(name_of(scratch.temporary()));
#ifdef SIGPIPE
    static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
#endif
  }
  if (bytes.empty())
    throw std::runtime_error("cannot draw " + path + "; that needs gnuplot (Debian: gnuplot-nox)");
  write_file(path, bytes);
}

}  // namespace support
