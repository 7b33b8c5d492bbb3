#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/base/error.hpp"
#include "common/base/stop.hpp"
#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint {

enum class Access {
  Write,
  Snapshot,  // read only, and every statement sees the same moment
};

// A named lock, held until this is destroyed or its process or session ends.
// It must not outlive the connection that took it.
class Lock {
 public:
  virtual ~Lock() = default;
};

// The engine's words for the placeholders of the scripts that all engines share.
struct ControlTableWords {
  std::string_view schema;  // with its dot; may be empty
  std::string_view name;
  std::string_view long_text;
  std::string_view timestamp;
  std::string_view serial_key;
  std::string_view options;
  std::string_view deferred;  // after a unique constraint that is to be checked at the commit
  bool numbers_rows = true;   // if not, whoever inserts a row gives it its serial key
  bool upper_case = false;    // the catalogue has unquoted names so
  std::string_view
      clustered;  // among the options: the primary key holds the rows, and is no extra index
};

// What both programs need to know of an engine's SQL and catalogue. A dialect lives at least as
// long as its connection.
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual Engine engine() const = 0;
  virtual std::string_view name() const = 0;

  // Makes a new session spell values in the common text form, and commit durably.
  virtual void prepare_session(Connection& connection) const = 0;
  // What the sessions at a source need besides.
  virtual void prepare_source_session(Connection& /*connection*/) const {}
  virtual Fault classify(std::string_view sqlstate, int native_code) const = 0;
  // Attributes that the engine's ODBC driver needs; they override the address's.
  virtual KeyValues odbc_attributes(const Address& address) const = 0;
  // Our statements have standard literals, in which a backslash means nothing. This gives the text
  // to send in their place, if that is another.
  virtual std::optional<std::string> respelt(std::string_view /*sql*/) const {
    return std::nullopt;
  }
  // An expression whose value an ODBC driver delivers unaltered.
  virtual std::string exact_text(const std::string& expression) const { return expression; }
  // For a column that only spells a binary string in hex: that string's expression, if the client
  // is to fetch it as it is and spell it itself.
  virtual std::optional<std::string> bytes_behind(const std::string& /*column*/) const {
    return std::nullopt;
  }
  // Whether a warning that an ODBC driver gives for the statement is to be taken for an error.
  virtual bool is_grave_warning(std::string_view /*sqlstate*/, std::string_view /*sql*/) const {
    return false;
  }
  // After a stream through ODBC, for a driver that does not give warnings. Throws DatabaseError if
  // the server may have altered a value.
  virtual void check_warnings(Connection& /*connection*/) const {}
  // Whether a large result must be fetched through DECLARE CURSOR to bound the driver's memory.
  virtual bool needs_cursor() const { return false; }
  // A source's name as the engine can have it; docs/subscribing.md has the rule.
  virtual std::string fit_name(const std::string& name, bool /*is_column*/) const { return name; }
  // What makes a query the cursor `synchpoint`.
  virtual std::string declare_cursor(const std::string& query) const {
    return "DECLARE synchpoint NO SCROLL CURSOR FOR " + query;
  }
  // What stands between an INSERT's columns and its VALUES.
  virtual std::string_view insert_clause() const { return ""; }

  virtual std::string literal(std::string_view text) const { return enquote(text, '\''); }
  // For `validate`'s check of its own reading, and so kept apart from how values are read: the
  // number of a column's values that are not NULL; and the bytes of one string, for text those of
  // its UTF-8, if the engine can tell.
  virtual std::string count_values(const std::string& value) const {
    return "count(" + value + ")";
  }
  virtual std::optional<std::string> byte_length(const std::string& value, bool is_text) const = 0;

  virtual Strings begin_statements(Access access) const = 0;
  // For Transaction. The defaults do it in SQL.
  virtual void begin(Connection& connection, Access access) const;
  virtual void commit(Connection& connection) const { connection.execute("COMMIT"); }
  virtual void roll_back(Connection& connection) const { connection.execute("ROLLBACK"); }
  // If not, a Savepoint that is not kept spoils the whole transaction.
  virtual bool has_savepoints() const { return true; }
  // If not, DDL commits the transaction, and leaves the session outside any.
  virtual bool ddl_is_transactional() const { return true; }
  // What follows a SELECT that locks its rows against other writers. Empty if nothing does.
  virtual std::string_view row_lock_clause() const { return " FOR UPDATE"; }
  // Whether it has CREATE OR REPLACE VIEW.
  virtual bool replaces_views() const { return true; }
  // Whether a source keeps its changes in packs, of which the CD and UOW tables are views.
  virtual bool packs_changes() const { return false; }
  // The path of the database, if that is a file.
  virtual std::optional<std::string> file_of(Connection& /*connection*/) const {
    return std::nullopt;
  }

  virtual ControlTableWords control_table_words() const = 0;

  virtual bool table_exists(Connection& connection, const TableName& name) const = 0;
  // Runs a statement of the user's, whose names mean what they would in a session of the user's.
  virtual void with_users_names(Connection& /*connection*/,
                                const std::function<void()>& run) const {
    run();
  }
  // The names of all tables in the schema that holds the control tables.
  virtual Strings tables_beside_control(Connection& connection) const = 0;
  // By a table, or by anything else that keeps one from being created.
  virtual bool name_is_taken(Connection& connection, const TableName& name) const = 0;
  virtual std::optional<TableShape> describe(Connection& connection,
                                             const TableName& name) const = 0;
  // The same, as a source's table: with its types in the common terms of common_types.hpp.
  virtual std::optional<TableShape> describe_source(Connection& connection,
                                                    const TableName& name) const {
    return describe(connection, name);
  }
  // Lets new rows take the place of deleted ones, where that needs asking. Not in a transaction.
  virtual void reclaim_space(Connection& /*connection*/, const TableName& /*table*/) const {}

  // Whether the server is a standby, or a replica that takes no writes.
  virtual bool is_standby(Connection& /*connection*/) const { return false; }
  // Returns once the standbys that the server names as its successors have all that it has on disk.
  // Throws TryLater if they take long.
  virtual void await_standbys(Connection& /*connection*/) const {}
  // The same for all that can be read there, on disk or not yet. Not within a transaction.
  virtual void secure_commits(Connection& /*connection*/) const {}

  // Null if someone else holds it.
  virtual std::unique_ptr<Lock> try_lock(Connection& connection, const std::string& name) const = 0;

  // The text of sql/ENGINE/NAME.sql, if this engine has that file.
  std::optional<std::string> own_sql(std::string_view name) const;
};

// Every session takes standard quotes.
std::string quote(std::string_view identifier);
std::string quote(const TableName& name);
std::string quote_list(const Strings& identifiers);

// The lock that makes a Capture the only one of its source.
constexpr const char* kCaptureLock = "capture";

// On which Capture says that it has published more.
constexpr const char* kProgressChannel = "synchpoint";

// A program that was killed keeps its lock until the server has noticed.
constexpr Duration kDyingSessionWait{300};

// Null if someone else still holds the lock after `wait`.
std::unique_ptr<Lock> await_lock(Connection& connection, const std::string& name, Duration wait);

// A lock that a statement takes and another releases.
std::unique_ptr<Lock> try_session_lock(Connection& connection, const std::string& take_sql,
                                       std::string release_sql);

// The beginning of a name that the engine cannot have, and a hash of all of it.
std::string shortened_name(const std::string& name);

}  // namespace synchpoint
