#include "apply/cycle/cycle.hpp"

#include "apply/cycle/block_writer.hpp"
#include "apply/cycle/names.hpp"
#include "apply/cycle/parking.hpp"
#include "apply/cycle/preparation.hpp"
#include "apply/cycle/statements.hpp"
#include "apply/cycle/turn_end.hpp"
#include "apply/define/rules.hpp"
#include "apply/member/target_ddl.hpp"
#include "apply/refresh/mend.hpp"
#include "apply/refresh/recopy.hpp"
#include "apply/refresh/resumption.hpp"
#include "apply/refresh/stages.hpp"
#include "apply/refresh/swap_table.hpp"
#include "apply/replica/exchange.hpp"
#include "common/fault_point.hpp"
#include "common/log.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

using Kind = CycleResult::Kind;

void replace_lost_tracer(SetInHand& hand) {
  Transaction transaction(*hand.target.connection);
  hand.target.control.fence(hand.set);
  hand.set.load_tracer = hand.source.control->send_load_tracer(hand.target.reader(hand.set));
  hand.target.control.save_source(hand.set);
  transaction.commit();
}

void log_block(const SetInHand& hand) {
  const RowCounts& rows = hand.trail.rows;
  log::debug("set {}: {} inserted, {} updated and {} deleted, up to position {}", hand.set.name,
             rows.inserted, rows.updated, rows.deleted,
             hand.set.synchpoint.value_or(Position()).value);
  if (rows.reworked == 0) return;
  log::warning("set {}: {} found the target other than expected, and were reworked", hand.set.name,
               count_of(rows.reworked, "change"));
}

// Does what had to wait for the tracer, short of showing the staged copies.
std::optional<CycleResult> finish_stages(SetInHand& hand, Survey& survey,
                                         std::unique_ptr<Transaction>& snapshot,
                                         const CycleOptions& options) {
  const Member* waiting = find_by(hand.members, &Member::has_stage, true);
  if (waiting == nullptr) return std::nullopt;
  if (!survey.tracer.position) {
    return CycleResult{
        Kind::AwaitingTracer,
        fmt::format("{} is copied, and will be shown once Capture has read up to that copy",
                    to_string(waiting->source))};
  }
  if (!options.may_copy) return CycleResult{Kind::Advanced};
  for (Member& member : hand.members) {
    if (member.state == MemberState::Compared) {
      finish_mends(hand, survey, std::move(snapshot));
    } else if (member.state == MemberState::Staged && member.stage_kind == StageKind::Parts) {
      join_parts(hand, survey, member);
    } else {
      continue;
    }
    return CycleResult{Kind::Advanced};
  }
  return std::nullopt;
}

// Does what must come before the next block, if anything must.
std::optional<CycleResult> prepare(SetInHand& hand, Survey& survey,
                                   std::unique_ptr<Transaction>& snapshot,
                                   const CycleOptions& options) {
  if (has_recopy_to_do(hand, options)) {
    snapshot.reset();
    return recopy_members(hand, options);
  }
  if (!members_are_ready(hand, survey)) {
    snapshot.reset();
    return prepare_members(hand, survey, options);
  }
  if (hand.set.load_tracer && !survey.tracer.exists) {
    snapshot.reset();
    replace_lost_tracer(hand);
    return CycleResult{Kind::Advanced};
  }
  return finish_stages(hand, survey, snapshot, options);
}

// With `announced`, the statements before it have run at the source, so the others must follow even
// if none of its changes concerns the target.
CycleResult apply_block(SetInHand& hand, Survey& survey, Block& block, bool announced,
                        const CycleOptions& options) {
  if (!block.empty()) fault_point("apply-after-read");
  const bool more = block.next.status == SetStatus::MoreToDo;
  const bool ends_turn = end_turn(hand, block.next);
  const bool does_work = !block.empty() || ends_turn || announced;
  if (does_work || more || options.record_idle || hand.set.status != SetStatus::Succeeded) {
    const auto write = [&] { write_changes(hand, survey, block, options.detail); };
    if (!commit_block(hand, survey, block, does_work, write)) return {Kind::Advanced};
    if (!block.empty()) log_block(hand);
  }
  const bool served_event = ends_turn && hand.turn->event;  // another may be waiting
  return {.kind = more || served_event ? Kind::Advanced : Kind::Current, .held_by = block.held_by};
}

// A set of refresh-only members has nothing left to do once they are copied.
CycleResult end_turn_without_changes(SetInHand& hand) {
  SubscriptionSet next = hand.set;
  next.status = SetStatus::Succeeded;
  if (end_turn(hand, next)) hand.record(next, false);
  return {hand.turn && hand.turn->event ? Kind::Advanced : Kind::Current};
}

