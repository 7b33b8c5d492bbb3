#include "tests/support/database.hpp"

#include <algorithm>
#include <iostream>

namespace harness {

Database::Database(Engine engine, const std::string& options)
    : Database(engine, engine == Engine::Sqlite ? 0 : pooled_port(engine), options) {
  pooled_ = engine != Engine::Sqlite;
}

Database::Database(const Server& server, const std::string& options)
    : Database(server.engine(), server.port(), options) {}

Database::Database(const Server& replica, const Database& original)
    : engine_(replica.engine()), port_(replica.port()), name_(original.name()) {}

Database::Database(Engine engine, int port, const std::string& options)
    : engine_(engine),
      port_(port),
      options_(options),
      name_(engine == Engine::Sqlite ? (folder_ / "copy.db").string() : unique_name("db")) {
  create();
}

Database::~Database() {
  try {
    // A private server goes as a whole, and may be down by now.
    if (pooled_) drop();
  } catch (const std::exception& error) {
    std::cerr << "could not drop " << name_ << ": " << error.what() << "\n";
  }
}

void Database::create() {
  if (engine_ == Engine::Sqlite) return;
  if (engine_ == Engine::Clickhouse) return run_on_shards("CREATE DATABASE " + name_, "system");
  const auto server = connect_to_server();
  std::string sql = "CREATE DATABASE " + name_ + " " + options_;
  if (engine_ == Engine::Postgres) {
    sql += " TEMPLATE template0";
    // Quicker than the default, which writes the whole template to the log.
    const int version = std::stoi(to_text(server->run("SHOW server_version_num")));
    if (version >= 150000) sql += " STRATEGY file_copy";
  }
  server->run(sql);
}

void Database::drop() {
  disconnect();
  if (engine_ == Engine::Clickhouse) return run_on_shards("DROP DATABASE " + name_, "system");
  if (engine_ == Engine::Sqlite) {
    for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(name_ + suffix);
    return;
  }
  const auto server = connect_to_server();
  require(eventually([&] {
    drop_connections(*server);
    server->run("DROP DATABASE " + name_);  // which drops its idle slots
    return true;
  }));
}

void Database::run_on_shards(const std::string& sql, const std::string& database) {
  for (int shard = 0; shard < clickhouse_shards(); ++shard)
    connect_clickhouse(port_ + 2 * shard, database.empty() ? name_ : database)->run(sql);
}

void Database::drop_connections() { drop_connections(*connect_to_server()); }

void Database::drop_connections(Session& server) {
  if (engine_ == Engine::Postgres) {
    server.run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = " +
               quote_text(name_) + " AND application_name <> 'harness'");
    return;
  }
  disconnect();
  const std::string sessions = "SELECT id FROM information_schema.processlist WHERE db = ";
  for (const Row& id : server.run(sessions + quote_text(name_))) {
    try {
      server.run("KILL " + to_text(id));
    } catch (const SqlError&) {
      continue;  // it ended by itself
    }
  }
}

std::unique_ptr<Session> Database::connect_to_server() const {
  return engine_ == Engine::Postgres ? connect_postgres(port_, "postgres")
                                     : connect_mariadb(port_, "");
}

std::unique_ptr<Session> Database::connect(const std::string& user) const {
  if (engine_ == Engine::Postgres) return connect_postgres(port_, name_, user);
  if (engine_ == Engine::MariaDb) return connect_mariadb(port_, name_, user);
  if (engine_ == Engine::Clickhouse) return connect_clickhouse(port_, name_);
  return connect_sqlite(name_);
}

Session& Database::session() {
  if (!session_) session_ = connect();
  return *session_;
}

std::string Database::url(const std::string& login) const {
  if (engine_ == Engine::Sqlite) return "sqlite:" + name_;
  if (engine_ == Engine::Clickhouse) {
    const bool is_cluster = clickhouse_shards() > 1;
    return "clickhouse://" + (login.empty() ? "default" : login) +
           "@127.0.0.1:" + std::to_string(port_) +
           (is_cluster ? ",127.0.0.1:" + std::to_string(port_ + 2) : "") + "/" + name_ +
           (is_cluster ? "?cluster=main" : "");
  }
  const std::string administrator = engine_ == Engine::Postgres ? "postgres" : "root";
  const bool mysql = engine_ == Engine::MariaDb && on_mysql();
  return (mysql ? "mysql" : engine_name(engine_)) + "://" +
         (login.empty() ? administrator : login) + "@127.0.0.1:" + std::to_string(port_) + "/" +
         name_;
}

