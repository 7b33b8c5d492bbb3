// Servers that demand a password and TLS, as source and as target, by every kind of address.

#include <deque>

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

// The part of the password that is spelt alike in every kind of address.
const std::string kSecret = "tr0mbone";
const std::string kPassword = kSecret + "@/:?# %;{}=+&é";
const std::string kInUrl = kSecret + "%40%2F%3A%3F%23%20%25%3B%7B%7D%3D%2B%26%C3%A9";

bool has_ipv6_loopback() {
  return exists(Path("/proc/net/if_inet6")) &&
         mentions(read_file("/proc/net/if_inet6"), {std::string(31, '0') + "1 "});
}

struct Pair {
  explicit Pair(const Server& server) : source(server), target(server) {
    source.run(kItems);
    target.session();
  }
  Database source;
  Database target;
};

struct SecureServer : testing::TestWithParam<Engine> {
  SecureServer() {
    for (int made = 0; made < 3; ++made) pairs.emplace_back(server);
    Database& admin = pairs[0].source;
    login = admin.create_user(kPassword);
    if (is_postgres) {
      admin.run("ALTER ROLE " + login + " SUPERUSER");
      folder = admin.text("SHOW unix_socket_directories");
    } else {
      admin.run("GRANT ALL ON *.* TO " + login);
      folder = Path(admin.text("SELECT @@socket")).parent_path();
      admin.run("SET GLOBAL require_secure_transport = ON");  // the test's own sessions are open
    }
  }

  std::string url(const Database& database, const std::string& host, const std::string& options,
                  const std::string& password = kInUrl) const {
    return engine_name(GetParam()) + "://" + login + ":" + password + "@" + host + ":" + port +
           "/" + database.name() + options;
  }

  std::string verified_by(const std::string& authority) const {
    return (is_postgres ? "?sslmode=verify-full&sslrootcert=" : "?sslverify=true&sslca=") +
           (folder / authority).string();
  }

  std::string odbc_url(const Database& database, const std::string& authority) const {
    const std::string file = folder / authority;
    return std::string("odbc:Driver={") + (is_postgres ? "PostgreSQL" : "MariaDB") +
           " Unicode};Server=127.0.0.1;Port=" + port + ";Database=" + database.name() +
           ";UID=" + login + ";PWD={" + kSecret + "@/:?# %;{}}=+&é};" +
           (is_postgres ? "CommLog=0;SSLmode=verify-full;pqopt={sslrootcert=" + file + "}"
                        : "SSLVERIFY=1;SSLCA=" + file);
  }

  Command logged(const Command& command) const {
    return {command.words + Words{"--log-level", "debug", "--log-file", scratch / "log"}};
  }

  void expect_discreet(const Result& result, int code, const Words& words = {}) const {
    EXPECT_TRUE(exits(result, code, words));
    EXPECT_FALSE(mentions(result.out + result.err + read_file(scratch / "log"), {kSecret}));
  }

  // A first copy after a single run of Capture, and then changes that a daemon streams.
  void expect_replication(Pair& pair, const std::string& from, const std::string& to) const {
    const Command apply = apply_command(to, {"run", "--once", "--source", from});
    for (const Command& command :
         {capture_command(from, {"register", "--all"}), subscribe_command(from, to),
          capture_command(from, {"run", "--once"}), apply}) {
      expect_discreet(logged(command).run(), 0);
    }
    EXPECT_TRUE(same_tables(pair.source, pair.target));

    Process capture = logged(capture_command(from, {"run"})).start();
    pair.source.run("INSERT INTO item VALUES (3, repeat('ladle', 9000), 1)");
    pair.source.run("DELETE FROM item WHERE id = 1");
    expect_discreet(logged({apply.words + Words{"--catch-up"}}).run(), 0);
    expect_discreet(capture.stop(), 0);
    EXPECT_TRUE(same_tables(pair.source, pair.target));

    expect_discreet(logged(apply_command(to, {"export", "--set", "main"})).run(), 0, {login});
    for (Database* database : {&pair.source, &pair.target}) {
      for (const std::string& table : database->tables())
        EXPECT_FALSE(mentions(database->text("SELECT * FROM " + table), {kSecret})) << table;
    }
  }

