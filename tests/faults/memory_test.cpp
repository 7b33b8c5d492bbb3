// Transactions, backlogs, tables and values that are larger than the programs may grow.
//
// By default the rows are few and wide, which is quick. SYNCHPOINT_TEST_ROWS=2000000 makes the
// transaction so many rows of 300 bytes, and the backlog ten times that. Run the test program
// itself for that, since ctest has a time limit.

#include <cstdlib>
#include <list>

#include "tests/faults/ledger.hpp"

namespace harness {
namespace {

constexpr Duration kLongRun = 2h;

struct Scale {
  long rows = 20'000;
  long row_bytes = 10'000;
  long backlog_rows = rows;
  long megabytes = 150;  // less than the rows hold
};

Scale read_scale() {
  const char* given = std::getenv("SYNCHPOINT_TEST_ROWS");
  if (given == nullptr) return {};
  const long rows = std::stol(given);
  return {.rows = rows, .row_bytes = 300, .backlog_rows = 10 * rows, .megabytes = 256};
}

// In slices, because a program's peak is never less than the size of the test that started it.
Verdict same_bales(Database& source, Database& target, long rows_per_slice) {
  const long rows = source.count("bale");
  if (const long found = target.count("bale"); found != rows) {
    return testing::AssertionFailure() << target.engine() << " has " << found << " of " << rows;
  }
  for (long first = 1; first <= rows; first += rows_per_slice) {
    const std::string slice = "SELECT id, straw FROM bale WHERE id >= " + std::to_string(first) +
                              " AND id < " + std::to_string(first + rows_per_slice) + " ORDER BY 1";
    if (source.run(slice) != target.run(slice)) {
      return testing::AssertionFailure() << target.engine() << " differs in: " << slice;
    }
  }
  return testing::AssertionSuccess();
}

Verdict within_bounds(const Result& result) {
  const Scale scale = read_scale();
  if (Verdict done = exits(result, 0); !done) return done;
  std::cout << result.peak_megabytes << " MB: " << result.command << "\n";
#ifdef __SANITIZE_ADDRESS__
  return testing::AssertionSuccess();  // the sanitizer holds on to freed memory
#else
  return Verdict(result.peak_megabytes < scale.megabytes) << "over " << scale.megabytes << " MB";
#endif
}

// Servers of its own, so that their large logs go with the test.
struct Bales : testing::Test {
  Bales() { source.run("SET statement_timeout = 0"); }

  Database& add_target(Engine engine) {
    if (engine == Engine::Sqlite) return targets.emplace_back(engine);
    if (engine == Engine::Postgres) return targets.emplace_back(server);
    if (!mariadb) mariadb.emplace(engine, Words{"skip-log-bin"});
    return targets.emplace_back(*mariadb);
  }

  void mirror_to_targets() {
    for (const Engine engine : engines_to_try()) mirror(source, add_target(engine));
  }

  Server server;
  std::optional<Server> mariadb;
  Database source{server};
  std::list<Database> targets;
};

struct Memory : Bales {
  Memory() { source.run("CREATE TABLE bale (id int PRIMARY KEY, straw text)"); }

  void insert(long first, long last) {
    source.run("INSERT INTO bale SELECT g, rpad('', " + std::to_string(scale.row_bytes) +
               ", md5(g::text)) FROM generate_series(" + std::to_string(first) + ", " +
               std::to_string(last) + ") g");
  }

  Verdict equal(Database& target) {
    return same_bales(source, target, (4 << 20) / scale.row_bytes);
  }

