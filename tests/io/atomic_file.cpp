// Writing files without losing any.

#include <fcntl.h>

#include <rbfsvm/io/atomic_file.hpp>

#include "catch.hpp"
#include "files.hpp"

namespace fs = std::filesystem;
using rbfsvm::detail::replace_file;

TEST_CASE("a file is committed once, through links, and never over a read-only one", "[files][quick]") {
  const temporary_folder folder;
  fs::create_symlink("target", folder.path / "link");
  rbfsvm::atomic_file file(folder.path / "link");
  file.write("first");
  file.commit();
  CHECK((fs::is_symlink(folder.path / "link") && file_text(folder.path / "target") == "first"));
  CHECK_FILE_ERROR("committed already", file.commit());
  CHECK_FILE_ERROR("committed already", file.write("more"));
  fs::permissions(folder.path / "target", fs::perms::owner_read);
  CHECK_FILE_ERROR("Permission denied", replace_file(folder.path / "link", "second"));
  CHECK(file_text(folder.path / "target") == "first");
}

TEST_CASE("an open stream is written where it stands", "[files][process]") {
  const temporary_folder folder;
  replace_file(folder.path / "log", "before\n");
  const int log = open((folder.path / "log").c_str(), O_WRONLY | O_APPEND);
  replace_file("/dev/fd/" + std::to_string(log), "after\n");
  close(log);
  CHECK(file_text(folder.path / "log") == "before\nafter\n");
}

TEST_CASE("a limit on file sizes is an error that leaves the old file alone", "[files][process]") {
  const temporary_folder folder;
  replace_file(folder.path / "model", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message =
      refusal<rbfsvm::file_error>([&] { replace_file(folder.path / "model", std::string(100'000, 'x')); });
  setrlimit(RLIMIT_FSIZE, &usual);
  check_mentions(message, "too large");
  CHECK((file_text(folder.path / "model") == "old" &&
         std::distance(fs::directory_iterator(folder.path), {}) == 1));
}
