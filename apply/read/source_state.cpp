#include "apply/read/source_state.hpp"
#include "apply/mapping/row_detail.hpp"
#include "apply/mapping/view_registration.hpp"
#include "apply/model/member_error.hpp"
#include "common/control/change_tables.hpp"

namespace synchpoint::apply {
namespace {

constexpr int kCommitsInSight = 2000;

}  // namespace

SourceState read_source_state(Source& source, const SubscriptionSet& set) {
  SourceState state{source.control->progress(), source.control->registrations()};
  state.source = &source;
  if (set.synchpoint)
    state.commits = source.control->commits_from(*set.synchpoint, kCommitsInSight);
  if (set.load_tracer) state.tracer = source.control->tracer(*set.load_tracer);
  return state;
}

Registration* SourceState::registration_of(const Member& member) {
  if (member.refresh_only) return nullptr;
  if (!member.view_tables.empty()) {
    if (views.contains(member.source)) return &views.at(member.source);
    try {
      return &views.emplace(member.source, describe_view(*source, registrations, member.source))
                  .first->second;
    } catch (const UsageError& error) {
      throw MemberError(member.target, error.what());
    }
  }
  const auto by_id = registrations.find(member.registration_id);
  if (by_id != registrations.end() && member.shape_level != 0) return &by_id->second;
  if (const Registration* by_name = find_registration(registrations, member.source)) {
    return &registrations.at(by_name->id);
  }
  return nullptr;
}

Position resume_point(const SubscriptionSet& set, const Member& member) {
  if (member.recorded_synchpoint) return *member.recorded_synchpoint;
  const Position loaded = member.load_synchpoint.value_or(Position());
  if (member.stage_scope) return set.synchpoint.value_or(loaded);
  return member.state == MemberState::Staged ? loaded
                                             : std::max(loaded, set.synchpoint.value_or(loaded));
}

std::optional<Position> SourceState::unfit_change(const Member& member,
                                                  const Registration& registration,
                                                  Position after) const {
  const std::optional<Position> unfit = last_unfit_change(member, registration);
  if (unfit <= after) return std::nullopt;
  // It skips those that its copy has seen, unless it is a history that has been copied before.
  const bool skips_seen =
      member.load_snapshot && !member.stage_scope &&
      (!member.recorded_synchpoint || (member.state != MemberState::Staged &&
                                       member.recorded_synchpoint >= member.load_synchpoint));
  if (!skips_seen) return unfit;
  const auto unseen = first_unit_where(source->store(), after, unfit.value(),
                                       source->unseen_by(*member.load_snapshot));
  return unseen ? unfit : std::nullopt;
}

std::optional<RefreshReason> SourceState::reason_to_refresh(
    const SubscriptionSet& set, const Member& member, const Registration& registration) const {
  const auto gap = [](const char* cause) {
    return RefreshReason{std::string("there is a gap: ") + cause, true};
  };
  if (member.wants_reload() || !member.kind->starts_full()) return std::nullopt;
  if (set.source_epoch != progress.epoch) return gap("Capture was cold started");
  if (registration.id != member.registration_id)
    return RefreshReason{"its table was registered anew"};
  if (member.is_loaded_by_user()) return std::nullopt;
  if (!set.synchpoint || !member.load_synchpoint) return RefreshReason{"its synchpoint was reset"};
  if (member.state == MemberState::Loaded && member.stage_kind)
    return RefreshReason{"its staged copy was never shown"};
  if (registration.state == RegistrationState::Inactive)
    return gap(registration.ccd ? "its CCD was parked" : "its capture was stopped by CAPSTOP");
  if (registration.view && registration.shape_level != member.shape_level)
    return RefreshReason{"its view has changed"};
  if (registration.reload_level != member.reload_level)
    return RefreshReason{"the CCD that it reads was refreshed", true};
  const bool is_reloaded = registration.reload_synchpoint > member.load_synchpoint;
  const std::string reload_reason = registration.reload_reason.value_or("Capture asks for it");
  if (is_reloaded && registration.shape_level != member.shape_level)
    return RefreshReason{reload_reason};
  if (!member.recorded_synchpoint && unfit_change(member, registration, resume_point(set, member)))
    return gap(kUnfitChange);
  if (registration.cd_old_synchpoint > resume_point(set, member)) {
    if (registration.ccd) return gap("rows of the CCD that it needs were pruned");
    return gap(
        "CD rows that it needs were pruned (it outlived retention_limit or expired, or the "
        "target was restored from a backup)");
  }
  if (is_reloaded) return RefreshReason{reload_reason, true, true};
  const bool has_missed =
      member.missed_cascade && (member.state != MemberState::Staged ||
                                registration.cascade_synchpoint > member.load_synchpoint);
  if (has_missed) return RefreshReason{kCascadeReason, true, true};
  // A comparison cannot tell what a cascade in flight will do from drift.
  if (member.state == MemberState::Compared &&
      registration.cascade_synchpoint > resume_point(set, member))
    return RefreshReason{kCascadeReason, true};
  return std::nullopt;
}

void require_lineage(Source& source, const Reader& reader, const SubscriptionSet& set,
                     const SourceState& state) {
  const auto cause = lineage_break(source, reader, set, state);
  if (!cause) return;
  const std::string& label = source.connection->address().label();
  throw Failure(
      "the source {} {}.{} The target may hold the only copy of some transactions, so it is left "
      "as it is. To replace its rows with this source's, run: synchpoint-apply refresh --set {}",
      label, *cause,
      label == set.source_address ? "" : " Check --source, --config and SYNCHPOINT_SOURCE.",
      shell_word(set.name));
}

std::optional<std::string> lineage_break(Source& source, const Reader& reader,
                                         const SubscriptionSet& set, const SourceState& state) {
  if (source.is_feed() && state.progress.source_id.empty())
    return "no longer has the CCDs that it was subscribed to";
  if (set.source_id != state.progress.source_id)
    return "is not the source that it was subscribed to";
  if (!set.synchpoint) return std::nullopt;
  constexpr const char* kWentBack = "has gone backwards, as after a restore from backup";
  if (state.commits.empty()) return kWentBack;
  const CaptureCommit& holder = state.commits.front();
  if (holder.first <= *set.synchpoint && !source.control->has_token(holder, set.synch_token))
    return kWentBack;
  const bool pruned = holder.first > *set.synchpoint;
  const bool tracer_lost = set.load_tracer && !state.tracer.exists;
  if (!pruned && !tracer_lost) return std::nullopt;

  // The commit at a set's prune point is never pruned, so it is the target that went back. And a
  // tracer that the source remembers sending was only deleted.
  const auto point = source.control->prune_point(reader);
  const bool target_went_back = point && point->synchpoint > set.synchpoint;
  if (target_went_back || (!pruned && point && point->load_tracer == set.load_tracer))
    return std::nullopt;
  // Without prune rows, as after `unregister --force`, there is nothing left to compare with.
  return point ? kWentBack : "no longer knows the set";
}

}  // namespace synchpoint::apply
