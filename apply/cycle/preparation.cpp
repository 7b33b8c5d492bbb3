#include "apply/cycle/preparation.hpp"

#include "apply/compare/doubt.hpp"
#include "apply/cycle/history_gap.hpp"
#include "apply/cycle/incomplete_members.hpp"
#include "apply/cycle/schema_follower.hpp"
#include "apply/member/target_ddl.hpp"
#include "apply/refresh/mend.hpp"
#include "apply/refresh/reload.hpp"
#include "apply/refresh/stages.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

// Null for a parked or refresh-only member, and for one whose source table is gone and which has
// been reported.
Registration* live_registration(Survey& survey, const Member& member) {
  if (member.state == MemberState::Parked || member.refresh_only) return nullptr;
  Registration* registration = survey.registration_of(member);
  const bool gone = registration == nullptr || registration->state == RegistrationState::Dropped;
  if (gone && member.state == MemberState::Dropped) return nullptr;
  if (registration == nullptr && survey.source->is_feed()) {
    throw MemberError(member.target,
                      fmt::format("its source {} is no longer a registered CCD. Subscribe or "
                                  "register that again, or unsubscribe the table.",
                                  to_string(member.source)));
  }
  if (registration == nullptr) {
    throw MemberError(member.target,
                      fmt::format("its source {0} is no longer registered. Run 'synchpoint-capture "
                                  "register {0}', or unsubscribe the table.",
                                  to_string(member.source)));
  }
  if (registration->state == RegistrationState::Stopped) {
    throw MemberError(member.target,
                      fmt::format("Capture has stopped on {}: {}", to_string(member.source),
                                  registration->state_info.value_or("")));
  }
  return registration;
}

bool has_lost_its_stage(const SetInHand& hand, const Member& member) {
  Connection& target = *hand.target.connection;
  return member.has_stage() && !target.dialect().table_exists(
                                   target, stage_table(hand.target, hand.set.name, member.id()));
}

class Preparation {
 public:
  Preparation(SetInHand& hand, Survey& survey, const CycleOptions& options)
      : hand_(hand), survey_(survey), options_(options) {}

  CycleResult run() {
    flag_members();
    require_refreshes_allowed();
    follow_schema_changes(hand_, survey_);
    note_reloads(hand_, survey_);
    if (auto waiting = start_members()) return *waiting;
    if (const Member* unloaded = find_by(hand_.members, &Member::state, MemberState::AwaitsLoad)) {
      return {CycleResult::Kind::Waiting,
              fmt::format("{} has yet to be loaded by you. Repeat 'synchpoint-apply load' or "
                          "finish the load by hand; 'refresh' "
                          "would load it from the source instead",
                          to_string(unloaded->target))};
    }
    if (options_.may_copy && any_member(&Member::wants_reload)) {
      reload_members(hand_, survey_, options_);
    } else if (options_.may_copy && any_member(&Member::wants_mend)) {
      begin_mends(hand_, survey_, options_);
    }
    return {CycleResult::Kind::Advanced};
  }

 private:
  bool any_member(bool (Member::*wants)() const) const {
    return any_of(hand_.members, [wants](const Member& member) {
      return !member.is_set_aside() && (member.*wants)();
    });
  }

