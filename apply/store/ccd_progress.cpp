#include "apply/store/ccd_progress.hpp"

#include <map>
#include "common/control/control_tables.hpp"

namespace synchpoint::apply {
namespace {

ControlTables::Assignments row_of(const Member& member) {
  return {{"registration_id", member.ccd_registration}};
}

}  // namespace

void publish_ccds(Connection& database, const SubscriptionSet& set,
                  const std::vector<Member>& members) {
  std::map<Position, Strings> by_start;
  for (const Member& member : members) {
    const bool is_fed = member.state == MemberState::Loaded || member.state == MemberState::Dropped;
    const bool lags = member.recorded_synchpoint && member.recorded_synchpoint < set.synchpoint;
    if (!member.ccd_registration || !is_fed || lags || !set.synchpoint) continue;
    by_start[member.load_synchpoint.value_or(*set.synchpoint)].push_back(
        std::to_string(*member.ccd_registration));
  }
  for (const auto& [start, ids] : by_start) {
    ControlTables(database).execute(
        "UPDATE {register} SET state = 'A', synchpoint = ?, synchtime = ?, ccd_old_synchpoint = "
        "COALESCE(ccd_old_synchpoint, ?) WHERE registration_id IN (" +
            join(ids, ", ") + ")",
        {set.synchpoint, set.synchtime, start});
  }
}

void suspend_ccd(Connection& database, const Member& member) {
  if (member.ccd_registration)
    ControlTables(database).update("register", {{"state", 'I'}}, row_of(member));
}

void note_ccd_reloaded(Connection& database, const Member& member) {
  if (!member.ccd_registration) return;
  ControlTables(database).execute(
      "UPDATE {register} SET reload_level = reload_level + 1 WHERE registration_id = ?",
      {member.ccd_registration});
}

void note_ccd_gap(Connection& database, const Member& member, Position through) {
  if (!member.ccd_registration) return;
  ControlTables(database).update(
      "register", {{"gap_synchpoint", through}, {"gap_reason", "the CCD has a gap itself"}},
      row_of(member));
  if (!member.kind->starts_full()) raise_ccd_floor(database, member, through);
}

void raise_ccd_floor(Connection& database, const Member& member, Position position) {
  if (!member.ccd_registration) return;
  ControlTables(database).execute(
      "UPDATE {register} SET ccd_old_synchpoint = ? WHERE registration_id = ? AND "
      "COALESCE(ccd_old_synchpoint, 0) < ?",
      {position, member.ccd_registration, position});
}

}  // namespace synchpoint::apply
