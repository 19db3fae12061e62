#pragma once

// Writes files whole or not at all, and never over one that the user would miss.

#include <atomic>
#include <csignal>

#include "program.hpp"

namespace support {

/// A file that appears whole or not at all, also if the program is interrupted. One at a time. `-` is
/// standard output, and from then on std::cout goes to standard error.
class output_file {
 public:
  explicit output_file(const std::string& name) {
    if (name == "-") {
      std::cout.rdbuf(std::cerr.rdbuf());
      return;
    }
    name_ = file_.emplace(path_of(name)).temporary();
    unfinished() = name_.c_str();
#ifdef _WIN32
    for (const int number : {SIGINT, SIGTERM, SIGBREAK}) {
#else
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU, SIGXFSZ}) {
#endif
      if (std::signal(number, remove_and_exit) == SIG_IGN) static_cast<void>(std::signal(number, SIG_IGN));
    }
  }
  output_file(const output_file&) = delete;
  ~output_file() { unfinished() = nullptr; }

  [[nodiscard]] const std::filesystem::path& temporary() const { return name_; }

  void write(std::string_view bytes) {
    if (file_) return file_->write(bytes);
    if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0)
      throw std::runtime_error("cannot write to standard output");
  }

  void commit() {
    if (file_) file_->commit();
  }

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

  std::optional<rbfsvm::atomic_file> file_;
  std::filesystem::path name_;
};

inline void write_file(const std::string& path, std::string_view bytes) {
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
inline std::string check_output(const std::string& name, std::initializer_list<std::string> others) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path output = path_of(name);
  if (name != "-" && fs::is_fifo(output, ignored)) return "";
  const bool is_file = fs::is_regular_file(output, ignored);
  const output_file probe(name);
  if (name == "-") return "";
  for (const std::string& other : others) {
    // Neither need exist yet, and then the links that lead to them have to be followed.
    const bool same = is_file ? fs::equivalent(output, path_of(other), ignored)
                              : !other.empty() && !probe.temporary().empty() &&
                                    target_of(output) == target_of(path_of(other));
    refuse_if(same, name + " is both an input and the output, or two outputs; choose another name");
  }
  return is_file && !probe.temporary().empty() ? start_of(output) : "";
}

/// `is_expected` says whether an existing file is of the `kind` that the command writes.
inline void check_replaceable(const std::string& output, std::initializer_list<std::string> others,
                              bool force, const std::string& kind,
                              bool (*is_expected)(std::string_view start)) {
  const std::string start = check_output(output, others);
  refuse_if(
      !force && !start.empty() && !is_expected(start),
      output + " exists and does not hold " + kind + "; choose another name, or replace it with --force");
}

}  // namespace support
