#pragma once

#include <map>

#include "apply/control/subscription.hpp"
#include "common/control/control_tables.hpp"

namespace synchpoint::apply {

// Who the source is, and how far Capture has committed.
struct SourceProgress {
  std::string source_id;
  std::string epoch;
  int64_t register_level = 0;
  Position synchpoint;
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
};

// A member's row of ibmsnap_pruncntl.
struct PruneControl {
  int64_t map_id = 0;
  std::optional<Position> start;  // Capture's answer to its CAPSTART
  bool start_requested = false;   // a CAPSTART is on its way
};

struct PrunePoint {
  std::optional<Position> synchpoint;
  std::optional<std::string> load_tracer;
};

struct TracerState {
  bool exists = false;
  std::optional<Position> position;  // once Capture has met it
};

// Apply's reads and writes of the control tables at a source.
class SourceControl {
 public:
  explicit SourceControl(Connection& source) : source_(source), tables_(source) {}

  SourceProgress progress() const;
  // The commit that holds `position` and those after it, up to a limit; or, if that one has been
  // pruned, the first ones left.
  std::vector<CaptureCommit> commits_from(Position position, int limit) const;
  std::optional<Timestamp> commit_time(Position position) const;
  std::optional<Position> first_after(Position from, Position to, Timestamp time) const;
  // The first transaction after `from` that committed more than `span` later than the first.
  std::optional<Position> first_beyond(Position from, Position to, std::chrono::minutes span) const;

  // The first transaction that the set still needs, since its members' starts, whose UOW row meets
  // the condition.
  std::optional<Position> first_held_where(const Reader& reader,
                                           const std::string& condition) const;

  // Makes the set's prune rows match its members, and returns them by target table. A parked member
  // has none.
  std::map<TableName, PruneControl> enrol(const Reader& reader,
                                          const std::vector<Member>& members) const;
  void rename_target(const Reader& reader, const TableName& from, const TableName& to) const;
  void withdraw(const Reader& reader) const;
  void withdraw_all_sets(const std::string& target_id) const;
  void request_start(int64_t map_id) const;

  std::optional<PrunePoint> prune_point(const Reader& reader) const;
  // Returns false if the set has no row.
  bool save_prune_point(const Reader& reader, const SubscriptionSet& set) const;

  // Keeps all changes after `position` for the reader, whenever its members were started.
  void hold_from(const Reader& reader, Position position) const;

  // A tracer is a USER signal. Every transaction that was visible when it was sent has an earlier
  // position than Capture gives it.
  std::string send_tracer() const;
  std::string send_load_tracer(const Reader& reader) const;
  TracerState tracer(const std::string& token) const;

  bool capture_is_running() const;

 private:
  Connection& source_;
  ControlTables tables_;
};

}  // namespace synchpoint::apply
