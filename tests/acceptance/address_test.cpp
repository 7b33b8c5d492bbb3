// The ways to name a database, and the secrets in them.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

using OdbcAddress = EveryTarget;
ON_EVERY_ENGINE(OdbcAddress);

// Each of these values is one that a driver's own conversions would spoil.
TEST_P(OdbcAddress, CarriesAwkwardValuesThroughRefreshAndLog) {
  const std::string values =
      R"(, '😀 ? {fn x} \', '\x00ff', 0.1::float8 + 0.2, '2031-05-06 07:08:09.000001+05:30',)"
      " 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', true, repeat('long', 5000))";
  source.run(
      "CREATE TABLE odd (id int PRIMARY KEY, t text, b bytea, f float8, at timestamptz, u uuid,"
      " yes boolean, long_text text); INSERT INTO odd VALUES (1" +
      values);
  mirror(source.odbc_url(), target.odbc_url());
  EXPECT_TRUE(same_tables(source, target));

  source.run("INSERT INTO odd VALUES (2" + values + ", (3" + values);
  source.run("UPDATE odd SET id = 4, t = '' WHERE id = 1; DELETE FROM odd WHERE id = 3");
  replicate(source.odbc_url(), target.odbc_url());
  EXPECT_TRUE(same_tables(source, target));

  capture_command(source.odbc_url(), {"prune"}).must();
  EXPECT_EQ(changes(source, "odd", "id"), "");
}

struct Address : OneTarget {
  Address() { source.run(kItems); }
  const Scratch folder;
};

