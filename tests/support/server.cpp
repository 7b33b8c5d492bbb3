#include "tests/support/server.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

namespace harness {
namespace {

Command server_script(const Words& words) {
  return Command{Words{source_folder() / "scripts/lib/server"} + words}
      .with_environment("PG_BIN", servers_folder() / "postgresql-bin")
      .with_environment("MYSQL_BIN", servers_folder() / "mysql-bin")
      .with_environment("PREPARED", servers_folder() / "prepared");
}

void create_server(Engine engine, const Path& folder, const Words& settings = {}) {
  const std::string flavour =
      engine == Engine::MariaDb && on_mysql() ? "mysql" : engine_name(engine);
  const Words shards = engine == Engine::Clickhouse
                           ? Words{"shards=" + std::to_string(clickhouse_shards())}
                           : Words();
  server_script(Words{"create", flavour, folder} + shards + settings).must(2 * kPatience);
}

// Takes the first number that no running test has. The lock ends with this process.
int claim_number() {
  for (int number = 1;; ++number) {
    const Path lock = servers_folder() / ("lock-" + std::to_string(number));
    const int file = open(lock.c_str(), O_CREAT | O_RDONLY | O_CLOEXEC, 0600);
    if (file < 0) throw std::system_error(errno, std::generic_category(), lock);
    if (flock(file, LOCK_EX | LOCK_NB) == 0) return number;
    close(file);
  }
}

}  // namespace

std::string engine_name(Engine engine) {
  constexpr std::array kNames = {"postgresql", "mariadb", "sqlite", "clickhouse"};
  return kNames.at(static_cast<size_t>(engine));
}

std::ostream& operator<<(std::ostream& stream, Engine engine) {
  return stream << engine_name(engine);
}

bool on_mysql() { return exists(servers_folder() / "mysql-bin"); }

int clickhouse_shards() {
  const char* given = std::getenv("SYNCHPOINT_TEST_SHARDS");
  return given != nullptr ? std::stoi(given) : 0;
}

int pooled_port(Engine engine) {
  static const int kNumber = claim_number();
  const int number = engine == Engine::Clickhouse ? 100 * clickhouse_shards() + kNumber : kNumber;
  const Path folder = servers_folder() / (engine_name(engine) + "-" + std::to_string(number));
  if (!exists(folder / "port")) {
    remove_all(folder);
    create_server(engine, folder);
    server_script({"start", folder}).must();
  }
  return std::stoi(read_file(folder / "port"));
}

Server::Server(Engine engine, const Words& settings) : engine_(engine) {
  create_server(engine, folder_.path(), settings);
  start();
  port_ = std::stoi(read_file(folder_ / "port"));
}

Server::Server(const Server& primary, const std::string& slot, const Words& settings)
    : engine_(Engine::Postgres) {
  server_script(Words{"follow", folder_.path(), std::to_string(primary.port()), slot} + settings)
      .must(2 * kPatience);
  start();
  port_ = std::stoi(read_file(folder_ / "port"));
}

Server::~Server() {
  try {
    crash();
  } catch (const std::exception& error) {
    std::cerr << "could not stop a private server: " << error.what() << "\n";
  }
}

void Server::start() { server_script({"start", folder_.path()}).must(); }

void Server::stop() { server_script({"stop", folder_.path()}).must(); }

void Server::crash() { server_script({"crash", folder_.path()}).must(); }

void Server::crash_shard(int number) {
  server_script({"crash", folder_.path(), std::to_string(number)}).must();
}

void Server::freeze(bool is_frozen) {
  kill(std::stoi(read_file(folder_ / "pid")), is_frozen ? SIGSTOP : SIGCONT);
}

void Server::back_up() {
  stop();
  remove_all(folder_ / "backup");
  Command{{"cp", "-a", folder_ / "data", folder_ / "backup"}}.must();
  start();
}

void Server::restore() {
  crash();
  remove_all(folder_ / "data");
  Command{{"cp", "-a", folder_ / "backup", folder_ / "data"}}.must();
  start();
}

}  // namespace harness
