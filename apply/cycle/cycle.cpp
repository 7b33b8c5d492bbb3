#include "apply/cycle/cycle.hpp"

#include "apply/cycle/block_writer.hpp"
#include "apply/cycle/names.hpp"
#include "apply/cycle/parking.hpp"
#include "apply/cycle/twin_partitions.hpp"
#include "apply/mapping/spent_columns.hpp"
#include "apply/refresh/merge.hpp"
#include "apply/refresh/readiness.hpp"
#include "apply/refresh/swap_table.hpp"
#include "apply/replica/download.hpp"
#include "apply/replica/exchange.hpp"
#include "apply/subscribe/rules.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {
namespace {

class Cycle {
  using Kind = CycleResult::Kind;

 public:
  // `turn` is empty if the set's schedule does not call for a cycle. It then only loads members.
  Cycle(Source& source, LockedSet& set, const std::optional<Turn>& turn, SetMemory& memory,
        const CycleOptions& options)
      : source_(source), set_(set), turn_(turn), memory_(memory), options_(options) {}

  CycleResult run(const std::function<ReplicaLink&()>& link) {
    finish_swaps(set_);
    if (!std::exchange(memory_.has_cleared_up, true)) drop_spent_stages(set_);
    if (options_.recopy && set_.row.has_rules) {
      if (auto result = follow_refresh_only_rules(source_, set_)) return *result;
    }
    if (!set_.row.has_replicas()) return set_.row.has_captured_member ? mirror() : only_recopy();

    link_ = &link();
    Exchange exchange(*link_, source_, set_, options_.record_idle);
    if (auto wait = exchange.upload_and_correct()) return CycleResult::after(wait);
    const CycleResult result = mirror();
    return result.kind == Kind::Current ? exchange.settle(result) : result;
  }

 private:
  // Following the rules, starting newcomers and running the user's statements all write at the
  // source, and so end its snapshot. The loop then reads again, at most once for each.
  CycleResult mirror() {
    while (true) {
      release_parked_members(source_, set_, memory_.released);
      source_.control->gather_quietly();
      const std::optional<Position> final_position = memory_.final_position.of(source_, set_);
      std::unique_ptr<Transaction> snapshot;
      SourceState state = begin_reading(source_, set_, snapshot);

      const NameOutcome names = follow_names(source_, set_, state);
      if (names == NameOutcome::Changed) {
        memory_.rules_level.reset();  // they may now want a table that a member has left
        return {Kind::Advanced};
      }
      if (names == NameOutcome::Settled && rules_are_due(state)) {
        snapshot.reset();
        if (provide_twin_partitions(source_, set_)) return {Kind::Advanced};
        if (auto result = take_in_tables(state)) return *result;
        continue;
      }

      if (!state.tracer.position) state.tracer.position = final_position;
      if (auto result = advance_refreshes(source_, set_, state, snapshot, options_)) {
        if (!may_go_on_without_newcomers(*result)) return *result;
        newcomers_wait_ = result;
        options_.without_newcomers = true;
        continue;
      }

      const std::optional<Position> goal =
          goal_of(source_, turn_, set_.row, state.progress.synchpoint);
      if (!goal) {
        snapshot.reset();
        return await_cap();
      }
      if (set_.row.has_statements && !announced_ && has_work(state)) {
        snapshot.reset();
        set_.run_statements(Moment::SourceBefore, *source_.connection);
        announced_ = true;
        continue;
      }
      const CycleResult result = take_block(state, *goal, std::move(snapshot), names);
      return result.kind == Kind::Current ? newcomers_wait_.value_or(result) : result;
    }
  }

  bool may_go_on_without_newcomers(const CycleResult& result) const {
    return result.kind == Kind::Waiting && !newcomers_wait_ && turn_ && set_.row.synchpoint &&
           set_.row.timing.is_continuous() && any_of(set_.members, is_newcomer) &&
           any_of(set_.members,
                  [](const Member& member) { return member.state == MemberState::Loaded; });
  }

