#pragma once

// What safe and temporary files need of the operating system, beyond the standard library.

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>

#ifdef _WIN32
#include <io.h>
#include <sys/stat.h>

#include <mutex>
#else
#include <sys/resource.h>
#include <unistd.h>
#endif

#include "text.hpp"

namespace rbfsvm::detail {

#ifdef _WIN32

/// With `fresh`, the file must not exist yet.
inline std::FILE* open_for_writing(const std::filesystem::path& path, bool fresh) {
  const int descriptor =
      _wopen(path.c_str(), _O_WRONLY | _O_BINARY | (fresh ? _O_CREAT | _O_EXCL : 0), _S_IREAD | _S_IWRITE);
  return descriptor < 0 ? nullptr : _fdopen(descriptor, "wb");
}

inline std::filesystem::path folder_for_large_files() {
  std::error_code ignored;
  return std::filesystem::temp_directory_path(ignored);
}

/// A new file in the folder, which is deleted when it is closed. Null if there can be none.
inline std::FILE* open_nameless(const std::filesystem::path& folder) {
  std::wstring name = (folder / "rbfsvm-XXXXXX").native();
  return _wmktemp_s(name.data(), name.size() + 1) == 0 ? _wfopen(name.c_str(), L"w+bxD") : nullptr;
}

/// Several threads can read at once.
inline bool read_at(std::FILE* file, std::uintmax_t offset, char* to, std::size_t bytes) {
  static std::mutex guard;
  const std::scoped_lock lock(guard);
  return _fseeki64(file, static_cast<long long>(offset), SEEK_SET) == 0 &&
         std::fread(to, 1, bytes, file) == bytes;
}

inline std::FILE* open_descriptor(const std::filesystem::path& /*path*/) { return nullptr; }
inline bool reach_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }
inline bool may_write(const std::filesystem::path& path) { return _waccess(path.c_str(), 2) == 0; }
inline std::uintmax_t file_size_limit() { return std::numeric_limits<std::uintmax_t>::max(); }

#else

/// With `fresh`, the file must not exist yet.
inline std::FILE* open_for_writing(const std::filesystem::path& path, bool fresh) {
  return std::fopen(path.c_str(), fresh ? "wbx" : "wb");
}

/// Not /tmp, which is often held in memory.
inline std::filesystem::path folder_for_large_files() {
  const char* chosen = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): the library sets none
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

/// A new file in the folder, which only this user can read and which no crash leaves behind. Null if there
/// can be none.
inline std::FILE* open_nameless(const std::filesystem::path& folder) {
  std::string name = (folder / "rbfsvm-XXXXXX").native();
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  ::unlink(name.c_str());
  std::FILE* file = ::fdopen(descriptor, "w+b");
  if (file == nullptr) ::close(descriptor);
  return file;
}

/// It leaves the file's position alone, which threads and forked processes share.
inline bool read_at(std::FILE* file, std::uintmax_t offset, char* to, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got = ::pread(::fileno(file), to + done, bytes - done, static_cast<off_t>(offset + done));
    if (got <= 0) return false;
    done += static_cast<std::size_t>(got);
  }
  return true;
}

/// Null unless the path is /dev/fd/N. Opening that by name would truncate the file behind it.
inline std::FILE* open_descriptor(const std::filesystem::path& path) {
  std::error_code ignored;
  const auto number = to_number<int>(path.filename().native());
  if (!number || !std::filesystem::equivalent(path.parent_path(), "/dev/fd", ignored)) return nullptr;
  const int copy = ::dup(*number);
  if (std::FILE* file = copy >= 0 ? ::fdopen(copy, "wb") : nullptr) return file;
  const int cause = errno;
  if (copy >= 0) ::close(copy);
  fail_on_file("write", path, cause);
}

inline bool reach_disk(std::FILE* file) { return ::fsync(::fileno(file)) == 0; }
inline bool may_write(const std::filesystem::path& path) { return ::access(path.c_str(), W_OK) == 0; }

/// Writing past `ulimit -f` would kill the process, and leave the temporary file.
inline std::uintmax_t file_size_limit() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : std::numeric_limits<std::uintmax_t>::max();
}

#endif

}  // namespace rbfsvm::detail
