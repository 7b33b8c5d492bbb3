#include "tests/support/paths.hpp"

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

namespace harness {

Path source_folder() { return SOURCE_FOLDER; }

Path build_folder() { return BUILD_FOLDER; }

Path servers_folder() {
  const char* given = std::getenv("SYNCHPOINT_TEST_SERVERS");
  const Path folder = given != nullptr ? Path(given) : build_folder() / "tests/servers";
  if (!exists(folder)) {
    throw std::runtime_error("no test servers: run scripts/test, or scripts/test --keep-servers");
  }
  return canonical(folder);
}

Path postgres_program(const std::string& name) {
  return canonical(servers_folder() / "postgresql-bin") / name;
}

std::string unique_name(const std::string& prefix) {
  std::random_device random;
  std::string name = prefix + "_";
  for (int i = 0; i < 10; ++i) name += static_cast<char>('a' + random() % 26);
  return name;
}

std::string read_file(const Path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

void write_file(const Path& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << text << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

// Beside the servers, so that scripts/test clears up after a test that was killed.
Scratch::Scratch() : path_(servers_folder() / unique_name("scratch")) { create_directory(path_); }

Scratch::~Scratch() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

}  // namespace harness
