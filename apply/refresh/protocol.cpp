#include "apply/refresh/protocol.hpp"

#include <list>
#include "apply/mapping/row_detail.hpp"
#include "apply/mapping/unregistered.hpp"
#include "apply/refresh/partition_reload.hpp"
#include "apply/refresh/placement.hpp"
#include "apply/refresh/readiness.hpp"
#include "apply/refresh/reload.hpp"
#include "apply/refresh/repair.hpp"
#include "apply/refresh/resumption.hpp"
#include "apply/refresh/schema_follower.hpp"
#include "apply/store/doubt.hpp"

namespace synchpoint::apply {
namespace {

bool any_member(const LockedSet& set, bool (Member::*wants)() const) {
  return any_of(set.members, [wants](const Member& member) {
    return !member.is_set_aside() && (member.*wants)();
  });
}

// The rest of step 3 for the members that get no copy.
void start_hand_loaded(Source& source, LockedSet& set, SourceState& state,
                       const PruneControls& rows) {
  if (find_by(set.members, &Member::state, MemberState::HandLoaded) == nullptr) return;
  SetTransaction transaction(set);
  std::optional<Position> earliest;
  bool has_snapshot = false;
  for (Member& member : set.members) {
    if (member.state != MemberState::HandLoaded) continue;
    const Registration& registration = *state.registration_of(member);
    // A CCD that was loaded after the member's start has no changes from before that load.
    life::start(member, std::max(rows.at(member.id()).start,
                                 registration.ccd ? registration.cd_old_synchpoint : std::nullopt));
    member.reload_level = registration.reload_level;
    has_snapshot = has_snapshot || member.load_snapshot;
    if (!earliest || member.load_synchpoint < earliest) earliest = member.load_synchpoint;
    // The user's load is in doubt until it has been compared, as a cut-over has done for its way
    // back.
    const bool is_compared = set.row.is_way_back && !set.row.synchpoint;
    if (member.kind->starts_full() && !is_compared) {
      life::order_repair(member, any_of(set.mapping_of(member), &MappedColumn::is_key));
      raise_doubt(set.target.store(), set.name(), member.id(), DoubtKind::Unverified,
                  "--already-loaded");
    }
    set.save(member);
  }
  SubscriptionSet next = set.row.synchpoint ? set.row : moved_to(source, set.row, *earliest);
  if (has_snapshot) next.load_tracer = source.control->send_load_tracer(set.reader());
  set.record(next, false);
  transaction.commit();
}

// Step 3. Sends CAPSTART for the members that lack a start.
std::optional<Wait> start_members(Source& source, LockedSet& set, SourceState& state) {
  const SourceControl& control = *source.control;
  Transaction transaction(source.store());
  const PruneControls rows = control.enrol(set.reader(), set.members);
  std::optional<TableName> waiting;
  for (Member& member : set.members) {
    if (member.is_set_aside()) continue;
    const PruneControl& row = rows.at(member.id());
    const bool active = live_registration(state, member)->state == RegistrationState::Active;
    if (!row.start || !active) waiting = member.source;
    if ((row.start && active) || row.start_requested) continue;
    if (member.state == MemberState::HandLoaded && member.kind->starts_full() && !row.start) {
      life::require_reload(member);
      set.save(member);
      set.report(member, "it needs a refresh, because its capture was stopped after it was loaded");
    }
    // `state` is older than the row, so an answer that came just now is no reason to ask again.
    if (!row.start || control.progress().register_level == state.progress.register_level)
      control.request_start(row);
  }
  transaction.commit();
  if (waiting)
    return Wait{source.is_feed() ? Wait::For::Others : Wait::For::Capture,
                control.why_not_started(*waiting)};
  start_hand_loaded(source, set, state, rows);
  return std::nullopt;
}

// A member that needs before images can follow its registration only once that has them.
std::optional<Wait> await_before_images(Source& source, LockedSet& set, SourceState& state) {
  for (const Member& member : set.members) {
    if (member.is_set_aside() || !awaits_before_images(member, *state.registration_of(member)))
      continue;
    Transaction transaction(source.store());
    source.control->enrol_and_start(set.reader(), set.members);
    transaction.commit();
    return Wait{Wait::For::Capture,
                "Capture has yet to begin the before images of " + to_string(member.source)};
  }
  return std::nullopt;
}

// Steps 1 to 5.
std::optional<Wait> prepare_members(Source& source, LockedSet& set, SourceState& state,
                                    const CycleOptions& options) {
  flag_members(source, set, state);
  if (auto wait = await_before_images(source, set, state)) return wait;
  follow_schema_changes(source, set, state);
  note_reloads(set, state);
  if (auto wait = start_members(source, set, state)) return wait;
  if (const Member* unloaded = find_by(set.members, &Member::state, MemberState::AwaitsLoad)) {
    return Wait{
        Wait::For::Others,
        fmt::format("{} has yet to be loaded by you. Repeat your load command or finish the load "
                    "by hand; 'synchpoint-apply refresh' would load it from the source instead",
                    to_string(unloaded->target))};
  }

  const auto needs_partitions = [&](const Member& member) {
    return partitions_to_reload(source, set, state, member).has_value();
  };
  if (any_member(set, &Member::wants_reload) || any_of(set.members, needs_partitions))
    return reload_members(source, set, state, options);
  if (any_member(set, &Member::wants_repair)) return begin_repairs(source, set, state, options);
  return std::nullopt;
}

// Step 5 again.
void replace_lost_tracer(Source& source, LockedSet& set) {
  SetTransaction transaction(set);
  set.row.load_tracer = source.control->send_load_tracer(set.reader());
  set.target.control.save_source(set.row);
  transaction.commit();
}

// Step 6, for one member or group of members in each cycle.
std::optional<CycleResult> settle_stages(Source& source, LockedSet& set, SourceState& state,
                                         std::unique_ptr<Transaction>& snapshot) {
  const Member* waiting = find_by(set.members, &Member::has_stage, true);
  if (waiting == nullptr) return std::nullopt;
  if (!state.tracer.position) {
    return CycleResult{
        CycleResult::Kind::AwaitingTracer,
        Wait{Wait::For::Capture,
             fmt::format("{} is copied, and will be shown once Capture has read up to that copy",
                         to_string(waiting->source))}};
  }

  for (Member& member : set.members) {
    if (member.state == MemberState::Compared) {
      finish_repairs(source, set, state, std::move(snapshot));
    } else if (member.state == MemberState::Staged && member.stage_kind == StageKind::Parts) {
      join_parts(source, set, state, member);
    } else {
      continue;
    }
    return CycleResult{CycleResult::Kind::Advanced};
  }
  return std::nullopt;
}

// Capture may have been behind when a history was copied. The changes that the copy saw must sort
// before it all the same, or their older values would count as the latest.
Position position_of_copy(const Source& source, const Reader& reader, const Member& member,
                          Position end) {
  const Position taken_at = member.load_synchpoint.value();
  if (!member.kind->logs_refreshes() || !member.recorded_synchpoint || source.is_feed())
    return taken_at;
  const auto unseen =
      source.control->first_held_where(reader, source.unseen_by(member.load_snapshot.value()));
  return std::max(taken_at, std::min(end, unseen ? unseen->previous() : end));
}

}  // namespace

std::optional<CycleResult> advance_refreshes(Source& source, LockedSet& set, SourceState& state,
                                             std::unique_ptr<Transaction>& snapshot,
                                             const CycleOptions& options) {
  if (auto result = recopy_members(source, set, snapshot, options)) return result;
  if (!members_are_ready(set, state, options.without_newcomers)) {
    snapshot.reset();
    return CycleResult::after(prepare_members(source, set, state, options));
  }
  if (set.row.load_tracer && !state.tracer.exists) {
    snapshot.reset();
    replace_lost_tracer(source, set);
    return CycleResult{CycleResult::Kind::Advanced};
  }
  return settle_stages(source, set, state, snapshot);
}

std::optional<CycleResult> recopy_members(Source& source, LockedSet& set,
                                          std::unique_ptr<Transaction>& snapshot,
                                          const CycleOptions& options) {
  const auto is_due = [&options](const Member& member) {
    return member.refresh_only && member.state != MemberState::Parked &&
           (options.recopy || member.state != MemberState::Loaded);
  };
  if (!any_of(set.members, is_due)) return std::nullopt;
  snapshot.reset();

  std::list<Registration> tables;
  Jobs reloads;
  for (Member& member : set.members) {
    if (!is_due(member)) continue;
    Registration& table = tables.emplace_back(describe_unregistered(source, member.source));
    follow_unregistered(source, set, member, table);
    if (!member.wants_repair()) {
      reloads.emplace_back(set, member, &table);
      continue;
    }
    if (auto wait = repair_uncaptured(source, set, {set, member, &table}, options))
      return CycleResult::after(wait);
    set.trail = {.source_connected = set.trail.source_connected};
  }
  const auto wait =
      reloads.empty() ? std::nullopt : reload_uncaptured(source, set, std::move(reloads), options);
  CycleResult result = CycleResult::after(wait);
  result.recopied = options.recopy && !wait;
  return result;
}

std::optional<Position> FinalPosition::of(Source& source, const LockedSet& set) {
  if (!set.row.load_tracer || !any_of(set.members, &Member::has_stage)) return std::nullopt;
  if (std::exchange(tracer_, set.row.load_tracer) == set.row.load_tracer) return position_;
  std::vector<TableName> tables;
  for (const Member& member : set.members) {
    if (!member.is_set_aside() && (member.load_snapshot || member.has_stage())) {
      for (TableName& table : member.source_tables()) tables.push_back(std::move(table));
    }
  }
  position_.reset();
  if (!source.control->tracer(*tracer_).position) position_ = source.final_position(tables);
  return position_;
}

// The copy saw nothing past the tracer, so only earlier changes are checked against its snapshot.
std::vector<ChangeRange> ranges_to_take(const Source& source, const SubscriptionSet& set,
                                        const Member& member, std::optional<Position> tracer,
                                        Position end) {
  const Position from =
      std::max(resume_point(set, member),
               member.state == MemberState::Staged ? member.load_synchpoint.value() : Position());
  // A join reads its rows again, which does no harm.
  if (!member.load_snapshot || member.is_join()) return {{from, end}};
  const Position traced = std::max(from, std::min(end, tracer.value_or(end)));
  return {{from, traced, source.unseen_by(*member.load_snapshot)}, {traced, end}};
}

void prepare_to_show(const Source& source, const Reader& reader, const SubscriptionSet& next,
                     Position end, Job& job) {
  const Member& member = *job.member;
  job.bound.definition.target_filter = replaced_rows(member);
  job.route = member.stage_kind == StageKind::Differences ? Route::Differences : Route::Stage;
  job.facts = {position_of_copy(source, reader, member, end),
               next.synchtime.value_or(current_time())};
  const bool may_overlap =
      member.kind->logs_refreshes() && member.recorded_synchpoint && !source.is_feed();
  for (Position seen = end; may_overlap && seen > job.facts.position; seen = seen.previous()) {
    seen = source.last_seen_by(member.load_snapshot.value(), job.facts.position, seen);
    if (seen > job.facts.position) job.repeated.push_back(seen);
  }
  if (member.kind->marks_deletes())
    job.marker =
        read_marker(source, *job.registration, job.bound.mapping, job.facts, Operation::Delete);
}

void show_staged_copies(LockedSet& set, Jobs& jobs) {
  if (jobs.empty()) return;
  put_in_place(set, jobs);
  for (const Job& job : jobs) life::show(*job.member);
}

void forget_snapshots(LockedSet& set) {
  for (Member& member : set.members) {
    if (!member.load_snapshot || member.state == MemberState::Parked) continue;
    member.load_snapshot.reset();
    set.save(member);
  }
}

}  // namespace synchpoint::apply
