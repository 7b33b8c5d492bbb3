// Nobody reads through the programs what they could not read at the source.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

TEST(FilesWithRows, AreClosedToOthers) {
  namespace fs = std::filesystem;
  Database source;
  Database target(Engine::Sqlite);
  source.run(kItems);
  mirror(source, target);
  const Scratch folder;
  const Process capture = capture_command(source, {"run"}).start();
  apply_program({"snapshot", "--source", source.url(), "--set", "files", "--all", "--to",
                 folder / "files", "--log-file", folder / "log"})
      .must();
  std::vector<Path> files{target.name()};
  for (const auto& entry : fs::recursive_directory_iterator(folder / "")) files.push_back(entry);
  ASSERT_GT(files.size(), 4);
  for (const Path& file : files)
    EXPECT_EQ(fs::status(file).permissions() & fs::perms::others_all, fs::perms::none) << file;
}

}  // namespace
}  // namespace harness
