#pragma once

// What writing a file safely needs of the operating system, beyond the standard library.

#include <fcntl.h>

#include <cstdio>

#ifdef _WIN32
#include <io.h>
#include <sys/stat.h>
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

inline std::FILE* open_descriptor(const std::filesystem::path& /*path*/) { return nullptr; }
inline bool reach_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }
inline bool may_write(const std::filesystem::path& path) { return _waccess(path.c_str(), 2) == 0; }
inline std::uintmax_t file_size_limit() { return std::numeric_limits<std::uintmax_t>::max(); }

#else

/// With `fresh`, the file must not exist yet.
inline std::FILE* open_for_writing(const std::filesystem::path& path, bool fresh) {
  return std::fopen(path.c_str(), fresh ? "wbx" : "wb");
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
