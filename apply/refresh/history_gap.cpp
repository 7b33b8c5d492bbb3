#include "apply/refresh/history_gap.hpp"

#include "apply/mapping/row_detail.hpp"
#include "apply/model/member_error.hpp"
#include "apply/store/ccd_progress.hpp"
#include "apply/store/history_notes.hpp"

namespace synchpoint::apply {

std::string HistoryGap::describe() const {
  return fmt::format("some changes after position {}, and up to {}, are missing, because {}",
                     after.value, through.value, cause);
}

std::optional<HistoryGap> gap_of(const SourceState& state, const Member& member,
                                 const Registration& registration) {
  if (!member.recorded_synchpoint) return std::nullopt;
  const Position recorded = *member.recorded_synchpoint;
  const Position pruned = registration.cd_old_synchpoint.value_or(Position());
  if (registration.gap_synchpoint > member.accepted_synchpoint) {
    const Position missed = *registration.gap_synchpoint;
    if (!member.accepted_synchpoint) {
      return HistoryGap{recorded, std::max({missed, pruned, recorded.next()}),
                        recorded == Position() ? "its table had rows before a rule took it in"
                                               : "another table has taken the name of its source"};
    }
    return HistoryGap{std::min(recorded, missed.previous()), std::max(missed, pruned),
                      registration.gap_reason.value_or("Capture missed them")};
  }
  if (member.missed_cascade)
    return HistoryGap{recorded, std::max(*member.missed_cascade, pruned), kCascadeReason};
  if (member.accepted_synchpoint) {
    if (const auto unfit = state.unfit_change(member, registration,
                                              std::max(recorded, *member.accepted_synchpoint)))
      return HistoryGap{recorded, std::max(*unfit, pruned), kUnfitChange};
  }
  // One that a rule took in late has its gap once Capture has started on its table.
  const bool awaits_start = recorded == Position() && !member.accepted_synchpoint;
  if (pruned <= recorded || awaits_start) return std::nullopt;
  return HistoryGap{recorded, pruned,
                    "they were pruned before it had them (it may expire, or the target was "
                    "restored from a backup)"};
}

void require_no_history_gap(const LockedSet& set, SourceState& state) {
  for (const Member& member : set.members) {
    if (!member.recorded_synchpoint || member.state == MemberState::Parked) continue;
    const Registration* registration = state.registration_of(member);
    const auto gap = registration != nullptr ? gap_of(state, member, *registration) : std::nullopt;
    if (!gap) continue;
    throw MemberError(
        member.target,
        fmt::format("there is a gap: {}. No refresh can bring them back. To record that and go on, "
                    "run: synchpoint-apply resume --set {} --accept-gap",
                    gap->describe(), shell_word(set.name())));
  }
}

void accept_gap(Target& target, const SubscriptionSet& set, Member& member,
                const Registration& registration, const HistoryGap& gap) {
  add_note(target.store(), set.name, member.id(),
           {HistoryNote::Type::Gap, gap.cause, gap.after, gap.through, time_at(set, gap.after)});
  target.control.add_trail(set, {.target_table = to_string(member.target),
                                 .message = "accepted a gap: " + gap.describe()});
  note_ccd_gap(target.store(), member, gap.through);
  member.accepted_synchpoint =
      std::max({member.accepted_synchpoint, registration.gap_synchpoint,
                std::exchange(member.missed_cascade, {}), last_unfit_change(member, registration)});
  member.recorded_synchpoint = std::max(member.recorded_synchpoint, registration.cd_old_synchpoint);
  if (member.kind->starts_full() && member.state != MemberState::Dropped) {
    life::require_reload(member);
    member.refresh_ordered = true;
  }
  target.control.save_member(set.name, member);
}

}  // namespace synchpoint::apply
