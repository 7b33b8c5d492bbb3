#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace synchpoint::log {

// A log file that any number of processes may share, which spdlog's rotating sink cannot be. It is
// opened anew for each line, so that nobody goes on writing to a file that another has renamed.
class File {
 public:
  // Once it holds `most_bytes` it becomes PATH.1, and so on to PATH.`old_files`. Throws UsageError
  // if it cannot be opened.
  File(const std::filesystem::path& path, int64_t most_bytes, int64_t old_files);

  const std::string& path() const { return path_; }

  // These return the reason if they fail. Neither waits for another process.
  std::optional<std::string> rotate_if_full() const;
  std::optional<std::string> append(std::string_view line) const;

 private:
  std::string numbered(int64_t number) const;

  std::string path_;
  int64_t most_bytes_;
  int64_t old_files_;
};

}  // namespace synchpoint::log
