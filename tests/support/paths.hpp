// Where the tests find things, and where they may write.
#pragma once

#include <filesystem>
#include <string>

namespace harness {

using Path = std::filesystem::path;

Path source_folder();
Path build_folder();

// Holds the tests' servers and scratch folders. Throws unless scripts/test has made it.
Path servers_folder();

// One of PostgreSQL's programs, of the release that the servers run.
Path postgres_program(const std::string& name);

// `prefix` and a random tail: a plain identifier that no other test uses.
std::string unique_name(const std::string& prefix);

std::string read_file(const Path& path);
void write_file(const Path& path, const std::string& text);

// A new folder, removed with its contents on destruction.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const Path& path() const { return path_; }
  Path operator/(const std::string& name) const { return path_ / name; }

 private:
  Path path_;
};

}  // namespace harness