  const Scale scale = read_scale();
};

SLOW_SUITE(Memory);

TEST_F(Memory, OneHugeTransactionPassesWithinBoundsAndAppearsAtOnce) {
  mirror_to_targets();
  insert(1, scale.rows);
  EXPECT_TRUE(within_bounds(capture_command(source, {"run", "--once"}).run(kLongRun)));
  const std::string both_ends = "bale WHERE id IN (1, " + std::to_string(scale.rows) + ")";
  for (Database& target : targets) {
    Process apply = apply_command(target, {"run", "--once"}).start();
    bool torn = false;
    require(eventually(
        [&] {
          torn = torn || target.count(both_ends) == 1;
          return !apply.running();
        },
        kLongRun));
    EXPECT_FALSE(torn) << "a reader of " << target.engine() << " saw a part of the transaction";
    EXPECT_TRUE(within_bounds(apply.wait()));
    EXPECT_TRUE(equal(target));
  }
}

TEST_F(Memory, ATableThatDiffersInEveryRowIsComparedAndMendedWithinBounds) {
  insert(1, scale.rows);
  mirror_to_targets();
  for (Database& target : targets) {
    target.run("UPDATE bale SET straw = upper(straw)");
    const Result result = validate_command(target, {"--repair"}).run(kLongRun);
    EXPECT_TRUE(within_bounds(result));
    EXPECT_TRUE(mentions(result.out, {std::to_string(scale.rows) + " differing"}));
    EXPECT_TRUE(equal(target));
  }
}

TEST_F(Memory, ALongBacklogPassesWithinBoundsThroughOdbc) {
  constexpr long kRowsPerTransaction = 100;
  Database& target = add_target(Engine::Sqlite);
  mirror(source.odbc_url(), target);
  for (long done = 0; done < scale.backlog_rows; done += kRowsPerTransaction) {
    insert(done + 1, done + kRowsPerTransaction);
  }
  EXPECT_TRUE(within_bounds(capture_command(source.odbc_url(), {"run", "--once"}).run(kLongRun)));
  EXPECT_TRUE(within_bounds(apply_command(target, {"run", "--once"}).run(kLongRun)));
  EXPECT_TRUE(equal(target));
}

TEST_F(Memory, AHugeTableIsCopiedWithinBounds) {
  insert(1, scale.rows);
  register_tables(source);
  for (const Engine engine : {Engine::Postgres, Engine::Sqlite}) {
    Database& target = add_target(engine);
    subscribe(source, target);
    capture_once(source);
    EXPECT_TRUE(within_bounds(apply_command(target, {"run", "--once"}).run(kLongRun)));
    EXPECT_TRUE(equal(target));
  }
}

struct HugeValue : Bales {
  HugeValue() { source.run("CREATE TABLE bale (id int PRIMARY KEY, straw text)"); }

  void insert(int id, int megabytes) {
    source.run("INSERT INTO bale VALUES (" + std::to_string(id) + ", repeat(md5('straw'), " +
               std::to_string(megabytes << 15) + "))");
  }
};

SLOW_SUITE(HugeValue);

TEST_F(HugeValue, OfAHundredMegabytesPassesThroughTheLog) {
  mirror_to_targets();
  insert(1, 100);
  for (Database& target : targets) {
    replicate(source, target);
    EXPECT_TRUE(same_bales(source, target, 1));
    EXPECT_EQ(refresh_count(target), 1);
  }
}

TEST_F(HugeValue, OfAHundredMegabytesPassesThroughARefresh) {
  insert(1, 100);
  mirror_to_targets();
  for (Database& target : targets) EXPECT_TRUE(same_bales(source, target, 1));
}

TEST_F(HugeValue, AboveTheLimitStopsTheSetByNameUntilItIsGone) {
  Database& target = add_target(Engine::Sqlite);
  mirror(source, target);
  insert(4711, 241);
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"bale", "4711", "240 MB"}));
  EXPECT_EQ(target.count("bale"), 0);

  source.run("TRUNCATE bale; INSERT INTO bale VALUES (1, 'wisp')");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

struct MemoryFrom : testing::TestWithParam<Engine> {};
FROM_MARIADB_AND_SQLITE(MemoryFrom);

SLOW_SUITE(MemoryFrom);

TEST_P(MemoryFrom, OneHugeTransactionAndItsRefreshPassWithinBounds) {
  const Scale scale = read_scale();
  std::optional<Server> server;
  if (GetParam() == Engine::MariaDb) server.emplace(Engine::MariaDb);
  Database source = server ? Database(*server) : Database(GetParam());
  Database target(Engine::Sqlite);
  source.run("CREATE TABLE bale (id int PRIMARY KEY, straw text)");
  mirror(source, target);

  source.run("BEGIN; INSERT INTO bale VALUES (1, '" + std::string(scale.row_bytes, 's') + "')");
  for (long rows = 1; rows < scale.rows; rows *= 2) {
    source.run("INSERT INTO bale SELECT id + " + std::to_string(rows) +
               ", straw FROM bale WHERE id <= " + std::to_string(scale.rows - rows));
  }
  source.run("COMMIT");
  EXPECT_TRUE(within_bounds(capture_command(source, {"run", "--once"}).run(kLongRun)));
  for (const Command& apply : {apply_command(target, {"run", "--once"}), refresh_command(target)}) {
    EXPECT_TRUE(within_bounds(apply.run(kLongRun)));
    EXPECT_TRUE(same_bales(source, target, (4 << 20) / scale.row_bytes));
  }
}

}  // namespace
}  // namespace harness
