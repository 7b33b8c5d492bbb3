#include "apply/refresh/incomplete_members.hpp"

#include "apply/store/history_notes.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

// Its load_synchpoint says up to where they have been noted.
bool was_reloaded(const Member& member, const Registration& registration) {
  return registration.reload_synchpoint >
         std::max(member.load_synchpoint, member.accepted_synchpoint);
}

HistoryNote pass_over_order(Member& member) {
  life::pass_over_refresh(member);
  member.refresh_result = "nothing is copied to it, since it holds only changes";
  return {HistoryNote::Type::Refresh, *member.refresh_result, {}, member.recorded_synchpoint};
}

HistoryNote pass_over_reload(Member& member, const Registration& registration) {
  const std::string cause = registration.ccd
                                ? "the CCD that it reads was refreshed"
                                : registration.reload_reason.value_or("Capture asks for a refresh");
  const HistoryNote note{
      HistoryNote::Type::Refresh,
      "the source's rows may have changed in ways that it does not show, because " + cause,
      member.recorded_synchpoint, registration.reload_synchpoint};
  member.load_synchpoint = std::max(member.load_synchpoint, registration.reload_synchpoint);
  member.reload_level = registration.reload_level;
  // The refreshed rows stand in for changes, and may have the very position that it has reached.
  if (registration.ccd && registration.ccd->condensed)
    member.recorded_synchpoint = member.recorded_synchpoint.value().previous();
  return note;
}

}  // namespace

bool has_reload_to_note(const Member& member, const Registration& registration) {
  return !member.kind->starts_full() && member.recorded_synchpoint &&
         (was_reloaded(member, registration) || registration.reload_level != member.reload_level);
}

void note_reloads(LockedSet& set, SourceState& state) {
  for (Member& member : set.members) {
    if (member.kind->starts_full() || member.is_set_aside()) continue;
    const Registration& registration = *state.registration_of(member);
    std::vector<HistoryNote> notes;
    if (has_reload_to_note(member, registration))
      notes.push_back(pass_over_reload(member, registration));
    if (member.state == MemberState::NeedsRefresh) notes.push_back(pass_over_order(member));
    if (notes.empty()) continue;
    SetTransaction transaction(set);
    set.save(member);
    for (const HistoryNote& note : notes)
      add_note(*set.target.connection, set.name(), member.id(), note);
    set.report(member, notes.front().description);
    transaction.commit();
  }
}

}  // namespace synchpoint::apply
