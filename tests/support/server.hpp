#pragma once

#include <array>
#include <ostream>
#include <string>

#include "tests/support/process.hpp"

namespace harness {

enum class Engine { Postgres, MariaDb, Sqlite, Clickhouse };
// Those that every run has.
constexpr std::array<Engine, 3> kEngines = {Engine::Postgres, Engine::MariaDb, Engine::Sqlite};

// "postgresql", "mariadb", "sqlite" or "clickhouse".
std::string engine_name(Engine engine);
std::ostream& operator<<(std::ostream& stream, Engine engine);

// Whether MySQL stands in for MariaDB, as under scripts/test --mysql.
bool on_mysql();

// How many servers make a ClickHouse under scripts/test --clickhouse. Otherwise 0.
int clickhouse_shards();

// The port of a running server that the tests use one after another. While this process lives no
// other test uses it, so a test's Capture reads only that test's log.
int pooled_port(Engine engine);

// A server of the test's own, which must outlive its Databases. It is for tests that stop, restore
// or reconfigure one, or that need a second.
class Server {
 public:
  // Settings are NAME=VALUE.
  explicit Server(Engine engine = Engine::Postgres, const Words& settings = {});
  // A PostgreSQL standby, which reads a new physical slot of that name.
  Server(const Server& primary, const std::string& slot, const Words& settings);
  ~Server();

  Engine engine() const { return engine_; }
  int port() const { return port_; }

  void start();
  void stop();
  void crash();
  void crash_shard(int number);
  // A MariaDB server keeps its connections, and answers none.
  void freeze(bool is_frozen);

  // Copy the server's files aside, and put them back. Both restart it.
  void back_up();
  void restore();

 private:
  Engine engine_;
  Scratch folder_;
  int port_ = 0;
};

}  // namespace harness
