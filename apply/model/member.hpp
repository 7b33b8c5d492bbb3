#pragma once

#include <optional>
#include <string>
#include <vector>
#include "apply/model/life.hpp"
#include "apply/model/resolver.hpp"
#include "apply/model/table_layout.hpp"
#include "apply/model/target_kind.hpp"
#include "common/base/position.hpp"
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/base/table_name.hpp"
#include "common/control/registration.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {

// As flags and control tables spell them, in the order of RefreshMode.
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

enum class KeyOrigin : char {
  Source = 'S',
  User = 'U',     // chosen by --key, and known to be unique
  Assumed = 'A',  // chosen by --key, and unique only by the user's word
};

// The columns whose old values a CCD keeps beside the new ones.
enum class BeforeImages : char { None = 'N', Key = 'K', All = 'A' };

// How a replica's generated keys are kept from those of the other ends; see
// apply/replica/key_series.hpp.
enum class KeysApart : char { NotGenerated = 'N', BySeries = 'S', ByUser = 'U' };

// A shape_level that no registration has, so that the member follows its own once more.
constexpr int kNoShapeLevel = -1;

// Tells a member from the others of its set, even from those that feed the same table.
struct MemberId {
  TableName target;
  int number = 0;

  auto operator<=>(const MemberId&) const = default;
};

// Matched by id and by name, so it stays excluded if it is renamed, or dropped and added again.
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

// A replica's columns that may not have the master's values yet. See apply/replica/transition.hpp.
struct Transition {
  Strings added;
  Strings retyped;
  std::optional<std::string> tracer;

  bool empty() const { return added.empty() && retyped.empty(); }
  bool operator==(const Transition&) const = default;
};

// A row of ibmsnap_subs_membr.
struct Member {
  TableName source;
  int registration_id = 0;
  TableName target;
  int number = 0;
  const TargetKind* kind = &plain_copy();
  life::State state;
  std::optional<std::string> target_prefix;  // empty if the user named the target outright
  bool lowercase_names = false;
  std::vector<ExcludedColumn> excluded_columns;
  Strings listed_columns;   // the source's that --columns allows; if none, all
  Strings waiting_columns;  // the source's new ones that it holds back; see withholds_columns()
  // Its table's columns whose values are yet to leave it; see apply/mapping/spent_columns.hpp.
  Strings spent_columns;
  bool keeps_dropped_columns = false;
  TableLayout layout;
  bool has_exact_text = false;  // where its source ignores letter case, its own columns need not
  // The source's columns that had a value which a familiar type cannot hold, once for each type.
  Strings outgrown_columns;
  bool created_target = false;
  bool owns_rows = false;        // a refresh may replace what the target holds
  bool refresh_ordered = false;  // by the user, which outweighs disable_refresh
  int shape_level = 0;           // of the registration, as last followed; 0 to find it anew by name
  std::optional<Position> load_synchpoint;   // its copy saw every change up to here
  std::optional<std::string> load_snapshot;  // and these transactions after it

  std::optional<StageKind> stage_kind;
  // If its stage has only some partitions' rows: the condition on its table for those.
  std::optional<std::string> stage_scope;
  // Set once it could not follow a cascade, until its refresh is shown or its gap accepted.
  std::optional<Position> missed_cascade;
  bool refresh_only = false;
  std::optional<int64_t> refresh_order;
  RefreshMode refresh_mode = RefreshMode::Standard;  // of the pending refresh
  bool use_subset = false;                           // likewise
  std::optional<Subset> subset;                      // the last one given
  std::optional<std::string> refresh_result;
  bool refresh_refused = false;
  std::optional<std::string> log_table;
  std::optional<std::string> filter;         // a predicate on the source's rows
  std::optional<std::string> change_filter;  // one on its changes
  std::optional<std::string> target_filter;  // one on a shared table's rows: those that it owns
  KeyOrigin key_origin = KeyOrigin::Source;
  BeforeImages before_images = BeforeImages::None;
  bool defers_key = false;  // two of its source's rows may have one key until their commit
  // What it needs of each change. Empty until its first cycle, if an earlier release subscribed it.
  std::optional<RowDetail> row_detail;
  StoreNeed store_need = StoreNeed::None;  // for `distribute` to go by
  // Once set, the table's large values are not relied on across a change of key, nor at all for
  // changes up to here; see apply/read/unchanged_values.hpp.
  std::optional<Position> reread_synchpoint;
  std::vector<TableName> view_tables;   // if its source is a view of registered tables
  std::optional<int> ccd_registration;  // its own row in the register of the target's database
  int reload_level = 0;                 // of the registration, as last copied
  // If keeps_changes(): how far it has recorded changes, and how far its gaps were accepted.
  std::optional<Position> recorded_synchpoint;
  std::optional<Position> accepted_synchpoint;
  Resolver resolver;
  KeysApart keys_apart = KeysApart::NotGenerated;
  // For a replica, in its own positions: its changes count from here on, and what its Capture has
  // missed up to there is dealt with.
  std::optional<Position> upload_start;
  std::optional<Position> upload_checked;
  Transition transition;
  // A change to its table that waits for its refresh, as apply/mapping/pending_change.hpp spells
  // it.
  std::optional<std::string> pending_change;
  std::vector<TableName> former_names;  // of its source, oldest first; see apply/cycle/names.hpp
  // If so, dropping its source table is not reported as a problem.
  bool chosen_by_rule = false;
  // Writes UTC times without "+00:00", in a SQLite table that the user made.
  bool omits_offsets = false;
  bool is_unverified = false;        // it has that doubt, as while only some subsets are loaded
  bool coerces_values = false;       // as its set does
  bool is_way_back = false;          // likewise
  const Dialect* dialect = nullptr;  // of its target, once it has one
  Standing stored;                   // as its row was last read or written