  // A set of refresh-only members has nothing left to do once they are copied.
  CycleResult only_recopy() {
    std::unique_ptr<Transaction> no_snapshot;
    if (auto result = recopy_members(source_, set_, no_snapshot, options_)) return *result;
    SubscriptionSet next = set_.row;
    next.status = SetStatus::Succeeded;
    if (end_turn(next)) set_.record(next, false);
    shed_spent_columns(set_);
    return {serves_event() ? Kind::Advanced : Kind::Current};
  }

  bool rules_are_due(const SourceState& state) const {
    return memory_.rules_level != state.progress.register_level || memory_.next_rules.passed();
  }

  std::optional<CycleResult> take_in_tables(const SourceState& state) {
    auto result = follow_rules(source_, set_, state.registrations);
    if (result && result->wait) return result;
    memory_.rules_level = state.progress.register_level;
    memory_.next_rules = Deadline(std::chrono::minutes(1));
    return result;
  }

  // At an idle source only a tracer can show that the event's period is over. One is sent each
  // second at most, and none while the last is still on its way.
  CycleResult await_cap() {
    if (turn_->event->end_of_period && memory_.next_heartbeat.passed()) {
      memory_.next_heartbeat = Deadline(std::chrono::seconds(1));
      const TracerState last =
          memory_.heartbeat ? source_.control->tracer(*memory_.heartbeat) : TracerState();
      if (!last.exists || last.position) memory_.heartbeat = source_.control->send_tracer();
    }
    return {Kind::AwaitingTracer,
            Wait{Wait::For::Capture, "Capture has not read up to the cap of its event"}};
  }

  bool has_work(SourceState& state) const {
    if (!turn_) return false;
    return !set_.row.timing.is_continuous() || any_of(set_.members, [&](const Member& member) {
      const Registration* registration =
          member.is_set_aside() ? nullptr : state.registration_of(member);
      return registration != nullptr &&
             registration->cd_new_synchpoint > resume_point(set_.row, member);
    });
  }

  CycleResult take_block(SourceState& state, Position goal, std::unique_ptr<Transaction> snapshot,
                         NameOutcome names) {
    std::optional<Block> block;
    try {
      block = read_block(source_, set_, state, memory_.shapes, goal, turn_, std::move(snapshot));
      warn_if_past_the_cap(state, block->next, goal);
      const CycleResult result = apply_block(state, *block);
      if (names == NameOutcome::Settled || result.kind != Kind::Current) return result;
      // A history has now taken the last changes of its old table, and can move to the new one.
      follow_names(source_, set_, state, /*has_caught_up=*/true);
    } catch (const MemberError&) {
      // It is no failure if a table was altered at the source while the block was being read.
      if (block) block->reader->wait();
      if (!shapes_have_changed(source_, state)) throw;
    }
    return {Kind::Advanced};
  }

  CycleResult apply_block(SourceState& state, Block& block) {
    if (!block.empty()) fault_point("apply-after-read");
    const bool more = block.next.status != SetStatus::Succeeded;
    const bool ends_turn = end_turn(block.next);
    const bool does_work = !block.empty() || ends_turn || announced_;
    block.is_reported =
        options_.reports || more || ends_turn || block.passes_tracer || !block.staged.empty();
    if (does_work || more || options_.record_idle || set_.row.status != SetStatus::Succeeded) {
      std::optional<Download> download;
      if (link_ != nullptr) {
        if (auto wait =
                download.emplace(*link_, set_).bind(source_, state, block.reader->changes()))
          return CycleResult::after(wait);
      }
      const auto write = [&] {
        write_changes(set_, block, options_.detail, download ? &*download : nullptr);
      };
      if (!commit_block(source_, set_, state, block, does_work, write)) {
        if (block.cannot_merge) {
          block.reader->wait();
          require_reload_of_siblings(set_, block.staged);
        }
        for (const CascadeTaker* taker : block.missed)
          set_.target.control.note_missed_cascade(set_.name(), taker->member->definition.id(),
                                                  taker->newest);
        return {Kind::Advanced};
      }
      if (!block.empty()) log_block();
    }
    if (!more && shed_spent_columns(set_)) memory_.shapes = {};
    // After one event, another may be waiting.
    return {.kind = more || (ends_turn && serves_event()) ? Kind::Advanced : Kind::Current,
            .held_by = block.held_by};
  }

