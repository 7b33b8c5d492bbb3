#pragma once

#include <compare>
#include <span>
#include <string>
#include <vector>

#include "common/base/stop.hpp"
#include "common/control/cascade.hpp"
#include "common/source/log_position.hpp"
#include "common/source/register_engine.hpp"

namespace synchpoint::capture {

struct LogTransaction {
  int64_t id = 0;
  Timestamp commit_time;
};

struct LogColumn {
  std::string name;
  int64_t type_id = 0;       // ColumnType::log_id
  bool in_identity = false;  // the log gives its old value

  bool operator==(const LogColumn&) const = default;
};

// A table, or one partition, as it was at this point of the log.
struct LogTable {
  int64_t id = 0;
  TableName name;
  std::vector<LogColumn> columns;
  bool in_any_order = false;  // otherwise columns keep their order, and new ones come last

  bool operator==(const LogTable&) const = default;
};

struct LogValue {
  Field field;
  bool omitted = false;  // a large value that the update did not touch
};

// The values are in the order of the LogTable's columns, and valid only during the call.
struct LogChange {
  int64_t table_id = 0;
  Operation operation = Operation::Insert;
  std::span<const LogValue> before;  // empty for an update that kept the row's identity
  bool before_is_whole = false;      // otherwise it has the identity alone
  std::span<const LogValue> after;
};

// Hears committed transactions, whole and in commit order. A table is described before its first
// change, and again if it may have been altered.
class LogListener {
 public:
  virtual ~LogListener() = default;
  virtual void on_begin(const LogTransaction& transaction) = 0;
  virtual void on_table(const LogTable& table) = 0;
  virtual void on_change(const LogChange& change) = 0;
  virtual void on_truncate(std::span<const int64_t> table_ids) = 0;
  // The transaction has named who made it, by other means than a signal.
  virtual void on_actor(std::string_view /*name*/) {}
  virtual void on_commit(LogPosition end) = 0;
};

// A change to a row that foreign keys may have passed on to other rows.
struct LogCascade {
  TableName parent;
  NamedValues before;  // of the columns that keys refer to, as far as they can be spelt
  std::optional<NamedValues> after;   // empty for a delete
  std::vector<int> registration_ids;  // that it may have reached
};

// Throws Failure if the table can no longer be captured.
using Inspector = std::function<Inspection(const Registration&)>;

// Hears what a log that shows statements has to say of registered tables.
class CatalogListener {
 public:
  virtual ~CatalogListener() = default;
  // As of this point of the log, but perhaps without those that are not captured yet.
  virtual const Registrations& registrations() = 0;
  // Changes whenever their names or columns may have.
  virtual int register_version() const = 0;
  // Makes registrations() complete, until the next commit.
  virtual void hold_register() = 0;
  virtual bool captures(int64_t table_id) = 0;

  // No row of these tables may have been passed on since the last confirmation.
  virtual void on_altered(const std::vector<int>& registration_ids, const Inspector& inspect) = 0;
  // The table's rows have changed in a way that the log does not show.
  virtual void on_unlogged(int registration_id, const std::string& reason) = 0;
  // The same, where a history can no longer be trusted either.
  virtual void on_missed(int registration_id, const std::string& reason) = 0;
  // Another server has taken the source's place.
  virtual void on_failover() = 0;
  // Within a transaction that the LogListener has heard begin.
  virtual void on_cascade(const LogCascade& cascade) = 0;
};

class LogReader {
 public:
  virtual ~LogReader() = default;

  // Passes on at most one event. Returns false if nothing came within `wait`.
  virtual bool read(LogListener& listener, Duration wait) = 0;
  // Every transaction that committed before this position has been passed on whole.
  virtual LogPosition position() const = 0;
  // What RESTART must hold to go on from there.
  virtual std::string bookmark() const = 0;
  // What else it must hold, to tell that the log there is still the same. A source that keeps
  // RESTART itself needs nothing, since that would have gone the way of its log.
  virtual std::optional<std::string> proof() const { return std::nullopt; }
  // Before signals are answered that the log has not shown.
  virtual void expect_signals() {}
  // Whether it has yet to pass on something that it has found, wherever position() is.
  virtual bool has_work_in_hand() const { return false; }
  // Whether reading can go on only after confirm().
  virtual bool awaits_confirmation() const = 0;
  // Lets the engine discard its log up to a position that RESTART durably holds.
  virtual void confirm(LogPosition position) = 0;
  // Makes sure that the engine has heard the last confirmation.
  virtual void close() = 0;
};

}  // namespace synchpoint::capture
