#include "apply/model/life.hpp"

#include "apply/model/member.hpp"

namespace synchpoint::apply::life {

struct StateAccess {
  static void set(Member& member, MemberState state) { member.state.value_ = state; }
};

namespace {

// Goes to a state with no refresh under way.
void begin_afresh(Member& member, MemberState state) {
  StateAccess::set(member, state);
  member.stage_kind.reset();
  member.stage_scope.reset();
  member.refresh_mode = RefreshMode::Standard;
  member.use_subset = false;
}

}  // namespace

void restore(Member& member, MemberState state) { StateAccess::set(member, state); }

void await_load(Member& member) { StateAccess::set(member, MemberState::AwaitsLoad); }

void take_as_loaded(Member& member) {
  StateAccess::set(member, MemberState::HandLoaded);
  member.owns_rows = true;
}

void start(Member& member, std::optional<Position> position) {
  StateAccess::set(member, MemberState::Loaded);
  if (!member.load_synchpoint) member.load_synchpoint = position;
  member.begin_record();
}

void require_reload(Member& member, RefreshMode mode) {
  order_refresh(member, mode, false);
  // One that starts empty gets no copy, and so has no new position to wait for.
  if (member.kind->starts_full()) member.load_synchpoint.reset();
  member.load_snapshot.reset();
  member.reread_synchpoint.reset();
}

void require_reload_over_order(Member& member, RefreshMode mode) {
  const bool use_subset = member.use_subset;
  require_reload(member, keeps_log(member.refresh_mode) ? member.refresh_mode : mode);
  member.use_subset = use_subset;
}

void require_reload_when_resumed(Member& member, RefreshMode mode) {
  const bool is_parked = member.state == MemberState::Parked;
  require_reload(member, mode);
  if (is_parked) StateAccess::set(member, MemberState::Parked);
}

void forfeit_position(Member& member) {
  if (member.state != MemberState::NeedsRefresh || member.refresh_only) require_reload(member);
  member.load_synchpoint.reset();
  member.load_snapshot.reset();
}

void order_refresh(Member& member, RefreshMode mode, bool use_subset) {
  begin_afresh(member, MemberState::NeedsRefresh);
  member.refresh_mode = mode;
  member.use_subset = use_subset;
}

void order_repair(Member& member, bool has_key) {
  member.refresh_ordered = true;
  if (!has_key || !member.can_be_repaired()) return require_reload(member);
  StateAccess::set(member, MemberState::NeedsRefresh);
  member.refresh_mode = RefreshMode::Differential;
}

void stage(Member& member, StageKind kind) {
  StateAccess::set(member, MemberState::Staged);
  member.stage_kind = kind;
}

void show(Member& member) {
  begin_afresh(member, MemberState::Loaded);
  member.owns_rows = true;
  if (!member.recorded_synchpoint) member.missed_cascade.reset();
  member.begin_record();
}

void compare(Member& member) { StateAccess::set(member, MemberState::Compared); }

void compare_again(Member& member) { StateAccess::set(member, MemberState::NeedsRefresh); }

void end_repair(Member& member, bool wrote_rows) {
  begin_afresh(member, MemberState::Loaded);
  member.owns_rows = member.owns_rows || wrote_rows;
  member.refresh_ordered = member.refresh_refused = false;
}

void refuse_repair(Member& member) {
  end_repair(member, false);
  member.refresh_refused = true;
}

void pass_over_refresh(Member& member) {
  begin_afresh(member, member.recorded_synchpoint ? MemberState::Loaded : MemberState::HandLoaded);
  member.load_synchpoint = std::max(member.load_synchpoint, member.recorded_synchpoint);
  member.refresh_ordered = false;
}

void park(Member& member) {
  if (!member.recorded_synchpoint || member.state == MemberState::NeedsRefresh || member.stage_kind)
    require_reload(member);
  begin_afresh(member, MemberState::Parked);
}

bool resume(Member& member) {
  const bool has_position =
      member.recorded_synchpoint && member.load_synchpoint && !member.stage_kind;
  has_position ? begin_afresh(member, MemberState::Loaded) : require_reload(member);
  return has_position;
}

void drop(Member& member, bool has_missed_changes) {
  if (has_missed_changes || !member.is_in_step() || member.wants_reload())
    member.load_synchpoint.reset();
  if (member.stage_kind) member.load_snapshot.reset();  // its copy will never be shown
  begin_afresh(member, MemberState::Dropped);
}

}  // namespace synchpoint::apply::life
