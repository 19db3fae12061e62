#pragma once

// Opening, reading and writing streams, with errors that name the file.

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

#include "../base/memory.hpp"
#include "../errors.hpp"

namespace rbfsvm {
namespace detail {

/// For messages. On Windows, `string()` may throw for a name outside the local code page.
inline std::string name_of(const std::filesystem::path& path) {
  const std::u8string name = path.u8string();
  return {name.begin(), name.end()};
}

[[noreturn]] inline void fail_on_file(std::string_view doing, const std::filesystem::path& path,
                                      int code = errno) {
  fail<file_error>(
      {"cannot ", doing, " ", detail::name_of(path), ": ", std::generic_category().message(code)});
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

}  // namespace rbfsvm
