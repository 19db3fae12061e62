#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

/// A folder that is removed afterwards.
struct temporary_folder {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("rbfsvm-test-" + std::to_string(std::random_device()()));

  temporary_folder() { std::filesystem::create_directories(path); }
  temporary_folder(const temporary_folder&) = delete;
  ~temporary_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
};

inline std::string file_text(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}
