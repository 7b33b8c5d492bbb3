#include "common/base/log_file.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <thread>

#include "tests/support/paths.hpp"

namespace synchpoint::log {
namespace {

// Threads stand in for processes: each has a File of its own, and they share nothing else.
TEST(LogFile, WritersThatShareItLoseNoLineAndRotateOnlyFullFiles) {
  constexpr int kWriters = 4;
  constexpr int kLines = 500;
  constexpr size_t kMostBytes = 1000;
  const auto line_of = [](int writer, int number) { return fmt::format("{} {}", writer, number); };
  const harness::Scratch folder;
  std::multiset<std::string> written;
  std::vector<std::jthread> writers;
  for (int writer = 0; writer < kWriters; ++writer) {
    for (int number = 0; number < kLines; ++number) written.insert(line_of(writer, number));
    writers.emplace_back([&, writer] {
      const File file(folder / "log", kMostBytes, 100);
      for (int number = 0; number < kLines; ++number) {
        EXPECT_EQ(file.rotate_if_full(), std::nullopt);
        EXPECT_EQ(file.append(line_of(writer, number) + "\n"), std::nullopt);
      }
    });
  }
  writers.clear();

  std::multiset<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    EXPECT_TRUE(entry.path().filename() == "log" || entry.file_size() >= kMostBytes) << entry;
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) found.insert(line);
  }
  EXPECT_TRUE(exists(folder / "log.1"));
  EXPECT_EQ(found, written);
}

TEST(LogFile, OneThatCannotBeRotatedSaysWhyAndGoesOnGrowing) {
  const harness::Scratch folder;
  create_directory(folder / "log.1");
  const File file(folder / "log", 1, 1);
  file.append("one\n");
  EXPECT_EQ(file.rotate_if_full(), "Is a directory");
  file.append("two\n");
  EXPECT_EQ(harness::read_file(folder / "log"), "one\ntwo\n");
}

}  // namespace
}  // namespace synchpoint::log
