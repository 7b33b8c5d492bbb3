// A complete CCD in a database that Capture reads too.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct CcdsBesideCapture : testing::Test {
  void expect_reader_follows(const std::string& change, Database& middle) {
    source.run(change);
    replicate(source, middle);
    catch_up(reader);
    EXPECT_TRUE(same_rows(source, reader, "stock"));
  }

  Database source;
  Database reader{Engine::Sqlite};
};

TEST_F(CcdsBesideCapture, ServeReadersFromTheSourcesOwnDatabase) {
  create_stock(source);
  subscribe(source, source,
            {"stock", "--as", "ccd", "--complete", "--condensed", "--into", "staged"});
  subscribe(source, reader, {"staged", "--into", "stock"});
  expect_reader_follows("UPDATE stock SET id = 3 WHERE id = 1", source);
  expect_reader_follows("DELETE FROM stock WHERE id = 2", source);
  register_tables(source);
  capture_command(source, {"prune"}).must();
  EXPECT_EQ(source.count(cd_table(source, "stock")), 0);
  EXPECT_TRUE(exits(subscribe_command(source, reader, {"stock", "--into", "other"}).run(), 2,
                    {"reads another source"}));
}

TEST_F(CcdsBesideCapture, OutlastItsInstallationAndRemoval) {
  Database middle;
  create_stock(source);
  subscribe(source, middle, {"stock", "--as", "ccd", "--complete"});
  subscribe(middle, reader);
  middle.run("CREATE TABLE own (id int PRIMARY KEY); INSERT INTO own VALUES (1)");
  Database copy(Engine::Sqlite);
  mirror(middle, copy);
  EXPECT_TRUE(same_rows(middle, copy, "own"));
  EXPECT_FALSE(copy.has_table("stock"));
  expect_reader_follows("DELETE FROM stock WHERE id = 1", middle);
  capture_command(middle, {"uninstall"}).must();
  expect_reader_follows("DELETE FROM stock WHERE id = 2", middle);
  EXPECT_EQ(refresh_count(reader), 1);
}

TEST_F(CcdsBesideCapture, WorkUnregisteredWithoutTheRightsToBe) {
  const SourceLogins logins(source);
  source.run("SET ROLE " + logins.capture +
             "; CREATE TABLE stock (id int PRIMARY KEY); INSERT INTO stock VALUES (1); RESET ROLE");
  register_tables(source.url(logins.capture));
  logins.grant_control_tables(source);
  const std::string url = source.url(logins.apply);
  const Command subscription =
      subscribe_command(url, url, {"stock", "--as", "ccd", "--complete", "--into", "staged"});
  EXPECT_TRUE(exits(subscription.run(), 2, {"create tables", "asn"}));
  source.run("GRANT CREATE ON SCHEMA asn, public TO " + logins.apply);
  EXPECT_TRUE(exits(subscription.run(), 0, {"no other set can read", "ibmsnap_regcols"}));
  replicate(source, url);
  EXPECT_EQ(history_of(source, "id", "staged"), "I|1");
}

TEST_F(CcdsBesideCapture, LetAnEventCapTheirReaders) {
  create_stock(source);
  subscribe(source, source, {"stock", "--as", "ccd", "--complete", "--into", "staged"});
  replicate(source, source);
  subscribe(source, reader, {"staged", "--into", "stock", "--on-event", "close"});
  replicate(source, reader);
  source.run("DELETE FROM stock WHERE id = 1");
  const std::string end = quote_text(source.text("SELECT CAST(now() AS timestamp)"));
  source.run("DELETE FROM stock WHERE id = 2");
  replicate(source, source);
  reader.run(
      "INSERT INTO ibmsnap_subs_event (event_name, event_time, end_of_period) VALUES ('close', " +
      end + ", " + end + ")");
  replicate(source, reader);
  EXPECT_EQ(reader.text("SELECT id FROM stock"), "2");
}

}  // namespace
}  // namespace harness
