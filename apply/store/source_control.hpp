#pragma once

#include <map>

#include "apply/model/subscription.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/left_out.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

// Who the source is, and how far Capture has committed.
struct SourceProgress {
  std::string source_id;
  std::string epoch;
  int64_t register_level = 0;
  Position synchpoint;
  std::optional<Timestamp> read_time;  // no commit from before this has a later position
};

// A row of ibmsnap_capcommit: the positions that one transaction of Capture committed.
struct CaptureCommit {
  Position first;
  Position last;
  Timestamp synchtime;
  std::string token;
  int64_t cd_bytes = 0;
};

// A set, as its source knows it.
struct Reader {
  std::string target_id;
  std::string target_label;
  std::string qualifier;
  std::string set_name;
  bool allow_expiry = false;

  // Keeps the changes that the set's cut-over has yet to compare.
  Reader of_cutover() const {
    return {"cut-over " + target_id, target_label + " (cut-over)", qualifier, set_name};
  }
  // What marks the transactions that the set writes, at either end of a replica.
  std::string origin() const { return target_id + " " + set_name; }
};

// A member's rows of ibmsnap_pruncntl: one for each table that it reads.
struct PruneControl {
  std::vector<int64_t> map_ids;
  std::optional<Position> start;  // Capture's answer to their CAPSTARTs
  bool start_requested = false;   // a CAPSTART is on its way
};
using PruneControls = std::map<MemberId, PruneControl>;

struct PrunePoint {
  std::optional<Position> synchpoint;
  std::optional<std::string> load_tracer;
};

struct TracerState {
  bool exists = false;
  std::optional<Position> position;  // once Capture has met it
};

// Apply's reads and writes of the control tables at a source. Its changes come from Capture, or
// from CCDs that stand in for it.
class SourceControl {
 public:
  explicit SourceControl(Connection& source) : tables_(source) {}
  virtual ~SourceControl() = default;

  // Where no Capture need run, these do its work: they make all that is committed readable, and
  // prune. Not within a transaction.
  virtual void gather_changes() const {}
  virtual void prune_changes() const {}
  // The same as far as a cycle needs it, and with no write that could disturb the application.
  virtual void gather_quietly() const {}
  // That and progress(), for a daemon that asks all the time.
  virtual SourceProgress poll() const { return progress(); }
  // Whether a write of ours could fail one of the application's. All that it has committed can then
  // be read at once, with no tracer.
  virtual bool is_in_use() const { return false; }
  // Gives a source that is left alone the time to show that.
  virtual void await_quiet() const {}
  // Whether the set should write its reports now.
  virtual bool takes_reports(const Reader& /*reader*/) const { return true; }
  // Within a snapshot. Throws TryLater if its changes need gathering first.
  virtual void require_gathered() const {}

  virtual SourceProgress progress() const = 0;
  // Without their columns.
  virtual Registrations registrations() const = 0;
  // The tables that should be registered, and are not.
  virtual LeftOut left_out() const { return {}; }
  // The commit that holds `position` and those after it, up to a limit; or, if that one has been
  // pruned, the first ones left.
  virtual std::vector<CaptureCommit> commits_from(Position position, int limit) const = 0;
  // Whether the token, which commits_from() once gave for a position of `holder`, is this source's.
  virtual bool has_token(const CaptureCommit& holder,
                         const std::optional<std::string>& token) const {
    return holder.token == token;
  }
  // The first position from this one on after which no transaction goes on.
  virtual Position end_of_unit(Position position) const { return position; }
  virtual std::optional<Timestamp> commit_time(Position position) const = 0;
  virtual std::optional<Position> first_after(Position from, Position to, Timestamp time) const = 0;
  // The first transaction after `from` that committed more than `span` later than the first.
  std::optional<Position> first_beyond(Position from, Position to, std::chrono::minutes span) const;
  // The first transaction that the set still needs, since its members' starts, whose UOW row meets
  // the condition.
  std::optional<Position> first_held_where(const Reader& reader,
                                           const std::string& condition) const;

  // The last such transaction of a range.
  std::optional<Position> last_where(Position after, Position through,
                                     const std::string& condition) const;

  // Makes the set's prune rows match its members. A parked member has none, unless it keeps
  // changes.
  PruneControls enrol(const Reader& reader, const std::vector<Member>& members) const;
  // The same, and asks for the starts that are missing. Returns whether there were none.
  bool enrol_and_start(const Reader& reader, const std::vector<Member>& members) const;
  void rename_target(const Reader& reader, const MemberId& from, const TableName& to) const;
  void withdraw(const Reader& reader) const;
  void withdraw_all_sets(const std::string& target_id) const;
  virtual void request_start(const PruneControl& rows) const = 0;
  // Has Capture look again at the RowDetail that the members need.
  virtual void request_detail() const {}
  virtual std::string why_not_started(const TableName& table) const = 0;
  std::optional<PrunePoint> prune_point(const Reader& reader) const;
  // Returns false if the set has no row.
  bool save_prune_point(const Reader& reader, const SubscriptionSet& set) const;
  // Exempts from retention_limit what the members that keep changes have yet to record.
  void keep_for_histories(const Reader& reader, const std::vector<Member>& members) const;
  // Keeps all changes after `position` for the reader, whenever its members were started.
  void hold_from(const Reader& reader, Position position) const;

  // Every transaction that was visible when a tracer was sent has no later position than it gets.
  virtual std::string send_tracer() const = 0;
  virtual std::string send_load_tracer(const Reader& reader) const = 0;
  // One that is answered only once the source's own rules have taken in the tables there are now.
  virtual std::string send_rules_tracer() const = 0;
  virtual TracerState tracer(const std::string& token) const = 0;
  virtual bool capture_is_running() const = 0;

  // Within a transaction, before its first write to a user's table and after its last. They mark
  // those as Apply's own.
  virtual void begin_own_writes(const std::string& /*origin*/) const {}
  virtual void end_own_writes(const std::string& /*origin*/) const {}
  // When a change was committed: an expression over its rows, which are called cd and uow.
  virtual std::string change_time() const { return "uow.ibmsnap_logmarker"; }

 protected:
  const ControlTables& tables() const { return tables_; }
  static ControlTables::Assignments set_key(const Reader& reader);
  // The map_ids whose start has been asked for, and not yet given.
  virtual Strings pending_starts() const = 0;

 private:
  bool point_at_source(int64_t map_id, const Member& member) const;
  void remove_readers(const ControlTables::Assignments& key) const;

  ControlTables tables_;
};

}  // namespace synchpoint::apply
