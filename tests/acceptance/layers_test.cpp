// The check of includes that scripts/lint runs.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

Result check_include(const Path& file, const std::string& header) {
  const Scratch tree;
  for (const char* top : {"common", "capture", "apply"}) {
    create_directory(tree / top);
    copy_file(source_folder() / top / "layers.txt", tree / top / "layers.txt");
  }
  create_directories((tree / file).parent_path());
  write_file(tree / file, "#include \"" + header + "\"\n");
  return Command{{"python3", source_folder() / "scripts/lib/layers.py", file}}
      .in_folder(tree.path())
      .run();
}

TEST(Layers, MayIncludeOnlyThoseBelow) {
  EXPECT_TRUE(exits(check_include("apply/cycle/a.cpp", "apply/refresh/b.hpp"), 0));
  EXPECT_TRUE(exits(check_include("apply/refresh/a.cpp", "apply/cycle/b.hpp"), 1, {"upward"}));
  EXPECT_TRUE(exits(check_include("apply/refresh/a.cpp", "../cycle/b.hpp"), 1, {"from the root"}));
  EXPECT_TRUE(exits(check_include("apply/cycle/a.cpp", "capture/log/b.hpp"), 1, {"capture/"}));
  EXPECT_TRUE(exits(check_include("apply/new/a.cpp", "apply/model/b.hpp"), 1, {"no layer"}));
}

TEST(Layers, KnowAnEngineOnlyThroughTheRegistry) {
  const std::string header = "common/engines/sqlite/b.hpp";
  EXPECT_TRUE(exits(check_include("apply/engines/sqlite/a.cpp", header), 0));
  EXPECT_TRUE(exits(check_include("apply/engines/a.cpp", header), 0));
  EXPECT_TRUE(exits(check_include("apply/engines/mariadb/a.cpp", header), 1, {"registry"}));
  EXPECT_TRUE(exits(check_include("apply/cycle/a.cpp", header), 1, {"registry"}));
}

}  // namespace
}  // namespace harness