  bool serves_event() const { return turn_ && turn_->event; }

  // Makes `next` end a scheduled set's turn, if it has reached its goal. Returns whether it does.
  bool end_turn(SubscriptionSet& next) const {
    if (!turn_ || set_.row.timing.is_continuous() || next.status != SetStatus::Succeeded)
      return false;
    next.last_success = set_.trail.started;
    if (turn_->event) next.last_event = turn_->event->time;
    return true;
  }

  // A refresh or an interval may have taken the set further than its event allows.
  void warn_if_past_the_cap(const SourceState& state, const SubscriptionSet& next, Position goal) {
    if (!serves_event() || next.status != SetStatus::Succeeded) return;
    const Event& event = *turn_->event;
    // A copy holds what its snapshot saw, which may be all that came before its tracer.
    const bool copied_later =
        (!state.tracer.position || *state.tracer.position > goal) &&
        any_of(set_.members, [](const Member& member) { return member.load_snapshot.has_value(); });
    const bool went_further =
        next.synchpoint > goal || (event.end_of_period && set_.row.synchtime > event.end_of_period);
    if (!event.is_capped() || (!copied_later && !went_further)) return;
    set_.trail.message = fmt::format("it {} past the cap of its event of {}",
                                     went_further ? "is" : "was refreshed so late that it may be",
                                     to_string(event.time));
    log::warning("set {}: {}", set_.name(), *set_.trail.message);
  }

  void log_block() const {
    const RowCounts& rows = set_.trail.rows;
    log::debug("set {}: {} inserted, {} updated and {} deleted, up to position {}", set_.name(),
               rows.inserted, rows.updated, rows.deleted,
               set_.row.synchpoint.value_or(Position()).value);
    if (rows.reworked == 0) return;
    log::warning("set {}: {} found the target other than expected, and were reworked", set_.name(),
                 count_of(rows.reworked, "change"));
  }

  Source& source_;
  LockedSet& set_;
  const std::optional<Turn>& turn_;
  SetMemory& memory_;
  CycleOptions options_;
  std::optional<CycleResult> newcomers_wait_;
  ReplicaLink* link_ = nullptr;  // if the set has replicas
  // The user's statements before the cycle have run at the source, so the others must follow even
  // if none of the block's changes concerns the target.
  bool announced_ = false;
};

}  // namespace

CycleResult run_cycle(Source& source, Target& target, const std::string& set_name,
                      SetMemory& memory, const CycleOptions& options,
                      const std::function<ReplicaLink&()>& link) {
  using Kind = CycleResult::Kind;
  const auto lock = target.try_lock_set(set_name);
  if (!lock) return {Kind::Busy, Wait{Wait::For::Others, "another command is at work on it"}};
  const std::vector<SubscriptionSet> rows = target.control.sets();
  const SubscriptionSet* row = find_by(rows, &SubscriptionSet::name, set_name);
  if (row == nullptr) return {Kind::Current};  // it was unsubscribed just now
  std::optional<Turn> turn = due_turn(target, *row);
  if (!turn && options.off_schedule) turn.emplace();
  if (!turn && !row->has_unloaded_member) return {Kind::Current};

  target.session.ask_for_triggers(row->fire_triggers);
  target.session.suspend_checks(row->whole_schema);
  LockedSet set{
      target, *row, target.control.members(set_name), {.source_connected = source.connected}};
  return Cycle(source, set, turn, memory, options).run(link);
}

}  // namespace synchpoint::apply