  // Gives the member the state that its source calls for. Returns the news, if there is any.
  std::optional<std::string> flag(Member& member) {
    const Registration* registration = live_registration(survey_, member);
    if (registration == nullptr) return std::nullopt;
    auto reason = survey_.reason_to_refresh(hand_.set, member, *registration);
    if (registration->state == RegistrationState::Dropped) {
      // Its last changes are still applied, unless some are missing.
      if (reason || !member.is_in_step() || member.wants_reload()) member.load_synchpoint.reset();
      if (member.stage_kind) member.load_snapshot.reset();  // its copy will never be shown
      begin_late(hand_, member);
      member.end_refresh(MemberState::Dropped);
      return "its source table was dropped; the target keeps it, but it is no longer fed, until "
             "another table takes that name";
    }
    if (member.form.complete && member.wants_reload() && member.load_synchpoint &&
        hand_.set.source_epoch != survey_.progress.epoch) {
      member.load_synchpoint.reset();
      return "its refresh can no longer be taken back, because Capture was cold started";
    }

    const bool stale_stage =
        member.has_stage() &&
        (member.shape_level != registration->shape_level || has_lost_its_stage(hand_, member));
    if (!reason && stale_stage && member.state == MemberState::Compared) {
      member.state = MemberState::NeedsRefresh;
      return "it is compared again, because its table has changed";
    }
    if (!reason && (stale_stage || member.state == MemberState::Dropped))
      reason = RefreshReason{"its table has changed"};
    if (!reason) return std::nullopt;
    // After a restore the source may have given its ids to other tables and columns.
    if (!hand_.set.synchpoint && !member.recorded_synchpoint) member.shape_level = 0;
    const Member ordered = member;
    member.flag_for_reload(reason->is_gap ? RefreshMode::Differential : RefreshMode::Standard);
    // The reload tells the user what became of an order that it cannot follow.
    if (keeps_log(ordered.refresh_mode)) member.refresh_mode = ordered.refresh_mode;
    member.use_subset = ordered.use_subset;
    return "it needs a refresh, because " + reason->text;
  }

  using Flagged = std::vector<std::pair<Member*, std::string>>;

  // A member that needs one repair after another would never be shown, and would hold up its set. A
  // refresh of the whole set is shown at once.
  void flag_siblings(Flagged& flagged) {
    if (any_of(hand_.members, [this](const Member& member) {
          return !member.is_set_aside() &&
                 (member.keeps_changes() || survey_.registration_of(member)->disable_refresh);
        }))
      return;
    for (Member& member : hand_.members) {
      if (member.is_set_aside() || member.state != MemberState::Loaded) continue;
      member.flag_for_reload(RefreshMode::Differential);
      flagged.emplace_back(
          &member, "it is refreshed along with a member that needs one repair after another");
    }
  }

  void flag_members() {
    Flagged flagged;
    bool overtaken = false;
    for (Member& member : hand_.members) {
      const bool was_staged = member.state == MemberState::Staged;
      if (auto news = flag(member)) flagged.emplace_back(&member, *news);
      overtaken = overtaken || (was_staged && member.wants_reload() &&
                                member.refresh_mode == RefreshMode::Differential);
    }
    if (overtaken) flag_siblings(flagged);
    const std::optional<Position> recorded =
        hand_.set.synchpoint ? std::nullopt : furthest_record();
    if (flagged.empty() && !recorded && hand_.set.source_epoch == survey_.progress.epoch) return;
    Transaction transaction(*hand_.target.connection);
    hand_.target.control.fence(hand_.set);
    for (const auto& [member, news] : flagged) {
      hand_.target.control.save_member(hand_.set.name, *member);
      hand_.report(*member, news);
    }
    if (recorded) hand_.set = hand_.at(*recorded);
    hand_.set.source_epoch = survey_.progress.epoch;
    hand_.target.control.save_source(hand_.set);
    transaction.commit();
  }

  // A history keeps its place when the set's is reset.
  std::optional<Position> furthest_record() const {
    std::optional<Position> furthest;
    for (const Member& member : hand_.members) {
      if (member.state != MemberState::Parked)
        furthest = std::max(furthest, member.recorded_synchpoint);
    }
    return furthest;
  }

  void require_refreshes_allowed() {
    for (const Member& member : hand_.members) {
      if (member.state != MemberState::NeedsRefresh || member.refresh_ordered ||
          member.refresh_only || !member.form.complete)
        continue;
      if (!live_registration(survey_, member)->disable_refresh) continue;
      throw MemberError(
          member.target,
          fmt::format("it needs a refresh, which disable_refresh forbids for {}. Set that to "
                      "0 in ibmsnap_register, or run 'synchpoint-apply refresh --set {}'.",
                      to_string(member.source), hand_.set.name));
    }
  }

