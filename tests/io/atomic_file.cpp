// Writing files without losing any.

#include <rbfsvm/io/atomic_file.hpp>

#include "catch.hpp"
#include "files.hpp"

namespace fs = std::filesystem;
using rbfsvm::detail::replace_file;

TEST_CASE("a file is committed once, whatever its name and bytes, and never over a read-only one",
          "[files][quick]") {
  const temporary_folder folder;
  const fs::path path = folder.path / u8"modèle 模型";
  const std::string bytes("\r\n\x1a\n\0", 5);
  replace_file(path, "old");
  rbfsvm::atomic_file file(path);
  file.write(bytes);
  file.commit();
  CHECK((file_text(path) == bytes && fs::directory_iterator(folder.path)->path() == path));
  CHECK_FILE_ERROR("committed already", file.commit());
  CHECK_FILE_ERROR("committed already", file.write("more"));
  fs::permissions(path, fs::perms::owner_read);
  CHECK_FILE_ERROR("模型: Permission denied", replace_file(path, "second"));
  CHECK(file_text(path) == bytes);
}
