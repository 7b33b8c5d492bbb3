#pragma once

#include "common/db/dialect.hpp"
#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

constexpr const char* kDefinitionsLock = "capture definitions";

// Keeps other commands that define things out, waiting its turn.
std::unique_ptr<Lock> lock_definitions(Connection& source);

// The lock that makes a Capture the only one. Null if another holds it.
std::unique_ptr<Lock> try_lock_capture(Connection& source);

// Creates the control tables and views, empty, within the caller's transaction.
void create_store(Source& source);
// The same in a transaction of its own, with their first rows.
void install(Source& source);
// Before each commit Capture asks the source about its catalogue, which is nearly all that a source
// with a distribution database does for us but decode. So there the default interval is longer.
void spare_the_source(Connection& store);

// Begins to keep the log, unless that was done before. Separate from install() because it cannot
// be part of a transaction, and so may have been interrupted.
void start_log_once(Source& source);

// Capture has given a registration the name of one that was being made. A new plan will do.
class NameTaken : public TryLater {
 public:
  explicit NameTaken(const TableName& name)
      : TryLater("a table was renamed to {} just now. Repeat this command.", to_string(name)) {}
};

// In one transaction, as Capture would.
void rename_registrations(Source& source, const std::map<int, TableName>& new_names);
// Registers a table in one transaction. Returns notes on what was done to it. Throws NameTaken.
// Call drop_stray_cd_tables first, once for any number of tables.
Strings store_registration(Source& source, Registration& planned,
                           const std::optional<Registration>& replaced);

// Puts tables back as they were, each in a transaction, and removes their registrations, CD tables
// and prune rows.
void remove_registrations(Source& source, const std::vector<Registration>& registrations);

// Gives a copy of a source an id of its own. It forgets the original's sets.
void give_new_id(Connection& source);
// Removes all that Capture has made at the source.
void uninstall(Source& source);

// Runs one short transaction that locks a user's table, trying again while the table is busy.
void retry_while_busy(const TableName& table, const std::function<void()>& attempt);

}  // namespace synchpoint::capture
