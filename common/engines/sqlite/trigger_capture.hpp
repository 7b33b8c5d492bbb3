// Capture's work at a SQLite source, which either program does.
//
//   1. Triggers write CD rows under the position in ibmsnap_unit. Each change gets a position and a
//      UOW row of its own, since no trigger sees a commit. So whatever a snapshot shows ends at a
//      position, and Apply can read up to there without writing.
//   2. A boundary is a place where no transaction is under way, or where the application says so by
//      a signal. The changes between two have one ibmsnap_uowid, and no block ends among them but
//      at the end of a snapshot. After a BEGIN signal, and for Apply's own writes, they share one
//      position too.
//   3. keep_up() takes the write lock. It sets a boundary, checks the tallies, follows schema
//      changes, answers signals, and publishes all positions in one commit. Those that are not yet
//      published are the tail. Unless the tail cannot be trusted, this waits; see quiet.hpp.
//
// A crash in 3 leaves it all to the next call.
#pragma once

#include "common/engines/sqlite/tallies.hpp"
#include "common/source/signals.hpp"

namespace synchpoint::capture {

constexpr int64_t kBytesPerChange = 200;  // a guess, by which Apply sizes its blocks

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
  // The same, but only if that is urgent, the file is quiet, or it is long overdue.
  Requests keep_up_quietly();
  // Whether the file shows no reason to doubt its tail. It writes nothing.
  bool is_tail_sound();
  // keep_up(), as a cold start.
  void begin_anew();
  // Does the slow part of keep_up() beforehand, for a caller that is about to take the write lock.
  void prepare() { tallies_.count_ahead(Tallies::Scope::Due); }

 private:
  bool has_work();
  bool have_tables_changed();
  std::string pending_signals() const;
  void seal(const std::function<void(RegisterEditor&)>& more);
  void follow_tables(RegisterEditor& editor);
  void follow_members(RegisterEditor& editor);
  void start_tallies();

  Connection& source_;
  Program program_;
  SqliteRegisterEngine engine_;
  Tallies tallies_;
  Deadline next_publishing_;
  std::string checked_schema_;  // its version, and the register's, when all tables last matched
};

// Sets a boundary after changes that, with `origin`, are Apply's own. The caller holds the write
// lock.
void end_unit(Connection& source, const std::optional<std::string>& origin = {});

}  // namespace synchpoint::capture