  MemberId id() const { return {target, number}; }
  // A parked replica still sends its changes.
  bool uploads() const { return kind->uploads() && state != MemberState::Dropped; }
  bool is_join() const { return view_tables.size() > 1; }
  std::vector<TableName> source_tables() const {
    return view_tables.empty() ? std::vector{source} : view_tables;
  }
  // No refresh could make up for a change that it missed, so it never skips one.
  bool keeps_changes() const {
    return !refresh_only && (!kind->starts_full() || kind->appends() || change_filter);
  }
  bool needs(RowDetail detail) const {
    return row_detail.value_or(RowDetail::LargeValues) >= detail;
  }
  // Its changes cannot be applied by whole rows, as a plain copy's can.
  bool needs_key() const {
    return !kind->appends() && (!kind->is_plain() || (change_filter && !takes_only_inserts()));
  }
  bool takes_only_inserts() const {
    const Strings words = map_to(tokenize(change_filter.value_or("")), &Token::text);
    return words == Strings{"ibmsnap_operation", "=", "I"} ||
           words == Strings{"ibmsnap_operation", "in", "(", "I", ")"};
  }
  // Otherwise its table keeps rows that the source no longer has.
  bool refresh_replaces_rows() const { return kind->deletes_rows() && !change_filter; }
  // Whether its rows of its table should be just as the source was at the set's position.
  bool can_be_repaired() const { return refresh_replaces_rows() && !is_join(); }
  bool is_plain_copy() const {
    return can_be_repaired() && !target_filter && kind->is_plain() &&
           key_origin == KeyOrigin::Source && view_tables.empty();
  }
  // Whether its table may be emptied, because a refresh restores all that matters.
  bool is_expendable() const { return owns_rows && !keeps_names(); }
  // Whether its table must keep its names and values: it is a history, shared or a replica.
  bool keeps_names() const {
    return keeps_changes() || kind->appends() || target_filter || kind->uploads();
  }
  // Where its target keeps versions: whether each refresh makes its table anew.
  bool is_rebuilt_by_refresh() const { return created_target && !keeps_names(); }
  // Whether the values of a column that is no longer fed leave its table.
  bool sheds_columns() const {
    return created_target && !keeps_dropped_columns && !keeps_changes() && !kind->appends() &&
           !target_filter;
  }
  // Its table's name was derived from its source's, and changes with that.
  bool follows_renames() const { return target_prefix && !keeps_names(); }
  // What its table is called once its source has this name.
  TableName target_for(const TableName& new_source) const {
    if (!follows_renames() || source == new_source) return target;
    const bool keeps_schema = target.schema == mapped_name(source.schema);
    return {keeps_schema ? mapped_name(new_source.schema) : target.schema,
            table_name(target_prefix.value_or(""), new_source.table)};
  }
  // Starts a history's record at load_synchpoint. Call it once that is set.
  void begin_record() {
    if (keeps_changes() && !recorded_synchpoint)
      recorded_synchpoint = accepted_synchpoint = load_synchpoint;
  }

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

  // A refresh that leaves the member at its position; apply/refresh/repair.hpp describes it.
  bool wants_repair() const {
    return state == MemberState::NeedsRefresh && is_in_step() && can_be_repaired() &&
           (use_subset || refresh_mode != RefreshMode::Standard);
  }
  bool wants_reload() const { return state == MemberState::NeedsRefresh && !wants_repair(); }
  bool has_pending_repair() const { return wants_repair() || state == MemberState::Compared; }
  bool has_stage() const { return state == MemberState::Staged || state == MemberState::Compared; }

  // The target's names for a source column and for a source table.
  std::string column_name(const std::string& name) const { return fitted(mapped_name(name), true); }
  std::string table_name(const std::string& prefix, const std::string& name) const {
    return fitted(prefix + mapped_name(name), false);
  }
  std::string fitted(const std::string& name, bool is_column) const {
    return dialect == nullptr ? name : dialect->fit_name(name, is_column);
  }
  // In its letter case.
  std::string mapped_name(const std::string& name) const {
    return lowercase_names ? to_lower(name) : name;
  }
};

}  // namespace synchpoint::apply
