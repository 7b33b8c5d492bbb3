#include "apply/refresh/readiness.hpp"

#include "apply/mapping/row_detail.hpp"
#include "apply/model/view_basis.hpp"
#include "apply/refresh/history_gap.hpp"
#include "apply/refresh/partition_reload.hpp"
#include "apply/refresh/stage.hpp"
#include "apply/store/history_notes.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

using Flagged = std::vector<std::pair<Member*, std::string>>;  // with the news

bool has_lost_its_stage(const LockedSet& set, const Member& member) {
  return member.has_stage() && !Stage(set, member).exists();
}

// For a member that starts empty, and whose table was dropped before its first cycle: the position
// at which it began.
std::optional<Position> late_start(Source& source, const LockedSet& set, const Member& member) {
  if (member.kind->starts_full() || member.recorded_synchpoint) return std::nullopt;
  Transaction transaction(source.store());
  const auto start = source.control->enrol(set.reader(), set.members)[member.id()].start;
  transaction.commit();
  return start;
}

// Gives the member the state that its source calls for. Returns a message if that is a new one.
std::optional<std::string> flag(Source& source, const LockedSet& set, SourceState& state,
                                Member& member) {
  const Registration* registration = live_registration(state, member);
  if (registration == nullptr) return std::nullopt;
  auto reason = state.reason_to_refresh(set.row, member, *registration);
  if (registration->state == RegistrationState::Dropped) {
    const auto start = late_start(source, set, member);
    life::drop(member, reason.has_value());
    if (start) {
      member.load_synchpoint = start;
      member.begin_record();
    }
    return "its source table was dropped; the target keeps it, but it is no longer fed, until "
           "another table takes that name";
  }
  if (member.wants_repair() && !member.is_set_aside() &&
      registration->cascade_synchpoint > resume_point(set.row, member))
    reason = RefreshReason{kCascadeReason, true};
  if (member.kind->starts_full() && member.wants_reload() && member.load_synchpoint &&
      set.row.source_epoch != state.progress.epoch) {
    member.load_synchpoint.reset();
    return "its refresh can no longer be taken back, because Capture was cold started";
  }
  const bool stale_stage = member.has_stage() && (member.shape_level != registration->shape_level ||
                                                  has_lost_its_stage(set, member));
  if (!reason && stale_stage && member.state == MemberState::Compared) {
    life::compare_again(member);
    return "it is compared again, because its table has changed";
  }
  if (!reason && (stale_stage || member.state == MemberState::Dropped))
    reason = RefreshReason{"its table has changed"};
  if (!reason || partitions_to_reload(source, set, state, member)) return std::nullopt;
  // After a restore the source may have given its ids to other tables and columns.
  if (!set.row.synchpoint && !member.recorded_synchpoint) member.shape_level = 0;
  life::require_reload_over_order(
      member, reason->is_gap ? RefreshMode::Differential : RefreshMode::Standard);
  return "it needs a refresh, because " + reason->text;
}

// A history keeps its place when the set's is reset.
std::optional<Position> furthest_record(const std::vector<Member>& members) {
  std::optional<Position> furthest;
  for (const Member& member : members) {
    if (member.state != MemberState::Parked)
      furthest = std::max(furthest, member.recorded_synchpoint);
  }
  return furthest;
}

void store_flags(Source& source, LockedSet& set, const std::string& epoch, const Flagged& flagged) {
  const auto recorded = set.row.synchpoint ? std::nullopt : furthest_record(set.members);
  if (flagged.empty() && !recorded && set.row.source_epoch == epoch) return;
  SetTransaction transaction(set);
  for (const auto& [member, news] : flagged) {
    set.save(*member);
    set.report(*member, news);
  }
  if (recorded) set.row = moved_to(source, set.row, *recorded);
  if (recorded && set.target.versions != nullptr)
    set.target.versions->publish(set.name(), *recorded, set.row.synchtime);
  set.row.source_epoch = epoch;
  set.target.control.save_source(set.row);
  transaction.commit();
}

void require_refreshes_allowed(const LockedSet& set, SourceState& state) {
  for (const Member& member : set.members) {
    if (member.state != MemberState::NeedsRefresh || member.refresh_ordered ||
        member.refresh_only || !member.kind->starts_full())
      continue;
    if (!live_registration(state, member)->disable_refresh) continue;
    throw MemberError(
        member.target,
        fmt::format("it needs a refresh, which disable_refresh forbids for {}. Set that to "
                    "0 in ibmsnap_register, or run 'synchpoint-apply refresh --set {}'.",
                    to_string(member.source), shell_word(set.name())));
  }
}

// Whether the source was reloaded after the last reload noted in the member's load_synchpoint.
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

