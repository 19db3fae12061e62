#pragma once

// Writes files whole or not at all, and never over one that the user would miss.

#include <atomic>
#include <csignal>

#include "program.hpp"

namespace support {

/// A file that appears whole or not at all, also if the program is interrupted. One at a time.
class output_file : public rbfsvm::atomic_file {
 public:
  explicit output_file(const std::filesystem::path& path) : atomic_file(path), name_(temporary()) {
    unfinished() = name_.c_str();
#ifdef _WIN32
    for (const int number : {SIGINT, SIGTERM, SIGBREAK}) {
#else
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU, SIGXFSZ}) {
#endif
      if (std::signal(number, remove_and_exit) == SIG_IGN) static_cast<void>(std::signal(number, SIG_IGN));
    }
  }
  ~output_file() { unfinished() = nullptr; }

 private:
  using letter = std::filesystem::path::value_type;

  static std::atomic<const letter*>& unfinished() {
    static std::atomic<const letter*> name = nullptr;
    return name;
  }

  static void remove_and_exit(int number) {
#ifdef _WIN32
    _fcloseall();  // an open file cannot be removed there
    if (const letter* name = unfinished()) _wunlink(name);
#else
    if (const letter* name = unfinished()) unlink(name);
#endif
    static_cast<void>(std::signal(number, SIG_DFL));
    static_cast<void>(std::raise(number));
  }

  std::filesystem::path name_;
};

inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  output_file file(path);
  file.write(bytes);
  file.commit();
}

/// The first bytes of a regular file.
inline std::string start_of(const std::filesystem::path& path) {
  std::string start(1 << 16, '\0');
  std::ifstream in(path, std::ios::binary);
  start.resize(static_cast<std::size_t>(in.read(start.data(), std::ssize(start)).gcount()));
  return start;
}

inline std::filesystem::path target_of(std::filesystem::path path) {
  std::error_code ignored;
  for (int links = 0; links < 40 && std::filesystem::is_symlink(path, ignored); ++links)
    path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
}

/// Throws now what writing `output` would throw after the long work, and keeps it apart from the command's
/// `other` files. Returns the start of the file that it would replace, if there is one.
inline std::string check_output(const std::filesystem::path& output,
                                std::initializer_list<std::string> others) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (fs::is_fifo(output, ignored)) return "";
  const bool is_file = fs::is_regular_file(output, ignored);
  const output_file probe(output);
  for (const std::string& other : others) {
    // Neither need exist yet, and then the links that lead to them have to be followed.
    const bool same =
        is_file ? fs::equivalent(output, other, ignored)
                : !other.empty() && !probe.temporary().empty() && target_of(output) == target_of(other);
    refuse_if(same,
              output.string() + " is both an input and the output, or two outputs; choose another name");
  }
  return is_file && !probe.temporary().empty() ? start_of(output) : "";
}

/// `is_expected` says whether an existing file is of the `kind` that the command writes.
inline void check_replaceable(const std::filesystem::path& output, std::initializer_list<std::string> others,
                              bool force, const std::string& kind,
                              bool (*is_expected)(std::string_view start)) {
  const std::string start = check_output(output, others);
  refuse_if(!force && !start.empty() && !is_expected(start),
            output.string() + " exists and does not hold " + kind +
                "; choose another name, or replace it with --force");
}

}  // namespace support
