// `cutover`, and its way back.

#include <thread>
#include "tests/support/harness.hpp"
#include "tests/support/schemas.hpp"

namespace harness {
namespace {

TEST(CutOver, HasNoWayBackThatWouldLoseATrigger) {
  Database old(Engine::MariaDb);
  Database fresh;
  const std::string owner = old.create_user();
  old.run("GRANT ALL ON " + old.name() + ".* TO " + owner +
          "; GRANT REPLICATION SLAVE, REPLICATION CLIENT, RELOAD, PROCESS ON *.* TO " + owner);
  old.run(
      "CREATE TABLE item (id int PRIMARY KEY); CREATE TRIGGER counts AFTER INSERT ON item FOR EACH "
      "ROW SET @n = 1");
  const Url source = old.url(owner);
  mirror(source, fresh);
  const Process capture = capture_command(source, {"run"}).start();
  EXPECT_TRUE(
      exits(cutover_command(fresh, {"--way-back", "--dry-run", "--without", "counts"}).run(), 2,
            {"no way back", "trigger counts"}));
  EXPECT_EQ(old.count("information_schema.triggers WHERE trigger_schema = DATABASE()"), 1);
  EXPECT_FALSE(old.has_table("ibmsnap_trial"));
}

SLOW(CutOver, CanBeDoneByHand);
TEST(CutOver, CanBeDoneByHand) {
  Database source(Engine::MariaDb);
  Database target;
  source.run(
      "CREATE TABLE customer (id int AUTO_INCREMENT PRIMARY KEY, email varchar(40) NOT NULL "
      "UNIQUE, born date);"
      "CREATE TABLE purchase (id int unsigned AUTO_INCREMENT PRIMARY KEY, customer int NOT NULL,"
      "  state enum('new', 'paid') NOT NULL DEFAULT 'new', FOREIGN KEY (customer) REFERENCES "
      "customer (id));"
      "CREATE VIEW paid AS SELECT * FROM purchase WHERE state = 'paid';"
      "INSERT INTO customer VALUES (1, 'ann@example.org', '0000-00-00'); INSERT INTO purchase "
      "(customer) VALUES (1)");
  register_tables(source);
  subscribe(source, target, {"--all", "--coerce-values"});
  Process capture = capture_command(source, {"run"}).start();
  Process apply = apply_command(target, {"run"}).start();
  catch_up(target);
  source.run(
      "INSERT INTO customer (email) VALUES ('bo@example.org'), ('gone@example.org'); DELETE FROM "
      "customer WHERE id = 3;"
      "INSERT INTO purchase (customer, state) VALUES (2, 'paid')");

  catch_up(target);
  EXPECT_TRUE(exits(validate_command(target).run(), 0));
  EXPECT_TRUE(exits(apply_command(target, {"finish", "--set", "main"}).run(), 0, {"paid"}));
  apply_command(target, {"unsubscribe", "--set", "main"}).must();
  EXPECT_TRUE(exits(apply.stop(), 0));
  EXPECT_TRUE(exits(capture.stop(), 0));
  capture_command(source, {"uninstall"}).must();

  EXPECT_EQ(source.tables(), (Words{"customer", "paid", "purchase"}));
  target.run(
      "INSERT INTO customer (email) VALUES ('cy@example.org'); INSERT INTO purchase (customer) "
      "VALUES (4)");
  EXPECT_EQ(target.text("SELECT * FROM customer ORDER BY id"),
            "1|ann@example.org|-infinity\n2|bo@example.org|NULL\n4|cy@example.org|NULL");
  EXPECT_EQ(target.text("SELECT * FROM purchase ORDER BY id"), "1|1|new\n2|2|paid\n3|4|new");
  EXPECT_THROW(target.run("INSERT INTO customer (email) VALUES ('bo@example.org')"), SqlError);
  EXPECT_THROW(target.run("INSERT INTO customer (email) VALUES (NULL)"), SqlError);
  EXPECT_THROW(target.run("INSERT INTO purchase (customer) VALUES (3)"), SqlError);
}

void create_items(Database& source) {
  source.run("CREATE TABLE item (id " +
             in_words_of(source.engine(), {"serial PRIMARY KEY", "int AUTO_INCREMENT PRIMARY KEY",
                                           "INTEGER PRIMARY KEY AUTOINCREMENT"}) +
             ", name varchar(20) NOT NULL UNIQUE); CREATE TABLE seen (n int);"
             "INSERT INTO item (name) VALUES ('a'), ('b'), ('c'); DELETE FROM item WHERE id = 3; "
             "INSERT INTO seen VALUES (1)");
  register_tables(source);
}

struct CutOverFrom : testing::TestWithParam<Engine> {
  CutOverFrom() {
    create_items(source);
    subscribe(source, target);
    capture.emplace(capture_command(source, {"run"}));
  }

