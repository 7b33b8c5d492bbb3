#include "apply/refresh/partition_reload.hpp"

#include "apply/refresh/job.hpp"
#include "apply/refresh/subsets.hpp"
#include "apply/write/foreign_keys.hpp"

namespace synchpoint::apply {

std::optional<Subset> partitions_to_reload(Source& source, const LockedSet& set, SourceState& state,
                                           const Member& member) {
  const bool is_in_step = member.state == MemberState::Loaded && !member.missed_cascade &&
                          !member.pending_change && member.load_synchpoint <= set.row.synchpoint;
  if (!is_in_step || set.target.versions != nullptr || !member.refresh_replaces_rows() ||
      member.kind->writer() != TargetKind::Writer::Copy)
    return std::nullopt;
  Registration* registration = state.registration_of(member);
  const auto reason = registration == nullptr
                          ? std::nullopt
                          : state.reason_to_refresh(set.row, member, *registration);
  if (!reason || !reason->is_after_copy || registration->state != RegistrationState::Active ||
      registration->disable_refresh)
    return std::nullopt;
  const std::vector<RowScope> scopes =
      registration->reload_scopes.after(member.load_synchpoint.value());
  if (scopes.empty() || !set.target.connection->table_exists(member.target) ||
      ForeignKeys(set.target.session.enforced_foreign_keys()).tie(member.target))
    return std::nullopt;

  // It will take every change from here on, so its last copy must have seen none of those.
  const Position from = set.row.synchpoint.value();
  if (member.load_snapshot &&
      (!state.tracer.position ||
       source.last_seen_by(*member.load_snapshot, from, *state.tracer.position) > from))
    return std::nullopt;
  source.read_columns_of(*registration);
  const BoundMember bound = bind_live_columns(source, set, member, *registration);
  return subset_of(source, set.target, bound, scopes, TextMatch::Exact);
}

std::optional<std::string> replaced_rows(const Member& member) {
  return member.stage_scope ? within_share(member, *member.stage_scope) : member.target_filter;
}

}  // namespace synchpoint::apply
