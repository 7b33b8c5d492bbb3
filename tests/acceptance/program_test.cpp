// The programs as things to install, ask for help, and upgrade.

#include <gmock/gmock.h>

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

void expect_help(Command (*program)(const Words&), const Words& commands) {
  const std::string name = Path(program({}).words[0]).filename();
  EXPECT_TRUE(mentions(program({"--help"}).must().out, commands));
  for (const std::string& command : commands) {
    const std::string help = program({command, "--help"}).must().out;
    const size_t example = help.find("Example");
    ASSERT_NE(example, std::string::npos) << help;
    EXPECT_TRUE(mentions(help.substr(example), {name + " " + command}));
  }
}

TEST(Help, EveryCaptureCommandHasAnExample) {
  expect_help(capture_program, {"check", "register", "run", "prune", "unregister"});
}

TEST(Help, EveryApplyCommandHasAnExample) {
  expect_help(apply_program, {"subscribe", "run", "refresh", "park", "resume", "unsubscribe"});
}

TEST(Help, BothProgramsTellTheirVersion) {
  for (const Command& command : {capture_program({"--version"}), apply_program({"--version"})}) {
    const std::string version = command.must().out;
    const std::string name = Path(command.words[0]).filename();
    EXPECT_THAT(version, testing::ContainsRegex(name + R"( [0-9]+\.[0-9]+\.[0-9]+)"));
  }
}

using Program = OneTarget;

TEST_F(Program, InstallsUnderAPrefixAndNeedsNoCheckout) {
  const Scratch prefix;
  Command{{"cmake", "--install", build_folder(), "--prefix", prefix.path()}}.must();
  const auto installed = [&](Command command) {
    command.words[0] = prefix / "bin" / Path(command.words[0]).filename();
    return command.in_folder(prefix.path());
  };

  source.run(kItems);
  for (const Command& command :
       {capture_command(source, {"register", "--all"}), subscribe_command(source, target),
        capture_command(source, {"run", "--once"}), apply_command(target, {"run", "--once"})}) {
    installed(command).must();
    const std::string image = read_file(installed(command).words[0]);
    EXPECT_EQ(image.find((source_folder() / "sql/").string()), std::string::npos);
    EXPECT_FALSE(
        mentions(Command{{"ldd", installed(command).words[0]}}.must().out, {build_folder()}));
  }
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(Program, AsShippedHasNoFaultPoints) {
  source.run(kItems);
  mirror(source, target);
  source.run("DELETE FROM item");
  const Command capture = capture_command(source, {"run", "--once"});
  const std::string fault = "capture-before-commit:kill";
  EXPECT_TRUE(exits(capture.with_fault(fault).run(), kKilled));
  ASSERT_TRUE(eventually([&] {
    return source.count(
               "pg_stat_activity WHERE datname = current_database()"
               " AND backend_type IN ('client backend', 'walsender')") == 1;
  }));
  EXPECT_TRUE(exits(capture.with_environment("SYNCHPOINT_FAULT", fault).run(), 0));
}

TEST_F(Program, RefusesANewerLayoutAtTheSource) {
  source.run(kItems);
  mirror(source, target);
  source.run("DELETE FROM item; UPDATE asn.ibmsnap_register SET arch_level = 999");
  for (const Command& command :
       {capture_command(source, {"run", "--once"}), capture_command(source, {"register", "--all"}),
        capture_command(source, {"prune"}), subscribe_command(source, target)}) {
    EXPECT_TRUE(exits(command.run(), 2, {"999", "newer"}));
  }
  // To Apply that source is one set's trouble; its other sets may go on.
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once"}).run(), 1, {"999", "newer"}));
  EXPECT_EQ(changes(source, "item", "id"), "");
}

TEST_F(Program, RefusesANewerLayoutAtTheTarget) {
  source.run(kItems);
  mirror(source, target);
  source.run("DELETE FROM item");
  target.run("UPDATE ibmsnap_target SET arch_level = 999");
  EXPECT_TRUE(exits(try_replicate(source, target), 2, {"999", "newer"}));
  EXPECT_TRUE(exits(subscribe_command(source, target).run(), 2, {"999", "newer"}));
  EXPECT_EQ(target.count("item"), 2);
}

}  // namespace
}  // namespace harness
