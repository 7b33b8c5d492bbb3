#include "common/cli/config_file.hpp"

#include "tests/support/paths.hpp"
#include "tests/unit/refusal.hpp"

namespace synchpoint {
namespace {

using Settings = std::map<std::string, std::string>;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct ConfigFile : testing::Test {
  ~ConfigFile() override { std::filesystem::remove(path); }

  Settings read(const std::string& text) const {
    harness::write_file(path, text);
    return read_config_file(path);
  }

  const std::string path = testing::TempDir() + harness::unique_name("config");
};

TEST_F(ConfigFile, TakesWhatEditorsWrite) {
  EXPECT_EQ(read("\xEF\xBB\xBF# note\r\n\r\n; note\n  Source = odbc:DSN=a;UID=b # note\r\n"
                 "TARGET_PASSWORD=a#b"),
            (Settings{{"source", "odbc:DSN=a;UID=b"}, {"target-password", "a#b"}}));
}

TEST_F(ConfigFile, QuotesKeepBlanksAndCommentSigns) {
  EXPECT_EQ(read("source-password = ' a #\" ' # note\ntarget-password = \"\""),
            (Settings{{"source-password", " a #\" "}, {"target-password", ""}}));
}

TEST_F(ConfigFile, AnErrorNamesTheLineButNeverItsValue) {
  for (const char* line :
       {"hush", "pasword = hush", "source-password: hush", "source = 'hush", "source = 'hush' hush",
        "target = hush", "[hush]", "source-password = hush ; hush", "source = \u201Chush\u201D",
        "source = hush\xE9", "postgresql://u:hush@h/db?a=b", "source =", "source = hush",
        "source = postgresql://u@corp:hush@h/db", "log-level = loud", "log-files = 1x"}) {
    EXPECT_THAT(refusal([&] { read(std::string("target = sqlite:a.db\n") + line); }),
                AllOf(HasSubstr("line 2"), Not(HasSubstr("hush"))))
        << line;
  }
}

TEST_F(ConfigFile, TakesTheFlagsForLogs) {
  EXPECT_EQ(read("Log Level = debug ; note\rlog_format = json ;note\r--log-file = 'a b.log'\r"
                 "log-file-size = 10\rlog-files = 3"),
            (Settings{{"log-level", "debug"},
                      {"log-format", "json"},
                      {"log-file", "a b.log"},
                      {"log-file-size", "10"},
                      {"log-files", "3"}}));
}

TEST_F(ConfigFile, AnUnknownKeyGetsTheNearName) {
  EXPECT_THAT(refusal([&] { read("\nlog-fromat = json"); }),
              HasSubstr("line 2: unknown key. Did you mean log-format?"));
}

TEST_F(ConfigFile, OneInUtf16IsRefusedWithTheRemedy) {
  EXPECT_THAT(refusal([&] { read(std::string("\xFF\xFEs\0o\0", 6)); }), HasSubstr("UTF-8"));
}

TEST_F(ConfigFile, AMissingOneOrAFolderIsRefused) {
  EXPECT_THAT(refusal([&] { read_config_file(path); }), HasSubstr(path));
  EXPECT_THROW(read_config_file(testing::TempDir()), UsageError);
}

}  // namespace
}  // namespace synchpoint