std::string Database::odbc_url() const {
  if (engine_ == Engine::Sqlite) return "odbc:Driver=SQLite3;Database=" + name_;
  const std::string place = "Server=127.0.0.1;Port=" + std::to_string(port_) + ";Database=" + name_;
  if (engine_ == Engine::MariaDb) return "odbc:Driver={MariaDB Unicode};" + place + ";UID=root";
  return "odbc:Driver={PostgreSQL Unicode};" + place + ";UID=postgres;CommLog=0";
}

std::string Database::create_user(const std::string& password) {
  const std::string user = unique_name("login");
  const auto server = connect_to_server();
  if (engine_ == Engine::MariaDb) {
    server->run("CREATE USER " + user + " IDENTIFIED BY " + quote_text(password));
  } else if (password.empty()) {
    server->run("CREATE USER " + user);
  } else {
    server->run(
        "DO $$ BEGIN CREATE ROLE needs_password;"
        " EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL; END $$");
    server->run("CREATE USER " + user + " IN ROLE needs_password PASSWORD " + quote_text(password));
  }
  return user;
}

std::string Database::control(const std::string& table) const {
  if (control_ != nullptr) {
    const std::string store =
        "ibmsnap_" + to_text(connect()->run("SELECT store_number FROM ibmsnap_control LIMIT 1"));
    return store + (control_->engine() == Engine::Postgres ? ".ibmsnap_" : "_") + table;
  }
  return (engine_ == Engine::Postgres ? "asn.ibmsnap_" : "ibmsnap_") + table;
}

long Database::number(const std::string& sql) {
  const std::string digits = text(sql);
  if (digits.empty() || digits.find_first_not_of("-0123456789") != std::string::npos) {
    throw SqlError("'" + digits + "' is not a number, from: " + sql);
  }
  return std::stol(digits);
}

Words Database::first_column(const std::string& sql) {
  Words words;
  for (const Row& row : run(sql)) words.push_back(row.front().value());
  return words;
}

Words Database::tables() {
  Words names;
  if (engine_ == Engine::Postgres) {
    names = first_column(
        "SELECT concat(nullif(schemaname, 'public') || '.', tablename) FROM pg_tables"
        " WHERE schemaname !~ '^(pg_|information_schema$)'");
  } else if (engine_ != Engine::Sqlite) {
    names = first_column("SHOW TABLES");
  } else if (std::filesystem::exists(name_)) {
    names = first_column(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'");
  }
  std::sort(names.begin(), names.end());
  return names;
}

bool Database::has_table(const std::string& table) {
  const Words names = tables();
  return std::binary_search(names.begin(), names.end(), table);
}

Words Database::columns(const std::string& table) {
  if (engine_ == Engine::Clickhouse) return first_column("DESCRIBE " + table);
  if (engine_ == Engine::MariaDb) return first_column("SHOW COLUMNS FROM " + table);
  if (engine_ == Engine::Postgres) {
    return first_column("SELECT attname FROM pg_attribute WHERE attrelid = " + quote_text(table) +
                        "::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum");
  }
  Words names;
  for (const Row& row : run("PRAGMA table_xinfo(" + table + ")")) names.push_back(*row[1]);
  return names;
}

void Database::back_up() {
  const std::string dump = folder_ / "dump";
  std::filesystem::remove(dump);
  if (engine_ == Engine::Postgres) {
    Command{{postgres_program("pg_dump"), "--no-sync", "--file", dump, url()}}.must();
  } else if (engine_ == Engine::MariaDb) {
    Command{{"mariadb-dump", "--no-defaults", "--host=127.0.0.1", "--port=" + std::to_string(port_),
             "--user=root", "--result-file=" + dump, name_}}
        .must();
  } else {
    run("VACUUM INTO " + quote_text(dump));
  }
}

void Database::restore() { load(folder_ / "dump"); }

void Database::copy_from(Database& original) {
  original.back_up();
  load(original.folder_ / "dump");
}

void Database::load(const std::string& dump) {
  drop();
  create();
  if (engine_ == Engine::Postgres) {
    Command{{postgres_program("psql"), "-X", "-v", "ON_ERROR_STOP=1", "-f", dump, url()}}.must();
  } else if (engine_ == Engine::MariaDb) {
    Command{{"mariadb", "--no-defaults", "--host=127.0.0.1", "--port=" + std::to_string(port_),
             "--user=root", "--execute=source " + dump, name_}}
        .must();
  } else {
    std::filesystem::copy_file(dump, name_);
  }
}

}  // namespace harness
