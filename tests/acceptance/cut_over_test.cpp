// The steps of docs/migration.md, from MariaDB to PostgreSQL.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

SLOW(CutOver, TheApplicationMovesFromMariadbToPostgresql);
TEST(CutOver, TheApplicationMovesFromMariadbToPostgresql) {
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

}  // namespace
}  // namespace harness
