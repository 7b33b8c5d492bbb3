#include "apply/cycle/survey.hpp"

namespace synchpoint::apply {
namespace {

constexpr int kCommitsInSight = 2000;

}  // namespace

Survey survey_source(Source& source, const SubscriptionSet& set) {
  Survey survey{source.control.progress(), read_register(*source.connection)};
  if (set.synchpoint)
    survey.commits = source.control.commits_from(*set.synchpoint, kCommitsInSight);
  if (set.load_tracer) survey.tracer = source.control.tracer(*set.load_tracer);
  return survey;
}

Registration* Survey::registration_of(const Member& member) {
  const auto by_id = registrations.find(member.registration_id);
  if (by_id != registrations.end() && member.shape_level != 0) return &by_id->second;
  if (const Registration* by_name = find_registration(registrations, member.source)) {
    return &registrations.at(by_name->id);
  }
  return nullptr;
}

Position resume_point(const SubscriptionSet& set, const Member& member) {
  const Position loaded = member.load_synchpoint.value_or(Position());
  return member.state == MemberState::Staged ? loaded
                                             : std::max(loaded, set.synchpoint.value_or(loaded));
}

std::optional<std::string> Survey::reason_to_refresh(const SubscriptionSet& set,
                                                     const Member& member,
                                                     const Registration& registration) const {
  if (member.state == MemberState::NeedsRefresh) return std::nullopt;
  if (set.source_epoch != progress.epoch) return "there is a gap: Capture was cold started";
  if (registration.id != member.registration_id) return "its table was registered anew";
  if (member.state == MemberState::HandLoaded) return std::nullopt;
  if (!set.synchpoint || !member.load_synchpoint) return "its synchpoint was reset";
  if (registration.state == RegistrationState::Inactive) {
    return "there is a gap: its capture was stopped by CAPSTOP";
  }
  if (registration.reload_synchpoint > member.load_synchpoint) {
    return registration.reload_reason.value_or("Capture asks for it");
  }
  if (registration.cd_old_synchpoint > resume_point(set, member)) {
    return "there is a gap: CD rows that it needs were pruned (it outlived retention_limit, or the "
           "target was restored from a backup)";
  }
  return std::nullopt;
}

std::optional<std::string> lineage_break(Source& source, const Reader& reader,
                                         const SubscriptionSet& set, const Survey& survey) {
  if (set.source_id != survey.progress.source_id)
    return "is not the source that it was subscribed to";
  if (!set.synchpoint) return std::nullopt;
  constexpr const char* kWentBack = "has gone backwards, as after a restore from backup";
  if (survey.commits.empty()) return kWentBack;
  const CaptureCommit& holder = survey.commits.front();
  if (holder.first <= *set.synchpoint && holder.token != set.synch_token) return kWentBack;
  const bool pruned = holder.first > *set.synchpoint;
  const bool tracer_lost = set.load_tracer && !survey.tracer.exists;
  if (!pruned && !tracer_lost) return std::nullopt;

  // The commit at a set's prune point is never pruned, so it is the target that went back. And a
  // tracer that the source remembers sending was only deleted.
  const auto point = source.control.prune_point(reader);
  const bool target_went_back = point && point->synchpoint > set.synchpoint;
  if (target_went_back || (!pruned && point && point->load_tracer == set.load_tracer))
    return std::nullopt;
  // Without prune rows, as after `unregister --force`, there is nothing left to compare with.
  return point ? kWentBack : "no longer knows the set";
}

}  // namespace synchpoint::apply