TEST_F(Address, ADataSourceNameServesBothPrograms) {
  write_file(folder / "odbc.ini",
             "[shop]\nDriver=PostgreSQL Unicode\nServername=127.0.0.1\nUsername=postgres\n"
             "CommLog=0\nPort=" +
                 std::to_string(source.port()) + "\nDatabase=" + source.name() + "\n");
  const std::string address = "odbc:DSN=shop";
  for (const Command& command :
       {capture_command(address, {"register", "--all"}), subscribe_command(address, target),
        capture_command(address, {"run", "--once"}), apply_command(target, {"run", "--once"})}) {
    command.with_environment("ODBCINI", folder / "odbc.ini").must();
  }
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(Address, ASqliteFileIsCreatedInWalModeWhereARelativePathSays) {
  const std::string address = "sqlite:my shop.db";
  register_tables(source);
  subscribe_command(source, address).in_folder(folder.path()).must();
  replicate(source, "sqlite:" + (folder / "my shop.db").string());
  const auto file = connect_sqlite(folder / "my shop.db");
  EXPECT_EQ(to_text(file->run("PRAGMA journal_mode")), "wal");
  EXPECT_EQ(to_text(file->run("SELECT name FROM item ORDER BY id")), "kettle\nwhisk");
}

TEST_F(Address, AFlagOverridesTheEnvironment) {
  Database other;
  capture_command(source, {"register", "item"})
      .with_environment("SYNCHPOINT_SOURCE", other.url())
      .must();
  EXPECT_EQ(registered(source), "item");
  EXPECT_TRUE(untouched(other));
}

TEST_F(Address, SubscribeStoresAMovedSourcesNewAddress) {
  mirror(source, target);
  const std::string login = source.create_user();
  source.run("ALTER ROLE " + login + " SUPERUSER");
  subscribe(source.url(login), target);
  EXPECT_TRUE(mentions(target.text("SELECT source_server FROM ibmsnap_subs_set"), {login}));
  source.run("DELETE FROM item WHERE id = 1");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_F(Address, AnotherSourceThanTheSetsOwnStopsIt) {
  mirror(source, target);
  Database other;
  other.run(std::string(kItems) + "DELETE FROM item");
  register_tables(other);
  EXPECT_TRUE(exits(try_replicate(other, target, {"--source", other.url()}), 1, {"refresh"}));
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(Address, OfAnotherSourceInAConfigFileMovesNoSetAndMisleadsNoCommand) {
  mirror(source, target);
  Database other;
  other.run("CREATE TABLE item (id int PRIMARY KEY)");
  register_tables(other);
  const Scratch files;
  write_file(files / "conf", "source = " + other.url() + "\n");
  const Words config = {"--config", files / "conf"};
  source.run("DELETE FROM item WHERE id = 1");
  refresh_command(target, config).must();
  EXPECT_TRUE(same_tables(source, target));
  const Result status = apply_command(target, Words{"status"} + config).must();
  EXPECT_FALSE(mentions(status.out, {other.name()}));
  apply_command(target, Words{"unsubscribe", "--set", "main"} + config).must();
  EXPECT_EQ(source.count("asn.ibmsnap_prune_set"), 0);
}

TEST_F(Address, ThatAsksForTlsNeverDoesWithout) {
  if (on_mysql()) GTEST_SKIP() << "MySQL makes itself a certificate, and so always offers TLS";
  const Database mariadb(Engine::MariaDb);
  for (const std::string& address :
       {source.url() + "?sslmode=require", mariadb.url() + "?sslverify=yes",
        mariadb.url() + "?forcetls=1", mariadb.url() + "?sslcipher=HIGH",
        mariadb.url() + "?sslmode=verify-full"}) {
    EXPECT_TRUE(exits(capture_command(address, {"check"}).run(), 2, {"TLS"}));
    EXPECT_TRUE(exits(apply_command(address, {"run", "--once"}).run(), 2, {"TLS"}));
  }
  EXPECT_TRUE(exits(capture_command(mariadb.url() + "?sslverify=full", {"check"}).run(), 2,
                    {"sslverify is 1 or 0"}));
}

// The part of the password that is spelt alike in every kind of address.
constexpr const char* kSecret = "tr0mbone";

struct Password : Address {
  Password() { source.run("ALTER ROLE " + login + " SUPERUSER"); }

  // Runs a command that must not let the password out.
  static Result discreetly(const Command& command, int code) {
    Result result = command.run();
    EXPECT_TRUE(exits(result, code));
    EXPECT_FALSE(mentions(result.out + result.err, {kSecret}));
    return result;
  }

  static std::string control_rows(Database& database) {
    std::string rows;
    for (const std::string& table : database.tables())
      rows += database.text("SELECT * FROM " + table);
    return rows;
  }

  void replicate_discreetly(const std::string& from, Database& copy, const std::string& to) {
    discreetly(capture_command(from, {"register", "--all"}), 0);
    discreetly(subscribe_command(from, to), 0);
    discreetly(capture_command(from, {"run", "--once"}), 0);
    discreetly(apply_command(to, {"run", "--once", "--source", from}), 0);
    EXPECT_TRUE(same_tables(source, copy));
    EXPECT_FALSE(mentions(control_rows(source) + control_rows(copy), {kSecret}));
  }

  const std::string password = std::string("@/") + kSecret;
  const std::string in_url = std::string(":%40%2F") + kSecret;
  const std::string login = source.create_user(password);
};

TEST_F(Password, InAUrlReachesNoOutputAndNoTable) {
  Database copy(Engine::MariaDb);
  const std::string writer = copy.create_user(password);
  copy.run("GRANT ALL ON " + copy.name() + ".* TO " + writer);
  replicate_discreetly(source.url(login + in_url), copy, copy.url(writer + in_url));
}

TEST_F(Password, InAUrlsQueryReachesNoOutputAndNoTable) {
  replicate_discreetly(source.url(login) + "?password=" + in_url.substr(1), target, target.url());
}

TEST_F(Password, InAnOdbcStringReachesNoOutputAndNoTable) {
  std::string address = source.odbc_url() + ";PWD=" + password;
  address.replace(address.find("UID=postgres"), 12, "UID=" + login);
  replicate_discreetly(address, target, target.url());
}

TEST_F(Password, InAMariadbUrlsQueryServesTheBinaryLogToo) {
  Database shop(Engine::MariaDb);
  shop.run(kItems);
  const std::string reader = shop.create_user(password);
  shop.run("GRANT ALL ON *.* TO " + reader);
  const std::string from = shop.url(reader) + "?password=" + in_url.substr(1);
  discreetly(capture_command(from, {"register", "--all"}), 0);
  discreetly(subscribe_command(from, target), 0);
  EXPECT_TRUE(exits(try_replicate(from, target, {"--source", from}), 0));
  EXPECT_TRUE(same_tables(shop, target));
}

TEST_F(Password, FromAConfigFileReachesAnOdbcDriverUndecoded) {
  source.run("ALTER ROLE " + login + " PASSWORD 'a+b%41'");
  std::string address = source.odbc_url();
  address.replace(address.find("UID=postgres"), 12, "UID=" + login);
  write_file(folder / "conf", "source-password = a+b%41\n");
  capture_command(address, {"register", "--all", "--config", folder / "conf"}).must();
  EXPECT_EQ(registered(source), "item");
}

TEST_F(Password, OfAConfigFilesAddressGoesToNoOther) {
  write_file(folder / "conf",
             "source = " + source.url(login) + "\nsource-password = '" + password + "'\n");
  const Words check = {"check", "--config", folder / "conf"};
  capture_command(source.url(login), check).must();
  const Database other;
  EXPECT_TRUE(exits(capture_command(other.url(login), check).run(), 2, {"no password"}));
}

TEST_F(Password, IsInNoErrorEither) {
  discreetly(capture_program({"check", "--source " + source.url(login + in_url)}), 2);
  write_file(folder / "conf", std::string("source-password = ") + kSecret);
  EXPECT_TRUE(mentions(
      discreetly(apply_command(target, {"run", "--once", "--config", folder / "conf"}), 2).err,
      {"needs the source too"}));
  const std::string wrong = source.url(login + in_url + "x");
  EXPECT_TRUE(mentions(discreetly(capture_command(wrong, {"register", "--all"}), 2).err, {login}));
  discreetly(capture_command("x" + wrong, {"register", "--all"}), 2);
  discreetly(capture_command(source.url(login + ":a b%" + kSecret), {"register", "--all"}), 2);
  discreetly(capture_program({"register", "--all", "--sorce=" + wrong}), 2);
}

TEST_F(Password, SubscribeWarnsWhenALaterRunCouldNotLogIn) {
  register_tables(source);
  const Result result = discreetly(subscribe_command(source.url(login + in_url), target), 0);
  EXPECT_TRUE(mentions(result.err, {"password", ".pgpass"}));
}

TEST_F(Password, ComesFromThePasswordFileOnLaterRuns) {
  register_tables(source);
  subscribe(source.url(login + in_url), target);
  capture_once(source);
  write_file(folder / ".pgpass", "127.0.0.1:*:*:" + login + ":" + password + "\n");
  permissions(folder / ".pgpass", std::filesystem::perms::owner_read);
  apply_command(target, {"run", "--once"}).with_environment("HOME", folder.path()).must();
  EXPECT_TRUE(same_tables(source, target));
}

}  // namespace
}  // namespace harness
