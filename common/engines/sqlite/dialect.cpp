#include "common/engines/sqlite/dialect.hpp"

#include <sqlite3.h>
#include <unistd.h>

#include "common/base/ranges.hpp"
#include "common/db/file_lock.hpp"
#include "common/engines/sqlite/catalog.hpp"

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

  Fault classify(std::string_view /*sqlstate*/, int native_code) const override {
    switch (native_code) {
      case SQLITE_CONSTRAINT:  // the ODBC driver does not say which
      case SQLITE_CONSTRAINT_PRIMARYKEY:
      case SQLITE_CONSTRAINT_ROWID:
      case SQLITE_CONSTRAINT_UNIQUE: return Fault::UniqueViolation;
      case SQLITE_CONSTRAINT_FOREIGNKEY: return Fault::ForeignKeyViolation;
      default: break;
    }
    switch (native_code & 0xFF) {  // the primary code
      case SQLITE_BUSY:
      case SQLITE_LOCKED: return Fault::Contention;
      case SQLITE_READONLY:
      case SQLITE_CANTOPEN: return Fault::Denied;
      case SQLITE_IOERR:
      case SQLITE_FULL: return Fault::NoSpace;
      case SQLITE_CONSTRAINT:
      case SQLITE_TOOBIG:
      case SQLITE_MISMATCH: return Fault::BadValue;
      default: return Fault::Other;
    }
  }

  KeyValues odbc_attributes(const Address& /*address*/) const override {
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
    return {.name = "TEXT",
            .long_text = "TEXT",
            .timestamp = "TEXT",
            .serial_key = "INTEGER PRIMARY KEY",
            .clustered = " WITHOUT ROWID"};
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

}  // namespace synchpoint::sqlite
