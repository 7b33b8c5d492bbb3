#include "tests/support/server.hpp"

#include <iostream>

namespace harness {

std::string engine_name(Engine engine) {
  constexpr std::array kNames = {"postgresql", "mariadb", "sqlite"};
  return kNames.at(static_cast<size_t>(engine));
}

std::ostream& operator<<(std::ostream& stream, Engine engine) {
  return stream << engine_name(engine);
}

bool on_mysql() { return read_file(servers_folder() / "mariadb/engine").starts_with("mysql"); }

int shared_port(Engine engine) {
  return std::stoi(read_file(servers_folder() / engine_name(engine) / "port"));
}

Server::Server(Engine engine, const Words& settings) : engine_(engine) {
  if (engine == Engine::MariaDb && on_mysql()) {
    control({"create", "mysql"}, settings)
        .with_environment("MYSQL_BIN", servers_folder() / "mariadb/bin")
        .must(2 * kPatience);
  } else {
    control({"create", engine_name(engine)}, settings).must();
  }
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

Command Server::control(const Words& words, const Words& settings) const {
  const Words script = {source_folder() / "scripts/lib/server"};
  return Command{script + words + Words{folder_.path()} + settings}.with_environment(
      "PG_BIN", postgres_program("initdb").parent_path());
}

void Server::start() { control({"start"}).must(); }

void Server::stop() { control({"stop"}).must(); }

void Server::crash() { control({"crash"}).must(); }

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