bool has_work(SetInHand& hand, Survey& survey) {
  return (hand.turn && !hand.set.timing.is_continuous()) ||
         any_of(hand.members, [&](const Member& member) {
           const Registration* registration =
               member.is_set_aside() ? nullptr : survey.registration_of(member);
           return hand.turn && registration != nullptr &&
                  registration->cd_new_synchpoint > resume_point(hand.set, member);
         });
}

// The user's statements at the source run once there is known to be work, and then it looks again.
CycleResult mirror(SetInHand& hand, SetMemory& memory, const CycleOptions& options,
                   bool announced = false) {
  release_parked_members(hand, memory.released);
  Source& source = hand.source;
  source.control->gather_changes();
  const std::optional<Position> final_position = memory.final_position.of(hand);
  std::unique_ptr<Transaction> snapshot;
  Survey survey = begin_survey(hand, snapshot);
  const NameOutcome names = follow_names(hand, survey);
  if (names == NameOutcome::Changed) {
    memory.rules = {};  // they may now want a table that a member has left
    return {Kind::Advanced};
  }
  if (names == NameOutcome::Settled && memory.rules.are_due(survey.progress.register_level)) {
    snapshot.reset();
    const bool took_in = follow_rules(hand, survey.registrations);
    memory.rules.note_followed(survey.progress.register_level);
    return took_in ? CycleResult{Kind::Advanced} : mirror(hand, memory, options, announced);
  }
  if (!survey.tracer.position) survey.tracer.position = final_position;
  if (auto result = prepare(hand, survey, snapshot, options)) return *result;

  const std::optional<Position> goal = goal_of(hand, survey);
  if (!goal) {
    snapshot.reset();
    // On an idle source nothing else would show that the period is over.
    if (hand.turn->event->end_of_period) memory.nudger.nudge(source);
    return {Kind::AwaitingTracer, "Capture has not read up to the cap of its event"};
  }
  if (hand.set.has_statements && !announced && has_work(hand, survey)) {
    snapshot.reset();
    run_statements(hand, Moment::SourceBefore);
    return mirror(hand, memory, options, true);
  }

  std::optional<Block> block;
  try {
    block = read_block(hand, survey, memory.shapes, *goal, std::move(snapshot));
    warn_if_past_the_cap(hand, survey, block->next, *goal);
    const CycleResult result = apply_block(hand, survey, *block, announced, options);
    if (names == NameOutcome::Settled || result.kind != Kind::Current) return result;
    follow_names(hand, survey, true);
    return {Kind::Advanced};
  } catch (const MemberError&) {
    if (block) block->reader->wait();
    if (!shapes_have_changed(source, survey)) throw;
    return {Kind::Advanced};
  }
}

}  // namespace

CycleResult run_cycle(Source& source, Target& target, const std::string& set_name,
                      SetMemory& memory, const CycleOptions& options,
                      const std::function<ReplicaLink&()>& link) {
  const auto lock = target.try_lock_set(set_name);
  if (!lock) return {Kind::Busy, "another command is at work on it"};
  const std::vector<SubscriptionSet> sets = target.control.sets();
  const SubscriptionSet* set = find_by(sets, &SubscriptionSet::name, set_name);
  if (set == nullptr) return {Kind::Current};  // it was unsubscribed just now
  std::optional<Turn> turn = due_turn(target, *set);
  if (!turn && options.off_schedule) turn.emplace();
  if (!turn && !set->has_unloaded_member) return {Kind::Current};
  SetInHand hand{source,
                 target,
                 *set,
                 target.control.members(set_name),
                 {.source_connected = source.connected},
                 turn};

  finish_swaps(hand);
  if (!std::exchange(memory.has_cleared_up, true)) drop_spent_stages(hand);

  try {
    if (options.recopy && hand.set.has_rules && follow_refresh_only_rules(hand))
      return {Kind::Advanced};
    if (hand.set.has_replicas()) {
      hand.link = &link();
      return exchange(hand, options, [&] { return mirror(hand, memory, options); });
    }
    if (hand.set.has_captured_member) return mirror(hand, memory, options);
    return has_recopy_to_do(hand, options) ? recopy_members(hand, options)
                                           : end_turn_without_changes(hand);
  } catch (const NotReady& obstacle) {
    if (obstacle.until() == NotReady::Until::NextSurvey) return {Kind::Advanced};
    return {Kind::Waiting, obstacle.what()};
  }
}

}  // namespace synchpoint::apply
