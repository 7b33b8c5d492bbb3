// Runs the guides as their readers would: a page's blocks, in order, in one `bash -e`.
//
// A block marked `sh` is run, and what it prints is not looked at. In one marked `console`, a line
// that begins with "$ " is a command, and the lines below it are all that it prints, on either
// stream. A command that is meant to fail is written `COMMAND || echo "exit $?"`. Blocks marked
// `sql` or `text` are passed over.
//
// Output may differ from the page in the width of blanks and rules, in times of day, and in figures
// with a unit of time or size; the log's `info` lines are passed over. On the page, "..." stands
// for any part of one line.

#include <map>
#include <regex>
#include <sstream>

#include "tests/support/clickhouse.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/schemas.hpp"

namespace harness {
namespace {

struct Step {
  int line = 0;
  std::string commands;
  std::optional<std::string> output;
};

std::vector<Step> steps_of(const std::string& page) {
  std::vector<Step> steps;
  std::optional<std::string> block;  // the language of the one that is open
  std::istringstream lines(page);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (line.starts_with("```")) {
      block = block ? std::nullopt : std::optional(line.substr(3));
      if (block == "sh") steps.push_back({.line = number});
    } else if (block == "sh") {
      steps.back().commands += line + "\n";
    } else if (block == "console" && line.starts_with("$ ")) {
      steps.push_back({number, line.substr(2) + "\n", ""});
    } else if (block && block != "sql" && block != "text") {
      require(Verdict(block == "console" && !steps.empty() && steps.back().output)
              << "line " << number << " is neither a command nor the output of one");
      steps.back().output = steps.back().output.value_or("") + line + "\n";
    }
  }
  return steps;
}

std::string without_what_varies(std::string text) {
  static const std::vector<std::pair<std::regex, std::string>> kRules = {
      {std::regex(R"(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?)"), "TIME"},
      {std::regex("\nTIME info: .*"), ""},
      {std::regex(R"(\b\d+(\.\d+)? ?(ms|s|min|B|bytes|kB|MB)\b)"), "FIGURE"},
      {std::regex("--+"), "--"},
      {std::regex(" +"), " "},
      {std::regex(R"( ?\n\s*)"), "\n"}};
  text = "\n" + text + "\n";
  for (const auto& [pattern, mask] : kRules) text = std::regex_replace(text, pattern, mask);
  return text;
}

bool shows(const std::string& page, const std::string& printed) {
  std::string pattern =
      std::regex_replace(without_what_varies(page), std::regex(R"([\\^$.|?*+()[\]{}])"), R"(\$&)");
  pattern = std::regex_replace(pattern, std::regex(R"((\\\.){3})"), ".*");
  return std::regex_match(without_what_varies(printed), std::regex(pattern));
}

// Each step prints to a file that is named after its line.
std::string script_for(const std::vector<Step>& steps, const Path& folder) {
  std::string script = "set -e -o pipefail\ntrap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n";
  for (const Step& step : steps) {
    const Path output = folder / std::to_string(step.line);
    script += "{\n" + step.commands + "} >'" + output.string() + "' 2>&1\n";
  }
  return script;
}

// `addresses` take the place of those that the page has. Its keys are regular expressions.
void follow_guide(const std::string& guide, const std::map<std::string, std::string>& addresses) {
  const std::string name = "docs/guides/" + guide + ".md";
  std::string page = read_file(source_folder() / name);
  for (const auto& [shown, real] : addresses)
    page = std::regex_replace(page, std::regex(shown), real);
  const std::vector<Step> steps = steps_of(page);
  ASSERT_FALSE(steps.empty());
  const Scratch home;
  write_file(home / "script", script_for(steps, home.path()));
  const std::string path = (build_folder() / "bin").string() + ":" +
                           postgres_program("psql").parent_path().string() + ":" +
                           std::getenv("PATH");

  // Unlike the harness, `timeout` ends the script's daemons too.
  const Result result = Command{{"timeout", "120", "bash", "script"}}
                            .in_folder(home.path())
                            .with_environment("HOME", home.path())
                            .with_environment("TMPDIR", home.path())
                            .with_environment("no_proxy", "127.0.0.1")
                            .with_environment("PATH", path)
                            .run(130s);
  std::string last;
  for (const Step& step : steps) {
    const Path file = home / std::to_string(step.line);
    if (!exists(file)) break;
    const std::string printed = read_file(file);
    last = name + ":" + std::to_string(step.line) + ": " + step.commands + "printed:\n";
    last += printed;
    if (step.output) {
      EXPECT_TRUE(shows(*step.output, printed)) << last << "but the page shows:\n" << *step.output;
    }
  }
  EXPECT_TRUE(exits(result, 0)) << last;
}

// Gives a PostgreSQL database to a new login that is no superuser, and returns its address.
std::string as_owner(Database& database, const std::string& attribute = "NOREPLICATION") {
  const std::string owner = database.create_user();
  database.run("ALTER ROLE " + owner + " " + attribute);
  database.run("ALTER DATABASE " + database.name() + " OWNER TO " + owner);
  return database.url(owner);
}

SLOW(Guide, KeepsAMaskedStagingCopy);
SLOW(Guide, KeepsTillsWorkingOffline);
SLOW(Guide, MovesFromMysqlToPostgresql);
SLOW(Guide, UpgradesPostgresql);

TEST(Guide, KeepsAReportingCopy) {
  Database shop;
  Database reports;
  follow_guide("reporting-copy", {{"postgresql://dba@db1/shop", as_owner(shop, "REPLICATION")},
                                  {"postgresql://dba@db2/reports", as_owner(reports)}});
  EXPECT_TRUE(same_tables(shop, reports));
  EXPECT_EQ(shop.tables(), (Words{"goods", "orders"}));
  EXPECT_EQ(reports.tables(), shop.tables());
}

TEST(Guide, UndoesAMistakeFromAnAuditTrail) {
  Database shop;
  Database audit;
  follow_guide("audit-trail", {{"postgresql://dba@db1/shop", as_owner(shop, "REPLICATION")},
                               {"postgresql://dba@db2/audit", as_owner(audit)}});
  EXPECT_EQ(shop.text("SELECT id, total FROM orders ORDER BY id"), "7|12.50\n8|40.00\n9|5.00");
}

TEST(Guide, KeepsAMaskedStagingCopy) {
  Database shop;
  Database staging;
  follow_guide("masked-staging", {{"postgresql://dba@db1/shop", as_owner(shop, "REPLICATION")},
                                  {"postgresql://dba@db2/staging", as_owner(staging)}});
  EXPECT_EQ(staging.count("customers WHERE email LIKE '%.invalid' AND phone LIKE '*%'"), 3);
}

TEST(Guide, KeepsTillsWorkingOffline) {
  Database shop;
  follow_guide("offline-tills", {{"postgresql://dba@db1/shop", as_owner(shop, "REPLICATION")}});
  EXPECT_EQ(shop.text("SELECT stock, (SELECT sum(quantity) FROM sales) FROM goods"), "1|9");
  EXPECT_EQ(shop.tables(), (Words{"goods", "sales"}));
}

TEST(Guide, MovesFromMysqlToPostgresql) {
  Database old(Engine::MariaDb, "CHARACTER SET utf8mb4");
  Database fresh;
  old.run(
      R"(CREATE TABLE customers (id int AUTO_INCREMENT PRIMARY KEY, mail varchar(80) NOT NULL UNIQUE, active boolean DEFAULT true, token char(32));
    CREATE TRIGGER audit_customers AFTER INSERT ON customers FOR EACH ROW SET @seen = 1;
    INSERT INTO customers (mail) VALUES ('ann@example.org'))");
  follow_guide("mysql-to-postgresql",
               {{"mysql://dba@db1/shop", old.url()}, {"postgresql://dba@db2/shop", fresh.url()}});
  EXPECT_EQ(fresh.text("SELECT id FROM customers WHERE active AND mail = 'ANN@example.org'"), "1");
  EXPECT_EQ(fresh.text("INSERT INTO customers (mail) VALUES ('b') RETURNING id, active"), "2|t");
  EXPECT_EQ(fresh.tables(), Words{"customers"});
  EXPECT_EQ(old.tables(), Words{"customers"});
}

TEST(Guide, UpgradesPostgresql) {
  const Server old_server;
  const Server new_server;
  Database old(old_server);
  Database fresh(new_server);
  create_sample_schema(old);
  follow_guide("upgrade-postgresql", {{"postgresql://dba@db1/shop", old.url()},
                                      {"postgresql://dba@db2/shop", fresh.url()}});
  EXPECT_TRUE(same_schema(old, fresh));
  EXPECT_TRUE(same_tables(old, fresh));
}

struct ClickhouseGuide : ClickhouseTest {};

TEST_F(ClickhouseGuide, FeedsClickhouse) {
  const std::string http = "http://127.0.0.1:" + std::to_string(target->port()) + "/?database=";
  follow_guide("clickhouse",
               {{"postgresql://dba@db1/shop", as_owner(*source, "REPLICATION")},
                {"clickhouse://apply:s3cret@ch1:8123/shop", target->url()},
                {R"(http://apply:s3cret@ch1:8123/\?database=shop)", http + target->name()}});
  EXPECT_EQ(target->count("orders"), 2);
  EXPECT_EQ(source->tables(), Words{"orders"});
}

TEST(Guide, OutputMayDifferOnlyInWhatMustVary) {
  EXPECT_TRUE(shows("lag  0.2 s (at 2030-01-15 09:00:00)", "lag 31 ms (at 2026-12-01 23:59:59.5)"));
  EXPECT_TRUE(shows("id ... is new", "id 5f3a is new\n"));
  EXPECT_FALSE(shows("id ...", "id 5f3a\nwarning: more"));
  EXPECT_FALSE(shows("pruned 2 rows", "pruned 3 rows"));
  EXPECT_FALSE(shows("1|Tides|12.50", "1|Tides|12,50"));
  EXPECT_TRUE(shows("done", "2026-12-01 23:59:59.500 info: at work\ndone"));
  EXPECT_FALSE(shows("done", "2026-12-01 23:59:59.500 warning: at work\ndone"));
}

}  // namespace
}  // namespace harness
