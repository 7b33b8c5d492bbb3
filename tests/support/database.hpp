#pragma once

#include <memory>
#include <string>

#include "tests/support/server.hpp"
#include "tests/support/session.hpp"

namespace harness {

// A new, empty database, dropped with its slots on destruction. A SQLite file does not exist until
// something opens it. The test's own SQL runs as the administrator.
class Database {
 public:
  // `options` follow CREATE DATABASE and the name.
  explicit Database(Engine engine = Engine::Postgres, const std::string& options = "");
  explicit Database(const Server& server, const std::string& options = "");
  // Makes none: it is `original` as a private server that replicates it has it.
  Database(const Server& replica, const Database& original);
  ~Database();

  Engine engine() const { return engine_; }
  int port() const { return port_; }
  const std::string& name() const { return name_; }  // for SQLite, the file's path

  // Addresses for the programs. `login` is "user" or "user:password"; by default the administrator.
  std::string url(const std::string& login = "") const;
  std::string odbc_url() const;

  // From now on the programs are given that distribution database whenever this is their source.
  void distribute_to(Database& distribution) { distribution_ = &distribution; }
  const Database* distribution() const { return distribution_; }
  // The one that has its control tables, as a source.
  Database& store() { return distribution_ != nullptr ? *distribution_ : *this; }

  // For ClickHouse: where its control tables will be, and a statement for each of its shards.
  void keep_control_in(Database& control) { control_ = &control; }
  Database& control_store() { return control_ != nullptr ? *control_ : *this; }
  void run_on_shards(const std::string& sql, const std::string& database = "");

  // Makes a login that has no rights yet, and returns its name.
  std::string create_user(const std::string& password = "");

  // A control table's name on this engine, from the part after "ibmsnap_".
  std::string control(const std::string& table) const;

  Rows run(const std::string& sql) { return session().run(sql); }
  std::string text(const std::string& sql) { return to_text(run(sql)); }
  long number(const std::string& sql);
  long count(const std::string& from) { return number("SELECT count(*) FROM " + from); }

  // Every table's name, sorted, with its schema unless that is the default one.
  Words tables();
  bool has_table(const std::string& table);
  // In their order. `table` is spelt as in SQL.
  Words columns(const std::string& table);

  Session& session();                                                    // the one that run() uses
  std::unique_ptr<Session> connect(const std::string& user = "") const;  // another
  void disconnect() { session_.reset(); }  // the next statement connects anew

  // Ends the programs' sessions in this database, as a network failure would.
  void drop_connections();

  // Dump the database aside, and go back to that dump.
  void back_up();
  void restore();
  // Becomes a copy of another of its engine, by way of a dump.
  void copy_from(Database& original);

 private:
  Database(Engine engine, int port, const std::string& options);
  std::unique_ptr<Session> connect_to_server() const;
  Words first_column(const std::string& sql);
  void drop_connections(Session& server);
  void create();
  void drop();
  void load(const std::string& dump);

  Engine engine_;
  int port_;
  bool pooled_ = false;
  Database* distribution_ = nullptr;
  Database* control_ = nullptr;
  std::string options_;
  Scratch folder_;
  std::string name_;
  std::unique_ptr<Session> session_;
};

}  // namespace harness
