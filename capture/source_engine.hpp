#pragma once

#include <memory>
#include <optional>

#include "capture/log_reader.hpp"
#include "common/table_finder.hpp"

namespace synchpoint::capture {

// Something that `check` reports, with its fix.
struct Finding {
  enum class Severity { Note, Warning, Error };

  Severity severity;
  std::string text;
};

using Findings = std::vector<Finding>;

struct SourceTable {
  TableName name;
  bool implied = true;  // --all and --match take it; a partition comes with its parent
  bool logged = true;
};

// What became of a registered table since its fingerprint was taken.
struct Inspection {
  std::optional<TableShape> shape;  // empty if it was dropped
  std::string fingerprint;
  std::optional<std::string> unlogged_change;  // why its rows may differ from what the log showed
  std::optional<std::string> missed_changes;   // why some of its writes may not be in the log
  bool types_changed = false;                  // the definition of a type that it uses
};

// All that Capture asks of one engine, on one connection that must outlive it.
class SourceEngine {
 public:
  virtual ~SourceEngine() = default;

  virtual std::vector<SourceTable> user_tables() = 0;
  virtual Strings search_path() = 0;
  virtual Findings check_server() = 0;
  virtual Findings check_table(const Registration& planned) = 0;

  // Creates the control tables, within the caller's transaction.
  virtual void install() = 0;
  virtual void uninstall() = 0;
  // The type of the CD column for a source column.
  virtual std::string cd_type(const ColumnType& type) const = 0;
  virtual std::string_view cd_table_options() const = 0;
  virtual size_t max_name_bytes() const = 0;

  // Makes the log carry what the registration needs, within the caller's transaction, and returns
  // the first fingerprint. `notes` gets what was done to the user's table.
  virtual std::string start_logging(const Registration& planned, Strings& notes) = 0;
  // Puts the table back as it was. Returns the statements that this role may not run.
  virtual Strings stop_logging(const Registration& registration) = 0;
  // What the tables' owner must run so that a role that owns nothing can register them.
  virtual Strings owner_statements(const std::vector<Registration>& planned) = 0;
  // Tells tables apart, whatever they are called: of the one now so named, or the one registered.
  virtual std::optional<int64_t> table_id(const TableName& name) = 0;
  virtual int64_t table_id(const Registration& registration) const = 0;

  // The registrations whose tables no longer match their fingerprints. Cheap.
  virtual std::vector<int> changed_registrations(const Registrations& all) = 0;
  // Also mends what keeps the log from carrying the table's changes; throws Error if it cannot.
  virtual Inspection inspect(const Registration& registration) = 0;
  // The ids under which the log carries the table's changes: its own, or its partitions'.
  virtual std::vector<int64_t> log_ids(const Registration& registration) const = 0;

  // Forgets any earlier place in the log, and keeps the log from the returned position on.
  virtual LogPosition start_log() = 0;
  // Throws LogLost unless the log goes on from exactly this position.
  virtual std::unique_ptr<LogReader> open_log(LogPosition from) = 0;
  virtual LogPosition end_of_log() = 0;
  virtual std::string spell(LogPosition position) const = 0;
  virtual LogPosition parse(std::string_view position) const = 0;
  // Transactions that began before now may have written changes that the log does not carry.
  virtual std::string writer_horizon() = 0;
  // A commit reaches the log a moment before other sessions can see it.
  virtual void await_visible(const LogTransaction& transaction) = 0;
};

// A connection to a source, with its engine. Throws UsageError if that cannot be a source.
struct Source {
  explicit Source(const Address& address);

  std::unique_ptr<Connection> connection;
  std::unique_ptr<SourceEngine> engine;
};

}  // namespace synchpoint::capture
