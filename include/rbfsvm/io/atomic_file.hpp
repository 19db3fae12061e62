#pragma once

// Writes a file so that an error loses nothing.

#include <chrono>

#include "../base/random.hpp"
#include "system_files.hpp"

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
    for (int links = 0; links < most_links; ++links) {
      file_ = detail::open_descriptor(path_);
      if (file_ != nullptr) return;
      if (!fs::is_symlink(path_, ignored)) break;
      path_ = path_.parent_path() / fs::read_symlink(path_, ignored);
    }
    const fs::file_status old = fs::status(path_, ignored);
    if (fs::is_regular_file(old) && !is_writable(old)) detail::fail_on_file("write", path, EACCES);
    if (!fs::exists(old) || fs::is_regular_file(old))
      temporary_ = path_.parent_path() / (".rbfsvm-" + std::to_string(unique_number()) + ".partial");
    file_ = detail::open_for_writing(temporary_.empty() ? path : temporary_, !temporary_.empty());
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
    if (!temporary_.empty() && written_ > detail::file_size_limit()) give_up(EFBIG);
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) give_up(errno);
  }

  void commit() {
    require_open();
    if (std::fflush(file_) != 0) give_up(errno);
    if (!temporary_.empty() && !detail::reach_disk(file_)) give_up(errno);
    if (std::fclose(std::exchange(file_, nullptr)) != 0) give_up(errno);
    std::error_code error;
    if (!temporary_.empty()) std::filesystem::rename(temporary_, path_, error);
    if (error) give_up(error.default_error_condition().value());
    temporary_.clear();
  }

 private:
  /// The address tells threads apart, and the clock processes. A clash fails to open, and loses nothing.
  [[nodiscard]] std::uint64_t unique_number() const {
    const auto now = static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
    return random_source(now).bits() ^ reinterpret_cast<std::uintptr_t>(this);
  }

  /// Renaming needs no leave of the file itself, and the superuser needs none at all.
  [[nodiscard]] bool is_writable(const std::filesystem::file_status& status) const {
    using std::filesystem::perms;
    constexpr perms any_writer = perms::owner_write | perms::group_write | perms::others_write;
    return (status.permissions() & any_writer) != perms::none && detail::may_write(path_);
  }

  void require_open() const {
    if (file_ == nullptr)
      detail::fail<file_error>(
          {"cannot write ", detail::name_of(path_), ": it is committed already, or has failed"});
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
