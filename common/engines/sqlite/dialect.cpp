#include "common/engines/sqlite/dialect.hpp"

#include <unistd.h>

#include <filesystem>

#include "common/base/ranges.hpp"
#include "common/db/file_lock.hpp"
#include "common/engines/sqlite/catalog.hpp"
#include "common/odbc/login.hpp"

namespace synchpoint::sqlite {
namespace {

class SqliteDialect final : public Dialect {
 public:
  Engine engine() const override { return Engine::Sqlite; }
  std::string_view name() const override { return "SQLite"; }

  void prepare_session(Connection& connection) const override {
    try {
      connection.execute("PRAGMA synchronous = FULL");
      connection.execute("PRAGMA cache_size = -32768");  // kB; the default is 2 MB
      connection.query("SELECT count(*) FROM sqlite_schema");
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      throw UsageError("cannot use {}: {}", connection.address().label(), error.what());
    }
  }

  // A source is read once, from one end to the other.
  void prepare_source_session(Connection& connection) const override {
    connection.execute("PRAGMA cache_size = -4096");
  }

  // The driver gives only the primary result code, so one kind stands for every constraint.
  Fault classify(std::string_view /*sqlstate*/, int native_code) const override {
    switch (native_code) {
      case 5:                                  // BUSY
      case 6: return Fault::Contention;        // LOCKED
      case 8:                                  // READONLY
      case 14: return Fault::Denied;           // CANTOPEN
      case 10:                                 // IOERR
      case 13: return Fault::NoSpace;          // FULL
      case 18:                                 // TOOBIG
      case 20: return Fault::BadValue;         // MISMATCH
      case 19: return Fault::UniqueViolation;  // CONSTRAINT
      default: return Fault::Other;
    }
  }

  KeyValues odbc_attributes() const override {
    return {{"StepAPI", "1"},
            {"Timeout", "10000"},
            {"NoTXN", "1"},
            {"FKSupport", "0"},
            {"SyncPragma", "FULL"}};
  }

  std::optional<std::string> byte_length(const std::string& value, bool is_text) const override {
    return fmt::format("CASE typeof({0}) WHEN '{1}' THEN length(CAST({0} AS BLOB)) END", value,
                       is_text ? "text" : "blob");
  }

  bool replaces_views() const override { return false; }

  std::optional<std::string> file_of(Connection& connection) const override {
    return connection.query_value("SELECT file FROM pragma_database_list WHERE name = 'main'")
        .value_or("");
  }

  // IMMEDIATE takes the one write lock, which leaves no row to lock.
  Strings begin_statements(Access access) const override {
    return {access == Access::Write ? "BEGIN IMMEDIATE" : "BEGIN"};
  }
  std::string_view row_lock_clause() const override { return ""; }

  ControlTableWords control_table_words() const override {
    return {"", "TEXT", "TEXT", "TEXT", "INTEGER PRIMARY KEY", ""};
  }

  bool table_exists(Connection& connection, const TableName& name) const override {
    return stored_name(connection, name).has_value();
  }

  Strings tables_beside_control(Connection& connection) const override {
    return connection.query_column("SELECT name FROM sqlite_schema WHERE type = 'table'");
  }

  bool name_is_taken(Connection& connection, const TableName& name) const override {
    return connection.query_flag("SELECT 1 FROM sqlite_schema WHERE name = ? COLLATE NOCASE",
                                 {name.table});
  }

  std::optional<TableShape> describe(Connection& connection, const TableName& name) const override {
    return describe_table(connection, name);
  }

  std::optional<TableShape> describe_source(Connection& connection,
                                            const TableName& name) const override {
    return describe_as_source(connection, name);
  }

  std::unique_ptr<Lock> try_lock(Connection& connection, const std::string& name) const override {
    const auto database =
        connection.query_value("SELECT file FROM pragma_database_list WHERE name = 'main'");
    // Not the database itself: closing any descriptor of that would drop SQLite's own locks.
    return try_file_lock(database.value_or("") + "-synchpoint.lock", name);
  }
};

}  // namespace

const Dialect& dialect() {
  static const SqliteDialect kDialect;
  return kDialect;
}

KeyValues source_login(const Address& address) {
  KeyValues login = odbc_login(address, IfMissing::Fail);
  // The driver always sets a mode, and SQLite takes one that it does not know for a question.
  find_by(login, &KeyValues::value_type::first, "JournalMode")->second = "unchanged";
  return login;
}

KeyValues odbc_login(const Address& address, IfMissing if_missing) {
  const std::filesystem::path file = address.location();
  const std::string driver = odbc::find_driver("SQLite3", "libsqliteodbc");
  if (!std::filesystem::is_directory(file.parent_path())) {
    throw UsageError("cannot open {}: create the directory {} first", address.label(),
                     file.parent_path().string());
  }
  if (if_missing == IfMissing::Fail && !std::filesystem::exists(file)) {
    throw UsageError(
        "{} does not exist. Check the path. If it is a target, 'synchpoint-apply subscribe' "
        "creates it.",
        address.label());
  }
  // WAL, so that readers of the file and Apply never wait for each other.
  return {{"DRIVER", driver}, {"Database", file.string()}, {"JournalMode", "WAL"}};
}

}  // namespace synchpoint::sqlite
