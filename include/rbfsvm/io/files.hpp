#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>
#include <system_error>
#include <utility>

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

#include "../base/memory.hpp"
#include "../errors.hpp"

namespace rbfsvm {
namespace detail {

[[noreturn]] inline void fail_on_file(std::string_view doing, const std::filesystem::path& path,
                                      int code = errno) {
  fail<file_error>({"cannot ", doing, " ", path.string(), ": ", std::generic_category().message(code)});
}

inline std::ifstream open_for_reading(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) fail_on_file("read", path, EISDIR);
  std::ifstream in(path, std::ios::binary);
  if (!in) fail_on_file("read", path);
  return in;
}

/// Appends up to `count` bytes to `text`. False at the end of the stream.
inline bool read_more(std::istream& in, std::string_view name, std::string& text, std::size_t count) {
  const std::size_t size = text.size();
  text.resize(size + count);
  in.read(text.data() + size, static_cast<std::streamsize>(count));
  if (in.bad()) fail<file_error>({"cannot read ", name});
  text.resize(size + static_cast<std::size_t>(in.gcount()));
  return text.size() == size + count;
}

inline std::string read_all(std::istream& in, std::string_view name) {
  std::string text;
  while (read_more(in, name, text, std::max<std::size_t>(text.size(), 4096))) {
  }
  return text;
}

inline void write_all(std::ostream& out, std::string_view bytes) {
  if (!out.write(bytes.data(), std::ssize(bytes)).flush())
    fail<file_error>({"cannot write the model to the stream"});
}

}  // namespace detail

/// A file that replaces the one at its path only when it is committed, whole. Until then it is written beside
/// it under another name. A device or a pipe is written directly.
class atomic_file {
 public:
  explicit atomic_file(const std::filesystem::path& path) : path_(path) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const fs::file_status old = fs::status(path, ignored);
    if (fs::is_regular_file(old)) path_ = fs::canonical(path);
    if (!fs::exists(old) || fs::is_regular_file(old)) {
      temporary_ = path_.parent_path() / (".rbfsvm-" + std::to_string(std::random_device()()) + ".partial");
    }
    file_ = temporary_.empty() ? std::fopen(path.string().c_str(), "wb")
                               : std::fopen(temporary_.string().c_str(), "wbx");
    if (file_ == nullptr) detail::fail_on_file("write", path);
    if (fs::is_regular_file(old)) fs::permissions(temporary_, old.permissions(), ignored);
  }

  atomic_file(const atomic_file&) = delete;
  atomic_file& operator=(const atomic_file&) = delete;

  ~atomic_file() {
    if (file_ != nullptr) static_cast<void>(std::fclose(file_));
    std::error_code ignored;
    if (!temporary_.empty()) std::filesystem::remove(temporary_, ignored);
  }

  /// Where the bytes go until `commit`, for a signal handler to remove.
  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }

  void write(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size())
      detail::fail_on_file("write", path_);
  }

  void commit() {
    if (std::fflush(file_) != 0) detail::fail_on_file("write", path_);
#if __has_include(<unistd.h>)
    if (!temporary_.empty() && ::fsync(::fileno(file_)) != 0) detail::fail_on_file("write", path_);
#endif
    if (std::fclose(std::exchange(file_, nullptr)) != 0) detail::fail_on_file("write", path_);
    if (temporary_.empty()) return;
    std::error_code error;
    std::filesystem::rename(temporary_, path_, error);
    if (error) detail::fail_on_file("write", path_, error.value());
    temporary_.clear();
  }

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
};

namespace detail {

inline void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  atomic_file file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace detail
}  // namespace rbfsvm
