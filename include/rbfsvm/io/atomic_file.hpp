#pragma once

// Writes a file so that an error loses nothing.

#include <cstdio>
#include <random>

#if __has_include(<unistd.h>) && __has_include(<sys/resource.h>)
#include <sys/resource.h>
#include <unistd.h>
#define RBFSVM_POSIX
#endif

#include "text.hpp"

namespace rbfsvm {

/// A file that replaces the one at its path only when it is committed, whole. Until then it is written beside
/// it under another name. A device, a pipe, or an open stream such as /dev/stdout is written directly.
class atomic_file {
 public:
  explicit atomic_file(const std::filesystem::path& path) : path_(path) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    // Links stay, and lead to the new file.
    constexpr int most_links = 40;
    for (int links = 0; !open_descriptor() && links < most_links && fs::is_symlink(path_, ignored); ++links)
      path_ = path_.parent_path() / fs::read_symlink(path_, ignored);
    if (file_ != nullptr) return;
    const fs::file_status old = fs::status(path_, ignored);
    if (fs::is_regular_file(old) && !is_writable(old)) detail::fail_on_file("write", path, EACCES);
    if (!fs::exists(old) || fs::is_regular_file(old))
      temporary_ = path_.parent_path() / (".rbfsvm-" + std::to_string(std::random_device()()) + ".partial");
    file_ = temporary_.empty() ? std::fopen(path.string().c_str(), "wb")
                               : std::fopen(temporary_.string().c_str(), "wbx");
    if (file_ == nullptr) detail::fail_on_file("write", path);
    if (fs::is_regular_file(old)) fs::permissions(temporary_, old.permissions(), ignored);
  }

  atomic_file(const atomic_file&) = delete;
  atomic_file& operator=(const atomic_file&) = delete;
  ~atomic_file() { discard(); }

  /// Where the bytes go until `commit`, for a signal handler to remove. Empty if they are written directly.
  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }

  void write(std::string_view bytes) {
    require_open();
    written_ += bytes.size();
    if (!temporary_.empty() && written_ > size_limit()) give_up(EFBIG);
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) give_up(errno);
  }

  void commit() {
    require_open();
    if (std::fflush(file_) != 0) give_up(errno);
#ifdef RBFSVM_POSIX
    if (!temporary_.empty() && ::fsync(::fileno(file_)) != 0) give_up(errno);
#endif
    if (std::fclose(std::exchange(file_, nullptr)) != 0) give_up(errno);
    std::error_code error;
    if (!temporary_.empty()) std::filesystem::rename(temporary_, path_, error);
    if (error) give_up(error.value());
    temporary_.clear();
  }

 private:
  /// Opening /dev/fd/N by name would truncate the file behind it, so the descriptor itself is used.
  bool open_descriptor() {
#ifdef RBFSVM_POSIX
    std::error_code ignored;
    const auto number = detail::to_number<int>(path_.filename().string());
    if (!number || !std::filesystem::equivalent(path_.parent_path(), "/dev/fd", ignored)) return false;
    const int copy = ::dup(*number);
    if (copy >= 0 && (file_ = ::fdopen(copy, "wb")) != nullptr) return true;
    const int cause = errno;
    if (copy >= 0) ::close(copy);
    detail::fail_on_file("write", path_, cause);
#else
    return false;
#endif
  }

  /// Renaming needs no leave of the file itself, and the superuser needs none at all.
  [[nodiscard]] bool is_writable(const std::filesystem::file_status& status) const {
    using std::filesystem::perms;
    if ((status.permissions() & (perms::owner_write | perms::group_write | perms::others_write)) ==
        perms::none)
      return false;
#ifdef RBFSVM_POSIX
    return ::access(path_.c_str(), W_OK) == 0;
#else
    return true;
#endif
  }

  /// Writing past `ulimit -f` would kill the process, and leave the temporary file.
  static std::uintmax_t size_limit() {
#ifdef RBFSVM_POSIX
    if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0) return limit.rlim_cur;
#endif
    return std::numeric_limits<std::uintmax_t>::max();
  }

  void require_open() const {
    if (file_ == nullptr)
      detail::fail<file_error>({"cannot write ", path_.string(), ": it is committed already, or has failed"});
  }

  void discard() {
    if (file_ != nullptr) static_cast<void>(std::fclose(std::exchange(file_, nullptr)));
    std::error_code ignored;
    if (!temporary_.empty()) std::filesystem::remove(std::exchange(temporary_, {}), ignored);
  }

  [[noreturn]] void give_up(int cause) {
    discard();
    detail::fail_on_file("write", path_, cause);
  }

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
  std::uintmax_t written_ = 0;
};

namespace detail {

inline void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  atomic_file file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace detail
}  // namespace rbfsvm

#undef RBFSVM_POSIX
