// Capture's work at a SQLite source, which either program does.
//
//   1. Triggers write CD rows under the position of the open unit of work, in ibmsnap_unit.
//   2. A signal row ends that unit, by a trigger, within the sender's transaction.
//   3. keep_up() takes the write lock, so no transaction is under way. It ends the open unit,
//      checks the tallies, follows schema changes, answers signals, and publishes all ended units
//      in one commit.
//
// A crash in 3 leaves the units to the next call.
#pragma once

#include "common/engines/sqlite/tallies.hpp"
#include "common/source/signals.hpp"

namespace synchpoint::capture {

// The part of RegisterEngine that is the same for whichever program keeps the file.
class SqliteRegisterEngine : public virtual RegisterEngine {
 public:
  Strings search_path() override { return {"main"}; }
  std::string cd_type(const ColumnType& type) const override;
  std::string_view cd_table_options() const override { return " WITHOUT ROWID"; }
  size_t max_name_bytes() const override { return 128; }
};

class TriggerCapture {
 public:
  // Only Capture can obey STOP, so Apply leaves that pending.
  enum class Program { Capture, Apply };

  TriggerCapture(Connection& source, Program program)
      : source_(source), program_(program), tallies_(source) {}

  // Within the caller's transaction, if there is one. Takes no lock if there is nothing to do.
  Requests keep_up();
  // The same, as a cold start.
  void begin_anew();
  // Does the slow part of keep_up() beforehand, for a caller that is about to take the write lock.
  void prepare() { tallies_.count_ahead(Tallies::Scope::Due); }

 private:
  bool has_work();
  std::string pending_signals() const;
  void seal(const std::function<void(RegisterEditor&)>& more);
  void follow_tables(RegisterEditor& editor);
  void follow_members(RegisterEditor& editor);
  void start_tallies();

  Connection& source_;
  Program program_;
  SqliteRegisterEngine engine_;
  Tallies tallies_;
  std::string checked_schema_;  // its version, and the register's, when all tables last matched
};

// Ends the open unit, which with `origin` is Apply's own. The caller holds the write lock.
void end_unit(Connection& source, const std::optional<std::string>& origin = {});

}  // namespace synchpoint::capture