  // Sends CAPSTART for the members that lack a start. Returns what to wait for, if anything.
  std::optional<CycleResult> start_members() {
    const SourceControl& control = *hand_.source.control;
    Transaction transaction(*hand_.source.connection);
    const auto rows = control.enrol(hand_.target.reader(hand_.set), hand_.members);
    std::optional<TableName> waiting;
    for (Member& member : hand_.members) {
      if (member.is_set_aside()) continue;
      const PruneControl& row = rows.at(member.id());
      const bool active = live_registration(survey_, member)->state == RegistrationState::Active;
      if (!row.start || !active) waiting = member.source;
      if ((row.start && active) || row.start_requested) continue;
      if (member.state == MemberState::HandLoaded && member.form.complete && !row.start) {
        member.flag_for_reload();
        hand_.target.control.save_member(hand_.set.name, member);
        hand_.report(member,
                     "it needs a refresh, because its capture was stopped after it was loaded");
      }
      // The survey is older than the row, so an answer that came just now is no reason to ask
      // again.
      if (!row.start || control.progress().register_level == survey_.progress.register_level) {
        control.request_start(row);
      }
    }
    transaction.commit();
    if (waiting) return CycleResult{CycleResult::Kind::Waiting, control.why_not_started(*waiting)};
    start_hand_loaded(rows);
    return std::nullopt;
  }

  void start_hand_loaded(const PruneControls& rows) {
    if (find_by(hand_.members, &Member::state, MemberState::HandLoaded) == nullptr) return;
    Transaction transaction(*hand_.target.connection);
    hand_.target.control.fence(hand_.set);
    std::optional<Position> earliest;
    bool has_snapshot = false;
    for (Member& member : hand_.members) {
      if (member.state != MemberState::HandLoaded) continue;
      member.state = MemberState::Loaded;
      const Registration& registration = *survey_.registration_of(member);
      // A CCD that was loaded since has no earlier changes.
      if (!member.load_synchpoint)
        member.load_synchpoint =
            std::max(rows.at(member.id()).start,
                     registration.ccd ? registration.cd_old_synchpoint : std::nullopt);
      member.reload_level = registration.reload_level;
      member.begin_record();
      has_snapshot = has_snapshot || member.load_snapshot;
      if (!earliest || member.load_synchpoint < earliest) earliest = member.load_synchpoint;
      verify_hand_load(hand_.target, hand_.set.name, member);
      hand_.target.control.save_member(hand_.set.name, member);
    }
    SubscriptionSet next = hand_.set.synchpoint ? hand_.set : hand_.at(*earliest);
    if (has_snapshot)
      next.load_tracer = hand_.source.control->send_load_tracer(hand_.target.reader(hand_.set));
    hand_.record(next, false);
    transaction.commit();
  }

  SetInHand& hand_;
  Survey& survey_;
  const CycleOptions& options_;
};

}  // namespace

bool members_are_ready(SetInHand& hand, Survey& survey) {
  require_no_gap(hand, survey);
  bool ready = hand.set.source_epoch == survey.progress.epoch;
  for (const Member& member : hand.members) {
    if (member.state == MemberState::Dropped && member.recorded_synchpoint && !hand.set.synchpoint)
      ready = false;
    const Registration* registration = live_registration(survey, member);
    if (registration == nullptr) continue;
    ready = ready && hand.set.synchpoint && registration->id == member.registration_id &&
            (member.state == MemberState::Loaded || member.has_stage()) &&
            registration->state == RegistrationState::Active &&
            registration->shape_level == member.shape_level &&
            !survey.reason_to_refresh(hand.set, member, *registration) &&
            !has_reload_to_note(member, *registration) && !has_lost_its_stage(hand, member);
  }
  return ready;
}

CycleResult prepare_members(SetInHand& hand, Survey& survey, const CycleOptions& options) {
  return Preparation(hand, survey, options).run();
}

}  // namespace synchpoint::apply
