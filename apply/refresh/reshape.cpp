#include "apply/refresh/reshape.hpp"

#include "apply/mapping/ccd_registration.hpp"
#include "apply/mapping/pending_change.hpp"
#include "apply/mapping/target_alteration.hpp"
#include "apply/refresh/stage.hpp"
#include "common/base/fault_point.hpp"

namespace synchpoint::apply {
namespace {

AlterationPlan plan_of(Target& target, const Member& member, const PendingChange& change) {
  return plan_alteration(target.types, member, require_target_table(target, member.target),
                         change.before, change.update, true);
}

}  // namespace

std::optional<ComingTable> coming_table(Source& source, const LockedSet& set, const Member& member,
                                        const Registration& registration) {
  Target& target = set.target;
  if (awaits_rebuild(target, member)) {
    const Mapping mapping = set.mapping_of(member);
    return ComingTable{
        mapping,
        target.versions->foresee(member.target, design_of(target, member, mapping, registration))};
  }
  const auto change = pending_change_of(member);
  if (!change || change->is_shown) return std::nullopt;
  introduce_source(source, target);
  ComingTable coming{.mapping = change->update.mapping, .needs_swap = needs_swap(target, member)};
  following_change(target, member, member.source, [&] {
    coming.shape =
        altered_shape(target, plan_of(target, member, *change), Stage(set, member).scratch());
  });
  return coming;
}

// The user may have made the change by hand.
bool needs_swap(Target& target, const Member& member) {
  const auto change = pending_change_of(member);
  return change && !target.ddl.ddl_is_transactional() && !plan_of(target, member, *change).empty();
}

Reshape::Reshape(Target& target, Job& job, const TableName& table) {
  Member& member = *job.member;
  PendingChange change = pending_change_of(member).value();
  Member altered = member;
  altered.target = job.bound.table.name = table;
  const auto keep_own_values = [&](const Strings& key) {
    ExtraValues& kept = own_values_.emplace(target, job.bound, key);
    kept.keep_all();
    kept.index();
  };
  change.update.mapping =
      alter_target_table(target, altered, change.before, change.update, true, keep_own_values);
  fault_point("refresh-after-ddl");
  member.pending_change = to_json(change);
  job.bound = bind_member(target.types, require_target_table(target, table),
                          live_columns(change.update.mapping), member, *job.registration);
}

void Reshape::restore_own_values() {
  if (own_values_) own_values_->restore();
}

void end_pending_change(LockedSet& set, const Job& job) {
  Member& member = *job.member;
  auto change = pending_change_of(member);
  if (!change) return;
  adopt_mapping(set, member, change->update, *job.registration);
  change->is_shown = true;
  member.pending_change = job.route == Route::Swap ? std::optional(to_json(*change)) : std::nullopt;
}

void adopt_mapping(LockedSet& set, Member& member, const MappingUpdate& update,
                   const Registration& registration) {
  Target& target = set.target;
  target.control.save_mapping(set.row, member.id(), update.mapping);
  for (const std::string& note : update.notes) set.report(member, note);
  if (member.ccd_registration && member.kind->starts_full() &&
      !can_be_a_source(member, update.mapping, registration)) {
    withdraw_ccd(target.store(), member);
    member.ccd_registration.reset();
    set.report(member,
               "it is no longer a source for other sets, since its key does not tell rows apart");
  }
  register_ccd(target, set.name(), member, update.mapping, registration, update.renames);
}

}  // namespace synchpoint::apply