  void expect_replication_at(Pair& pair, const std::string& host,
                             const std::string& options) const {
    expect_replication(pair, url(pair.source, host, options), url(pair.target, host, options));
  }

  // Daemons, which would wait for ever if they took the refusal for a server that is away.
  void expect_refusal(const std::string& address, const Words& words) const {
    expect_discreet(logged(capture_command(address, {"run"})).run(), 2, words);
    expect_discreet(logged(apply_command(address, {"run"})).run(), 2, words);
  }

  const bool is_postgres = GetParam() == Engine::Postgres;
  const Server server{GetParam(), {"--secure"}};
  const std::string port = std::to_string(server.port());
  const Scratch scratch;
  std::deque<Pair> pairs;
  std::string login;
  Path folder;  // has the socket and the certificates
};

INSTANTIATE_TEST_SUITE_P(, SecureServer, testing::Values(Engine::Postgres, Engine::MariaDb),
                         testing::PrintToStringParamName());

SLOW_SUITE(SecureServer);

TEST_P(SecureServer, IsReachedByVerifiedTlsSocketAndIpv6AndNoPasswordGetsOut) {
  const std::string verified = verified_by("ca.pem");
  const Database& any = pairs[0].source;
  expect_refusal(url(any, "127.0.0.1", verified_by("other-ca.pem")), {"certificate", "CA"});
  expect_refusal(odbc_url(any, "other-ca.pem"), {"certificate", "CA"});
  expect_refusal(url(any, "127.0.0.1", verified_by("missing.pem")), {"TLS options"});
  expect_refusal(url(any, "localhost", verified), {"certificate", "names this host"});
  expect_refusal(url(any, "127.0.0.1", verified, kSecret), {"password"});
  expect_refusal(
      url(any, "127.0.0.1", is_postgres ? "?sslmode=disable" : "?forcetls=0&sslverify=0"),
      {is_postgres ? "no encryption" : "demands TLS"});

  expect_replication_at(pairs[0], "127.0.0.1", verified);
  pairs[0].source.run("DELETE FROM item WHERE id = 2");
  const std::string from = url(any, "127.0.0.1", verified);
  expect_discreet(try_replicate(from, odbc_url(pairs[0].target, "ca.pem"), {"--source", from}), 0);
  EXPECT_TRUE(same_tables(pairs[0].source, pairs[0].target));

  expect_replication_at(
      pairs[1], "",
      is_postgres ? "?host=" + folder.string() : "?socket=" + (folder / "socket").string());

  if (!has_ipv6_loopback()) GTEST_SKIP() << "all but IPv6 was tested: this machine has no ::1";
  expect_replication_at(pairs[2], "[::1]", verified);
}

TEST_P(SecureServer, GetsTlsUnaskedAndNoOptionFileWeakensWhatIsAsked) {
  if (is_postgres) GTEST_SKIP() << "libpq has its own rules";
  Pair& pair = pairs[0];
  // The server turns away whoever comes without TLS.
  expect_replication(pair, url(pair.source, "127.0.0.1", ""), url(pair.target, "127.0.0.1", ""));

  write_file(scratch / ".my.cnf",
             "[client]\nssl-verify-server-cert=0\nssl-ca=" + (folder / "ca.pem").string() +
                 "\npassword='" + kPassword + "'\n");
  for (const auto& [authority, code] : {std::pair{"ca.pem", 0}, {"other-ca.pem", 2}}) {
    const std::string end = "?sslca=" + (folder / authority).string();
    const auto at_home = [&](const Command& command) {
      return command.with_environment("HOME", scratch / "").run();
    };
    EXPECT_TRUE(exits(at_home(capture_command(pair.source.url(login) + end, {"check"})), code));
    EXPECT_TRUE(exits(
        at_home(apply_command(pair.target.url(login) + end, {"export", "--set", "main"})), code));
  }
}

}  // namespace
}  // namespace harness
