#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/db/table_shape.hpp"
#include "common/position.hpp"
#include "common/ranges.hpp"
#include "common/timestamp.hpp"

// The rows of a target's control tables. docs/control-tables.md describes their columns.
namespace synchpoint::apply {

constexpr const char* kDefaultQualifier = "default";

enum class SetStatus { Failed = -1, Succeeded = 0, Running = 1, MoreToDo = 2 };

// When a set runs: at an interval, on an event, or both.
struct Timing {
  std::optional<int64_t> sleep_minutes = 0;
  std::optional<std::string> event_name;

  bool is_continuous() const { return sleep_minutes == 0; }
};

// A row of ibmsnap_subs_set.
struct SubscriptionSet {
  std::string name;
  std::string qualifier;
  bool active = true;
  std::string source_address;
  std::string source_id;
  std::optional<std::string> source_epoch;
  SetStatus status = SetStatus::Succeeded;
  std::optional<Position> synchpoint;
  std::optional<Timestamp> synchtime;
  std::optional<std::string> synch_token;  // of the Capture commit that holds the synchpoint
  // The signal sent after the latest copy. Until the set has passed it, changes that a copy has
  // seen must be skipped.
  std::optional<std::string> load_tracer;
  std::optional<int64_t> commit_count;
  std::optional<int64_t> max_synch_minutes;
  int64_t recopy_seconds = 0;
  std::optional<int64_t> validate_minutes;
  bool auto_repair = false;
  std::optional<Timestamp> next_validation;
  Timing timing;
  std::optional<Timestamp> last_success;
  std::optional<Timestamp> last_event;  // that it has served
  bool has_statements = false;
  bool has_unloaded_member = false;
  bool has_parked_member = false;
  bool has_refresh_only_member = false;  // that is not parked
  bool has_captured_member = false;      // without one, its source needs no control tables

  bool is_due_for_validation() const {
    return validate_minutes && active && !has_unloaded_member && status != SetStatus::Failed &&
           next_validation <= current_time();
  }

  // Whether the target holds all that Capture has committed up to `position`.
  bool has_reached(Position position) const {
    return !has_unloaded_member && synchpoint && *synchpoint >= position;
  }
};

enum class MemberState : char {
  NeedsRefresh = 'N',
  AwaitsLoad = 'W',  // the user is loading it, by hand or from files
  HandLoaded = 'H',  // waits for the answer to its CAPSTART
  Staged = 'S',      // copied into its stage table, and waits for its siblings to catch up
  Compared = 'C',    // its differences wait to be told from the changes that were in flight
  Loaded = 'L',
  Parked = 'P',   // left out of cycles, by the user's wish
  Dropped = 'D',  // its source table is gone
};

// What a staged member's stage table holds.
enum class StageKind : char {
  Rows = 'R',
  Parts = 'P',  // rows that were copied under several snapshots
  Differences = 'D',
};

enum class RefreshMode { Standard, Differential, DifferentialLog, LogOnly };

// As flags and control tables spell them, in the order above.
inline Strings refresh_mode_names() {
  return {"standard", "differential", "differential-log", "log-only"};
}

inline std::optional<RefreshMode> parse_refresh_mode(std::string_view name) {
  const Strings names = refresh_mode_names();
  const std::string* found = find_by(names, std::identity(), to_lower(trim(name)));
  return found == nullptr ? std::nullopt
                          : std::optional(static_cast<RefreshMode>(found - names.data()));
}

inline bool keeps_log(RefreshMode mode) {
  return mode == RefreshMode::DifferentialLog || mode == RefreshMode::LogOnly;
}

// The same rows, in each side's own SQL.
struct Subset {
  std::string source_where;
  std::string target_where;

