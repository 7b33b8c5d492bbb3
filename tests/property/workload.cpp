#include "tests/property/workload.hpp"

namespace harness {
namespace {

constexpr int kLargestValue = 9;

std::string keyed_tables(const std::string& more_columns) {
  return "CREATE TABLE team (id int PRIMARY KEY, code varchar(9) NOT NULL UNIQUE, league int,"
         " place int, rival int, born int NOT NULL, " +
         more_columns +
         " UNIQUE (league, place), FOREIGN KEY (rival) REFERENCES team (id) ON DELETE SET NULL);"
         "CREATE TABLE player (id int PRIMARY KEY, team int, shirt int UNIQUE, born int NOT "
         "NULL, " +
         more_columns +
         " FOREIGN KEY (team) REFERENCES team (id) ON UPDATE CASCADE ON DELETE CASCADE)";
}

// Each # becomes a random value, and every $ or % of one statement the same one. Inserts are listed
// more than once to keep the tables filled.
const Words kStatements = {
    "INSERT INTO team VALUES (#, 'c#', # / 4, #, NULL, nextval('birth'))",
    "INSERT INTO team VALUES (#, 'c#', NULL, #, NULL, nextval('birth'))",
    "INSERT INTO team SELECT #, 'c#', # / 4, #, min(id), nextval('birth') FROM team",
    "UPDATE team SET id = # WHERE id = #",
    "UPDATE team SET code = 'c#' WHERE id = #",
    "UPDATE team SET league = # / 4, place = # WHERE id = #",
    "UPDATE team SET rival = # WHERE id = #",
    "UPDATE team SET rival = NULL WHERE id > #",
    ("UPDATE team SET id = 0 WHERE id = $; UPDATE team SET id = $ WHERE id = %;"
     " UPDATE team SET id = % WHERE id = 0"),
    ("UPDATE team SET code = '' WHERE code = 'c$'; UPDATE team SET code = 'c$' WHERE code = 'c%';"
     " UPDATE team SET code = 'c%' WHERE code = ''"),
    "DELETE FROM team WHERE id = #",
    "DELETE FROM team WHERE id = $; INSERT INTO team VALUES ($, 'c#', 0, #, $, nextval('birth'))",
    "INSERT INTO player VALUES (#, #, #, nextval('birth'))",
    "INSERT INTO player SELECT #, max(id), #, nextval('birth') FROM team",
    "INSERT INTO player VALUES (#, NULL, NULL, nextval('birth'))",
    "UPDATE player SET id = # WHERE id = #",
    "UPDATE player SET team = # WHERE id > #",
    "UPDATE player SET shirt = NULL WHERE shirt = $; UPDATE player SET shirt = $ WHERE id = #",
    "UPDATE player SET shirt = -shirt; UPDATE player SET shirt = 10 + shirt",
    "DELETE FROM player WHERE id = #",
    "INSERT INTO step SELECT coalesce(max(n), 0) + 1, 't#' FROM step",
    "UPDATE step SET n = n + 1 WHERE n >= $; INSERT INTO step VALUES ($, 't#')",
    "UPDATE step SET n = $ + % - n WHERE n IN ($, %)",
    ("INSERT INTO step VALUES ($, 'new'); DELETE FROM step WHERE n = $ AND task <> 'new';"
     " UPDATE step SET task = 't#' WHERE n = $"),
    "DELETE FROM step WHERE n = # OR n > 12",
    "INSERT INTO tally VALUES (# / 3, nullif(# / 5, 0)), (# / 3, NULL)",
    "INSERT INTO tally SELECT * FROM tally WHERE a = # / 3 LIMIT 2",
    "UPDATE tally SET b = nullif(# / 5, 0) WHERE a = # / 3",
    "UPDATE tally SET a = # / 3 WHERE ctid = (SELECT min(ctid) FROM tally WHERE a = # / 3)",
    "DELETE FROM tally WHERE ctid IN (SELECT ctid FROM tally WHERE a = # / 3 LIMIT 2)",
};

// A table cannot be truncated while checks of it are pending.
const Words kTruncations = {
    "TRUNCATE team CASCADE", "TRUNCATE player",
    "SET CONSTRAINTS ALL IMMEDIATE; TRUNCATE step, tally; SET CONSTRAINTS ALL DEFERRED"};

}  // namespace

Workload::Workload(Database& source, Dice& dice) : source_(source), dice_(dice) {
  source_.run(keyed_tables(""));
  source_.run(
      "CREATE SEQUENCE birth; CREATE TABLE tally (a int, b int);"
      "CREATE TABLE step (n int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, task text)");
}

void Workload::create_copies(Database& target) { target.run(keyed_tables("local int,")); }

void Workload::commit_transactions(int count) {
  for (int i = 0; i < count; ++i) run_transaction();
}

void Workload::run_transaction() {
  source_.run("BEGIN");
  for (int left = dice_.between(1, 8); left > 0; --left) {
    source_.run("SAVEPOINT attempt");
    bool keep = !dice_.one_in(10);
    try {
      source_.run(draw_statement());
    } catch (const SqlError& error) {
      if (!mentions(error.what(), {"violates"})) throw;
      keep = false;
    }
    if (!keep) source_.run("ROLLBACK TO attempt");
  }
  source_.run(dice_.one_in(15) ? "ROLLBACK" : "COMMIT");
}

std::string Workload::draw_statement() {
  if (dice_.one_in(150)) return dice_.pick(kTruncations);
  const auto draw = [&] { return static_cast<char>('0' + dice_.between(1, kLargestValue)); };
  const char first = draw();
  const char second = draw();
  std::string statement = dice_.pick(kStatements);
  for (char& c : statement) {
    if (c == '#') c = draw();
    if (c == '$') c = first;
    if (c == '%') c = second;
  }
  return statement;
}

}  // namespace harness