bool has_reload_to_note(const Member& member, const Registration& registration) {
  return !member.kind->starts_full() && member.recorded_synchpoint &&
         (was_reloaded(member, registration) || registration.reload_level != member.reload_level);
}

// If only the table's owner is in the way, the set goes on until a change lacks what it needs.
void require_row_detail(const LockedSet& set, const Member& member,
                        const Registration& registration) {
  const Registration& table = *base_tables(registration).front();
  if (!table.detail_obstacle || !member.row_detail || !member.needs(RowDetail::LargeValues)) return;
  const auto last_short =
      std::max(last_unfit_change(member, registration), last_bare_delete(member, registration));
  if (!table.detail_is_refused && (member.wants_reload() || member.is_loaded_by_user() ||
                                   last_short <= resume_point(set.row, member)))
    return;
  throw MemberError(member.target,
                    fmt::format("it needs whole rows in the log, and does not get them. {}{}",
                                *table.detail_obstacle,
                                table.detail_is_refused ? " Change that, or unsubscribe it." : ""));
}

}  // namespace

Registration* live_registration(SourceState& state, const Member& member) {
  if (member.state == MemberState::Parked || member.refresh_only) return nullptr;
  Registration* registration = state.registration_of(member);
  const bool gone = registration == nullptr || registration->state == RegistrationState::Dropped;
  if (gone && member.state == MemberState::Dropped) return nullptr;
  if (registration == nullptr && state.source->is_feed()) {
    throw MemberError(member.target,
                      fmt::format("its source {} is no longer a registered CCD. Subscribe or "
                                  "register that again, or unsubscribe the table.",
                                  to_string(member.source)));
  }
  if (registration == nullptr) {
    throw MemberError(member.target,
                      fmt::format("its source {0} is no longer registered. Run 'synchpoint-capture "
                                  "register {1}', or unsubscribe the table.",
                                  to_string(member.source), shell_word(to_string(member.source))));
  }
  if (registration->state == RegistrationState::Stopped) {
    throw MemberError(member.target,
                      fmt::format("Capture has stopped on {}: {}", to_string(member.source),
                                  registration->state_info.value_or("")));
  }
  return registration;
}

bool is_newcomer(const Member& member) {
  return member.wants_reload() && member.kind->starts_full() && !member.refresh_result &&
         !member.refresh_ordered && !member.load_synchpoint && !member.recorded_synchpoint;
}

// A block that shows a later copy cannot end at this one's snapshot.
bool is_overtaken(const LockedSet& set, SourceState& state, const Member& member) {
  if (member.state != MemberState::Staged || member.keeps_changes()) return false;
  const Registration* registration = state.registration_of(member);
  const auto reason = registration == nullptr
                          ? std::nullopt
                          : state.reason_to_refresh(set.row, member, *registration);
  return reason && reason->is_after_copy && !any_of(set.members, [&member](const Member& other) {
           return other.state == MemberState::Staged &&
                  other.load_snapshot != member.load_snapshot &&
                  other.load_synchpoint >= member.load_synchpoint;
         });
}

bool members_are_ready(const LockedSet& set, SourceState& state, bool without_newcomers) {
  for (const Member& member : set.members) {
    if (const Registration* registration =
            member.is_set_aside() ? nullptr : state.registration_of(member))
      require_row_detail(set, member, *registration);
  }
  require_no_history_gap(set, state);
  bool ready = set.row.source_epoch == state.progress.epoch;
  for (const Member& member : set.members) {
    if (member.state == MemberState::Dropped && member.recorded_synchpoint && !set.row.synchpoint)
      ready = false;
    const Registration* registration = live_registration(state, member);
    if (registration == nullptr || (without_newcomers && is_newcomer(member))) continue;
    ready = ready && set.row.synchpoint && registration->id == member.registration_id &&
            (member.state == MemberState::Loaded || member.has_stage()) &&
            registration->state == RegistrationState::Active &&
            registration->shape_level == member.shape_level &&
            (!state.reason_to_refresh(set.row, member, *registration) ||
             is_overtaken(set, state, member)) &&
            member.row_detail && !awaits_before_images(member, *registration) &&
            !has_reload_to_note(member, *registration) && !has_lost_its_stage(set, member);
  }
  return ready;
}

void flag_members(Source& source, LockedSet& set, SourceState& state) {
  Flagged flagged;

  for (Member& member : set.members) {
    if (auto news = flag(source, set, state, member)) flagged.emplace_back(&member, *news);
  }
  store_flags(source, set, state.progress.epoch, flagged);
  require_refreshes_allowed(set, state);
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
      add_note(set.target.store(), set.name(), member.id(), note);
    set.report(member, notes.front().description);
    transaction.commit();
  }
}

}  // namespace synchpoint::apply