  bool has_set() { return target.count(target.control("subs_set")) > 0; }

  Database source{GetParam()};
  Database target;
  std::optional<Process> capture;
};
ON_EVERY_ENGINE(CutOverFrom);

SLOW(CutOverFrom, WaitsUntilWritesHaveStopped);
TEST_P(CutOverFrom, WaitsUntilWritesHaveStopped) {
  const Process daemon = apply_command(target, {"run"}).start();
  int written = 0;
  const auto write_while = [&](Process& cutover, Duration span) {
    for (const auto end = std::chrono::steady_clock::now() + span;
         cutover.running() && std::chrono::steady_clock::now() < end;) {
      const std::string n = std::to_string(++written);
      source.run("INSERT INTO item (name) VALUES ('n" + n + "'); UPDATE seen SET n = " + n);
      std::this_thread::sleep_for(20ms);
    }
  };
  Process impatient = cutover_command(target, {"--quiet", "2", "--wait", "3"}).start();
  write_while(impatient, kPatience);
  EXPECT_TRUE(exits(impatient.wait(), kTryLater, {"still being written"}));
  EXPECT_EQ(source.count(source.control("prune_set")), 1);

  Process cutover = cutover_command(target, {"--quiet", "2"}).start();
  write_while(cutover, 3s);
  EXPECT_TRUE(has_set());
  EXPECT_TRUE(exits(cutover.wait(), 0, {"had to stand still for"}));
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_FALSE(has_set());
  EXPECT_EQ(source.count(source.control("prune_set")), 0);
  EXPECT_EQ(target.number("INSERT INTO item (name) VALUES ('z') RETURNING id"), written + 4);
}

TEST_P(CutOverFrom, WaitsForATransactionThatIsOpen) {
  if (GetParam() == Engine::Sqlite) GTEST_SKIP() << "it keeps every other writer out";
  catch_up(target);
  const auto session = source.connect();
  session->run("BEGIN; INSERT INTO item (name) VALUES ('late')");
  // MySQL gives no snapshot meanwhile.
  const bool is_blocked = GetParam() == Engine::MariaDb && on_mysql();
  EXPECT_TRUE(exits(cutover_command(target, {"--wait", "1"}).run(), kTryLater,
                    {is_blocked ? "cannot be compared" : "still open"}));
  session->run("COMMIT");
  cutover_command(target).must();
  EXPECT_TRUE(same_tables(source, target));
}

TEST_P(CutOverFrom, NoticesAWriteAtTheLastMomentOrAfter) {
  Process cutover = cutover_command(target).with_fault("cutover-before-last-look:stop").start();
  cutover.wait_until_frozen();
  source.run("INSERT INTO item (name) VALUES ('late')");
  cutover.signal(SIGCONT);
  EXPECT_TRUE(exits(cutover.wait(), 0));
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(target.number("INSERT INTO item (name) VALUES ('z') RETURNING id"), 5);

  EXPECT_TRUE(exits(cutover_command(target).run(), 0, {"it was cut over at"}));
  EXPECT_TRUE(exits(cutover_command(target, {"--way-back"}).run(), 2, {"too late"}));
  source.run("UPDATE seen SET n = 2");
  EXPECT_TRUE(exits(cutover_command(target).run(), 1, {"written since the cut-over", "seen"}));
}

// A row that is spoilt after the full comparison shows only if the source changes it too.
TEST_P(CutOverFrom, ComparesAllRowsAndThenThoseThatChange) {
  catch_up(target);
  target.run("UPDATE item SET name = 'x' WHERE id = 1");
  EXPECT_TRUE(exits(cutover_command(target).run(), 3, {"1 differing", "--repair"}));
  validate_command(target, {"--repair"}).must();

  target.run(
      "CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.name := ''x''; "
      "RETURN NEW; END'");
  Process cutover = cutover_command(target).with_fault("cutover-before-last-look:stop").start();
  cutover.wait_until_frozen();
  target.run(
      "CREATE TRIGGER spoil BEFORE INSERT ON item FOR EACH ROW EXECUTE FUNCTION spoil();"
      "ALTER TABLE item ENABLE ALWAYS TRIGGER spoil");
  source.run("INSERT INTO item (name) VALUES ('d')");
  cutover.signal(SIGCONT);
  EXPECT_TRUE(exits(cutover.wait(), 3, {"differing (id) = (4)"}));
  EXPECT_TRUE(has_set());
}

TEST_P(CutOverFrom, CanBeginAgainIfTheApplicationWentOnAfterAKill) {
  EXPECT_TRUE(
      exits(cutover_command(target, {"--way-back"}).with_fault("cutover-after-commit:kill").run(),
            kKilled));
  source.run("INSERT INTO item (name) VALUES ('late')");
  EXPECT_TRUE(exits(cutover_command(target, {"--way-back"}).run(), 1,
                    {"written since the cut-over", "--already-loaded"}));
  subscribe(source, target, {"--all", "--already-loaded"});
  cutover_command(target, {"--way-back"}).must();
  EXPECT_TRUE(same_tables(source, target));
  target.run("INSERT INTO item (name) VALUES ('z')");
  replicate(target, source);
  EXPECT_EQ(source.text("SELECT max(id) FROM item"), "5");
}

TEST(CutOver, RefusesWhatIsMissingUnlessItIsWaived) {
  Database source(Engine::Sqlite);
  Database target;
  source.run(
      "CREATE TABLE box (id INTEGER PRIMARY KEY, side int, area int AS (side * side)); CREATE "
      "TABLE old (n int)");
  register_tables(source);
  subscribe(source, target, {"box"});
  EXPECT_TRUE(exits(cutover_command(target).run(), 1, {"no plain copy of old", "--without"}));
  EXPECT_TRUE(
      exits(cutover_command(target, {"--without", "old"}).run(), 1, {"--without box.area"}));
  const Words waivers{"--without", "old", "--without", "box.area"};
  EXPECT_TRUE(exits(cutover_command(target, waivers + Words{"--dry-run", "--way-back"}).run(), 0,
                    {"can be cut over"}));
  EXPECT_EQ(target.count(target.control("subs_set")), 1);
  EXPECT_FALSE(target.has_table(target.control("register")));

  cutover_command(target, waivers + Words{"--way-back"}).must();
  target.run("INSERT INTO box (side) VALUES (3)");
  const Process capture = capture_command(target, {"run"}).start();
  cutover_command(source).must();
  EXPECT_EQ(source.text("SELECT * FROM box"), "1|3|9");
}

TEST(CutOver, RefusesAWayBackBeforeTheOutage) {
  Database source;
  Database target(Engine::Sqlite);
  const SourceLogins logins(source);
  source.connect(logins.capture)->run("CREATE TABLE item (id int PRIMARY KEY)");
  register_tables(source.url(logins.capture));
  logins.grant_control_tables(source);
  subscribe(source.url(logins.apply), target);
  const Process capture = capture_command(source, {"run"}).start();
  const Result result = cutover_command(target, {"--way-back"}).run();
  EXPECT_TRUE(exits(result, 2, {"no way back", "GRANT"}));
  EXPECT_FALSE(mentions(result.out, {"Stop the application"}));
  cutover_command(target).must();
}

struct WayBack : testing::TestWithParam<std::tuple<Engine, Engine>> {
  WayBack() {
    create_items(old);
    old.run(in_words_of(
        old.engine(),
        {"CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE seen SET n = n + "
         "1; RETURN NULL; END';"
         "CREATE TRIGGER see AFTER INSERT ON item FOR EACH ROW EXECUTE FUNCTION see()",
         "CREATE TRIGGER see AFTER INSERT ON item FOR EACH ROW UPDATE seen SET n = n + 1",
         "CREATE TRIGGER see AFTER INSERT ON item BEGIN UPDATE seen SET n = n + 1; END"}));
    subscribe(old, fresh, {"--all", "--whole-schema"});
    capture.emplace(capture_command(old, {"run"}));
  }

