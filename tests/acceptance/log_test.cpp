// What the programs print under cron, and where and how they log.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

// "program level: message" for each line, which must be a whole JSON object.
Words entries(const std::string& log) {
  Words found;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    const auto entry = nlohmann::json::parse(line);
    const auto text = [&entry](const char* key) { return entry.at(key).get<std::string>(); };
    EXPECT_THAT(text("time"), testing::MatchesRegex("[0-9-]{10}T[0-9:]{8}\\.[0-9]{3}Z"));
    EXPECT_GT(entry.at("pid").get<int>(), 0);
    found.push_back(text("program") + " " + text("level") + ": " + text("message"));
  }
  return found;
}

// One round of the example crontab. Returns all that it printed.
std::string cron_round(const Url& source, const Url& target, const Words& flags = {}) {
  const Result capture = capture_command(source, Words{"run", "--once"} + flags).must();
  const Result apply = apply_command(target, Words{"run", "--once"} + flags).must();
  return capture.out + capture.err + apply.out + apply.err;
}

struct UnderCron : testing::TestWithParam<Engine> {
  Database source{GetParam()};
  Database target{GetParam()};
};
ON_ANY_ENGINE(UnderCron);

TEST_P(UnderCron, AGoodRunPrintsNothing) {
  source.run(kItems);
  register_tables(source);
  subscribe(source, target);
  EXPECT_EQ(cron_round(source, target), "") << "the first copy";
  EXPECT_TRUE(same_tables(source, target));

  source.run("UPDATE item SET stock = 0; INSERT INTO item VALUES (3, 'ladle', 5)");
  EXPECT_EQ(cron_round(source, target), "") << "changes";
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(cron_round(source, target), "") << "nothing to do but prune";
}

struct Log : OneTarget {
  Log() {
    source.run(kItems);
    register_tables(source);
    subscribe(source, target);
  }
  const Scratch folder;
  const std::string file = folder / "synchpoint.log";
};

TEST_F(Log, AFileTakesBothProgramsMessagesWhileCronHearsOnlyOfFailures) {
  const Words flags{"--log-file", file, "--log-format", "json"};
  EXPECT_EQ(cron_round(source, target, flags), "");
  EXPECT_TRUE(mentions(join(entries(read_file(file)), "\n"),
                       {"synchpoint-capture info: ", "synchpoint-apply info: set main"}));

  source.run("INSERT INTO item VALUES (3, 'ladle', 5)");
  target.run("DROP TABLE item");
  EXPECT_TRUE(mentions(try_replicate(source, target, flags).err, {"error: set main", "item"}));
  EXPECT_TRUE(mentions(entries(read_file(file)).back(), {"apply error: set main", "item"}));

  const Result last = capture_command(source, Words{"register", "absent"} + flags).run();
  EXPECT_EQ(last.code, 2);
  EXPECT_THAT(last.err, testing::MatchesRegex("synchpoint-capture: [^\n]*absent[^\n]*\n"));
  EXPECT_TRUE(mentions(entries(read_file(file)).back(), {"capture error: ", "absent"}));
}

TEST_F(Log, AFullFileIsRotatedAndTheLevelChoosesWhatItGets) {
  const std::string full(1 << 20, '\n');
  write_file(file, full);
  write_file(file + ".1", "older");
  write_file(file + ".2", "oldest");
  const Words flags{"--log-file", file, "--log-file-size", "1", "--log-files", "2"};
  EXPECT_EQ(cron_round(source, target, flags), "");
  const std::string log = read_file(file);
  EXPECT_THAT(log, testing::ContainsRegex(R"( synchpoint-apply\[[0-9]+\] info: set main)"));
  EXPECT_TRUE(read_file(file + ".1") == full);
  EXPECT_EQ(read_file(file + ".2"), "older");
  EXPECT_FALSE(exists(Path(file + ".3")));

  cron_round(source, target, flags + Words{"--log-level", "Warning"});
  EXPECT_EQ(read_file(file), log);
}

TEST_F(Log, ThatFillsItsDiskGoesToStandardErrorAndStopsNothing) {
  create_symlink(Path("/dev/full"), Path(file));
  EXPECT_TRUE(mentions(cron_round(source, target, {"--log-file", file}),
                       {"cannot write the log file", "No space", "info: set main"}));
  EXPECT_TRUE(same_tables(source, target));
}

TEST(LogFlags, JsonIsOneValidObjectALineWhateverBytesAMessageHolds) {
  const Command command = apply_program(
      {"run", "--log-format", "json", "--target", "sqlite:/absent/\"\\\n\x01é\xff%v{}.db"});
  const Words found = entries(command.run().err);
  ASSERT_EQ(found.size(), 1);
  EXPECT_TRUE(mentions(found[0], {"synchpoint-apply error: ", "\"\\\n\x01é\uFFFD%v{}.db"}));
}

TEST(LogFlags, AWrongOneIsRefusedBeforeAnyWork) {
  Database source;
  source.run(kItems);
  const Scratch folder;
  const std::vector<std::pair<Words, std::string>> refusals{
      {{"--log-file", folder / "absent/log"}, "Make its folder"},
      {{"--log-file", folder.path()}, "cannot write the log file"},
      {{"--log-file", folder / "log", "--log-file-size", "0"}, "whole number from 1"},
      {{"--log-files", "3"}, "need --log-file"},
      {{"--log-format", "xml"}, "text, json"},
      {{"--log-level", "loud"}, "debug, info, warning, error"}};
  for (const auto& [flags, words] : refusals)
    EXPECT_TRUE(
        exits(capture_command(source, Words{"register", "--all"} + flags).run(), 2, {words}));
  EXPECT_TRUE(untouched(source));
  EXPECT_TRUE(is_empty(folder.path()));
}

}  // namespace
}  // namespace harness
