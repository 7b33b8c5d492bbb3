// The files of a snapshot, each with its checksum. All errors name the file.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include "common/base/file_descriptor.hpp"

struct evp_md_ctx_st;

namespace synchpoint::apply {

struct FileFacts {
  std::string name;  // within the snapshot's folder
  int64_t bytes = 0;
  std::string sha256;
};

class Checksum {
 public:
  Checksum();
  void add(std::string_view bytes);
  std::string finish();

 private:
  std::shared_ptr<evp_md_ctx_st> context_;
};

// Throws Failure.
class FileWriter {
 public:
  FileWriter(const std::filesystem::path& folder, std::string name);

  void write(std::string_view bytes);
  // Returns once the file is on the disk.
  FileFacts finish();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  FileDescriptor file_;
  FileFacts facts_;
  Checksum checksum_;
};

// Throws UsageError.
class FileReader {
 public:
  FileReader(const std::filesystem::path& folder, FileFacts facts);

  // Appends the next piece. Returns false at the end, if the file was as its facts say.
  bool read(std::string& text);
  // That a line of a data file has this many.
  void require_fields(std::string_view line, size_t count) const;

 private:
  std::filesystem::path path_;
  FileDescriptor file_;
  FileFacts facts_;
  int64_t bytes_ = 0;
  Checksum checksum_;
};

FileFacts write_file(const std::filesystem::path& folder, const std::string& name,
                     std::string_view text);
// Empty if it cannot be read.
std::optional<std::string> read_small_file(const std::filesystem::path& path);
// Makes the names in it durable.
void sync_folder(const std::filesystem::path& folder);

}  // namespace synchpoint::apply