  // The application writes before the new database's Capture has ever run.
  void expect_fall_back() {
    capture.reset();
    fresh.run(
        "INSERT INTO item (name) VALUES ('d'); DELETE FROM item WHERE id = 1;"
        "CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1); ALTER TABLE item "
        "ADD size int DEFAULT 2");
    capture.emplace(capture_command(fresh, {"run"}));
    EXPECT_TRUE(exits(cutover_command(old).run(), 0));
    for (const char* rows :
         {"SELECT * FROM item ORDER BY id", "SELECT * FROM seen", "SELECT * FROM later"})
      EXPECT_EQ(old.text(rows), fresh.text(rows));
    const long seen = old.number("SELECT n FROM seen");
    old.run("INSERT INTO item (name) VALUES ('e')");
    EXPECT_EQ(old.text("SELECT id, size, n FROM item, seen WHERE name = 'e'"),
              "5|2|" + std::to_string(seen + 1));
  }

  const Words flags{"--way-back", "--without", "see"};
  Database old{std::get<0>(GetParam())};
  Database fresh{std::get<1>(GetParam())};
  std::optional<Process> capture;
};
INSTANTIATE_TEST_SUITE_P(, WayBack,
                         testing::Combine(testing::ValuesIn(kEngines), testing::ValuesIn(kEngines)),
                         pair_name);
SLOW_SUITE(WayBack);

TEST_P(WayBack, BeginsAtTheCutOverWithNoCopyAndNoEcho) {
  EXPECT_TRUE(exits(cutover_command(fresh, flags).run(), 0,
                    {"synchpoint-capture run --source " + fresh.url(),
                     "synchpoint-apply run --target " + old.url()}));
  fresh.run(
      "INSERT INTO seen VALUES (0); DELETE FROM seen WHERE n = 0; UPDATE item SET name = 'B' WHERE "
      "id = 2");
  replicate(fresh, old);
  EXPECT_EQ(refresh_count(old), 0);
  EXPECT_EQ(old.text("SELECT sum(set_inserted), sum(set_updated), sum(set_deleted) FROM " +
                     old.control("applytrail")),
            "1|1|1");
  expect_fall_back();
}

TEST_P(WayBack, FollowsAMigrationFromBeforeItsFirstRun) {
  old.run("CREATE TABLE tag (id int PRIMARY KEY, n int); CREATE UNIQUE INDEX once ON tag (n)");
  cutover_command(fresh, flags).must();
  const bool is_constraint = old.engine() == Engine::MariaDb;
  fresh.run(in_words_of(fresh.engine(),
                        {is_constraint ? "ALTER TABLE tag DROP CONSTRAINT once" : "DROP INDEX once",
                         "DROP INDEX once ON tag", "DROP INDEX once"}));
  fresh.run("INSERT INTO tag VALUES (1, 1), (2, 1)");
  expect_fall_back();
  EXPECT_EQ(old.count("tag"), 2);
}

TEST_P(WayBack, SurvivesAKillAtEveryStep) {
  if (!full_run() && old.engine() != Engine::MariaDb) GTEST_SKIP() << "one old engine will do";
  for (const std::string point :
       {"validate-after-snapshots", "cutover-after-finish", "cutover-after-register",
        "cutover-before-last-look", "cutover-before-commit", "cutover-after-commit",
        "cutover-after-waking"}) {
    EXPECT_TRUE(exits(cutover_command(fresh, flags).with_fault(point + ":kill").run(), kKilled))
        << point;
    if (point == "cutover-before-commit") old.run("UPDATE item SET name = 'B' WHERE id = 2");
  }
  cutover_command(fresh, flags).must();
  EXPECT_EQ(old.count(old.control("prune_set")), 0);
  expect_fall_back();
  EXPECT_EQ(old.text("SELECT name FROM item WHERE id = 2"), "B");
}

}  // namespace
}  // namespace harness