  bool operator==(const Subset&) const = default;
};

enum class TargetStructure { UserCopy = 8 };

// Known by id and by name, so that neither a rename nor making it anew lets it through.
struct ExcludedColumn {
  int id = 0;
  std::string name;
};

// The part of a member's row that the user and Apply both write.
struct Standing {
  MemberState state = MemberState::NeedsRefresh;
  RefreshMode mode = RefreshMode::Standard;
  std::optional<Subset> subset;  // that is in use
};

// A row of ibmsnap_subs_membr.
struct Member {
  TableName source;
  int registration_id = 0;
  TableName target;
  TargetStructure structure = TargetStructure::UserCopy;
  MemberState state = MemberState::NeedsRefresh;
  std::optional<std::string> target_prefix;  // empty if the user named the target outright
  bool lowercase_names = false;
  std::vector<ExcludedColumn> excluded_columns;
  bool created_target = false;
  bool owns_rows = false;        // a refresh may replace what the target holds
  bool refresh_ordered = false;  // by the user, which outweighs disable_refresh
  int shape_level = 0;           // of the registration, as last followed; 0 to find it anew by name
  std::optional<Position> load_synchpoint;   // its copy saw every change up to here
  std::optional<std::string> load_snapshot;  // and these transactions after it

  std::optional<StageKind> stage_kind;
  bool refresh_only = false;
  std::optional<int64_t> refresh_order;
  RefreshMode refresh_mode = RefreshMode::Standard;  // of the pending refresh
  bool use_subset = false;                           // likewise
  std::optional<Subset> subset;                      // the last one given
  std::optional<std::string> refresh_result;
  bool refresh_refused = false;
  std::optional<std::string> log_table;
  std::optional<std::string> filter;  // a predicate on the source's rows
  Standing stored;                    // as its row was last read or written

  Standing standing() const { return {state, refresh_mode, use_subset ? subset : std::nullopt}; }

  // It is neither started, altered nor refreshed with the members that take changes.
  bool is_set_aside() const {
    return state == MemberState::Parked || state == MemberState::Dropped || refresh_only;
  }

  bool is_loaded_by_user() const {
    return state == MemberState::AwaitsLoad || state == MemberState::HandLoaded;
  }

  // Its table is at the set's synchpoint, but for any drift.
  bool is_in_step() const {
    return !stage_kind && !is_loaded_by_user() && (load_synchpoint || refresh_only);
  }

  // A refresh that leaves the member at its position; apply/refresh/mend.hpp describes it.
  bool wants_mend() const {
    return state == MemberState::NeedsRefresh && is_in_step() &&
           (use_subset || refresh_mode != RefreshMode::Standard);
  }
  bool wants_reload() const { return state == MemberState::NeedsRefresh && !wants_mend(); }
  bool has_pending_mend() const { return wants_mend() || state == MemberState::Compared; }
  bool has_stage() const { return state == MemberState::Staged || state == MemberState::Compared; }

  // Gives up its position, and any refresh that was pending, for a refresh of all its rows.
  void flag_for_reload(RefreshMode mode = RefreshMode::Standard) {
    end_refresh(MemberState::NeedsRefresh);
    refresh_mode = mode;
    load_synchpoint.reset();
    load_snapshot.reset();
  }

  void end_refresh(MemberState next) {
    state = next;
    stage_kind.reset();
    refresh_mode = RefreshMode::Standard;
    use_subset = false;
  }

  // The target's name for a source column.
  std::string mapped_name(const std::string& name) const {
    return lowercase_names ? to_lower(name) : name;
  }
};

// A row of ibmsnap_subs_cols.
struct MappedColumn {
  std::string target_name;
  std::string expression;
  bool is_key = false;
  ColumnType type;  // of the expression, at the source
  // The source column that it stands for, whether as it is or by an expression.
  std::optional<std::string> source_name;
  std::optional<int> column_id;
  bool dropped = false;    // at the source; the target keeps it
  bool comparable = true;  // the row alone decides its value

  bool is_plain() const { return source_name && expression == spell(*source_name); }
  bool operator==(const MappedColumn&) const = default;
};

using Mapping = std::vector<MappedColumn>;

// If not, a comparison can miss a change of the source.
inline bool is_comparable(const Mapping& mapping) {
  return !any_of(mapping,
                 [](const MappedColumn& mapped) { return !mapped.comparable && !mapped.dropped; });
}

struct RowCounts {
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t reworked = 0;  // found the target other than the change expected
};

// A row of ibmsnap_applytrail.
struct TrailEntry {
  Timestamp started = current_time();
  std::optional<Timestamp> source_connected;
  bool full_refresh = false;
  RowCounts rows;
  std::optional<std::string> target_table;
  std::optional<std::string> sqlstate;
  std::optional<std::string> message;
};

}  // namespace synchpoint::apply
