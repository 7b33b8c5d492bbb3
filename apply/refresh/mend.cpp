#include "apply/refresh/mend.hpp"

#include "apply/compare/doubt.hpp"
#include "apply/compare/pending.hpp"
#include "apply/cycle/statements.hpp"
#include "apply/refresh/difference_log.hpp"
#include "apply/refresh/difference_stage.hpp"
#include "apply/refresh/difference_writer.hpp"
#include "apply/refresh/keyless_subset.hpp"
#include "apply/refresh/placement.hpp"
#include "apply/refresh/stages.hpp"
#include "apply/write/foreign_keys.hpp"
#include "common/fault_point.hpp"
#include "common/log.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

template <typename Step>
void refusing(std::vector<TableName> targets, Step step) {
  try {
    step();
  } catch (const RefusedBatch&) {
    throw;  // the next attempt names the row
  } catch (const Error& error) {
    const auto* of_database = dynamic_cast<const DatabaseError*>(&error);
    if (error.code() == ExitCode::TryLater || (of_database != nullptr && of_database->transient()))
      throw;
    throw MendRefused(std::move(targets), error.what());
  }
}

bool writes_rows(const Job& job) { return job.member->refresh_mode != RefreshMode::LogOnly; }

// Before the snapshot, so that one member's fault is not taken for the set's.
void examine(SetInHand& hand, const Job& job) {
  const Member& member = *job.member;
  const BoundMember bound = bind_live_columns(hand, member, *job.registration);
  if (bound.key_width == 0 && member.refresh_mode != RefreshMode::Standard)
    throw Failure("{}", needs_a_key(member.source));
  if (keeps_log(member.refresh_mode) && !hand.target.engine->can(Ability::CloneTables)) {
    throw Failure(
        "standard SQL cannot make a table to log differences in. Use --mode differential, or "
        "'synchpoint-apply validate' to list them");
  }
  if (!member.use_subset) return;
  hand.target.engine->check_predicate(bound.table, member.subset.value().target_where);
  if (bound.key_width == 0 && !member.refresh_only) require_row_predicate(hand.source, member);
}

void stage(SetInHand& hand, Jobs& jobs, const CycleOptions& options) {
  for (const Job& job : jobs) refusing({job.member->target}, [&] { examine(hand, job); });
  if (any_of(jobs, writes_rows)) run_statements(hand, Moment::SourceBefore);
  const auto snapshot = open_jobs(hand, jobs);
  fault_point("refresh-after-snapshot");
  for (Job& job : jobs) {
    Member& member = *job.member;
    forget_log_table(hand.target, member);
    refusing({member.target}, [&] {
      if (member.refresh_mode != RefreshMode::LogOnly)
        require_own_rows(hand.target, member, job.bound.table);
      drop_stage(hand.target, hand.set.name, member.id());
      if (job.bound.key_width == 0)
        return stage_keyless_subset(hand, job, *snapshot, options.detail);
      stage_differences(hand, job, options.detail);
    });
  }
  snapshot->end();
}

// `tracer` is empty if no change can be in flight.
void write(SetInHand& hand, Jobs& jobs, std::optional<Position> tracer) {
  std::vector<Job*> keyed;
  for (Job& job : jobs) {
    if (job.bound.key_width == 0) {
      replace_keyless_subset(hand, job, tracer);
      continue;
    }
    if (tracer) {
      const PendingChanges pending(hand.source, *job.registration, job.bound,
                                   pending_range(hand.source, hand.set, *job.member, *tracer));
      if (pending.spool() != nullptr) discount_differences(hand, job, *pending.spool());
    }
    if (job.member->refresh_mode == RefreshMode::Standard) require_same_subset(hand, job);
    keyed.push_back(&job);
  }
  write_differences(hand, keyed);
}

void finish(SetInHand& hand, Jobs& jobs, std::optional<Position> tracer) {
  const bool writes = any_of(jobs, writes_rows);
  Transaction transaction(*hand.target.connection);
  hand.begin_writing(writes);
  refusing(targets_of(jobs), [&] { write(hand, jobs, tracer); });
  Strings results;
  for (const Job& job : jobs) {
    Member& member = *job.member;
    const bool wrote = writes_rows(job);
    results.push_back(to_string(member.target) + ": " + member.refresh_result.value_or(""));
    member.end_refresh(MemberState::Loaded);
    member.owns_rows = member.owns_rows || wrote;
    member.refresh_ordered = member.refresh_refused = false;
    hand.target.control.save_member(hand.set.name, member);
  }
  hand.trail.full_refresh = writes;
  hand.trail.message = join(results, ". ");
  SubscriptionSet next = hand.set;
  next.status = SetStatus::Succeeded;
  hand.record(next, writes);
  if (!writes) hand.target.control.add_trail(hand.set, hand.trail);
  fault_point("mend-before-commit");
  refusing(targets_of(jobs), [&] { transaction.commit(); });  // where deferred constraints object
  drop_spent_stages(hand);
}

}  // namespace

std::string needs_a_key(const TableName& source) {
  return fmt::format("{} has no key by which to compare its rows. Refresh it with --mode standard",
                     to_string(source));
}

void begin_mends(SetInHand& hand, Survey& survey, const CycleOptions& options) {
  Jobs jobs;
  for (Member& member : hand.members) {
    if (!member.is_set_aside() && member.wants_mend())
      jobs.push_back({&member, survey.registration_of(member)});
  }
  put_in_refresh_order(hand, jobs);
  stage(hand, jobs, options);

  Transaction transaction(*hand.target.connection);
  hand.target.control.fence(hand.set);
  for (const Job& job : jobs) {
    job.member->state = MemberState::Compared;
    hand.target.control.save_member(hand.set.name, *job.member);
  }
  SubscriptionSet next = hand.set;
  next.load_tracer = hand.source.control->send_load_tracer(hand.target.reader(hand.set));
  next.status = SetStatus::Running;
  hand.record(next, false);
  fault_point("refresh-before-commit");
  transaction.commit();
}

// Those that foreign keys tie together go in one transaction, and the others each in its own.
void finish_mends(SetInHand& hand, Survey& survey, std::unique_ptr<Transaction> snapshot) {
  const ForeignKeys foreign_keys(hand.target.engine->enforced_foreign_keys());
  Jobs jobs;
  for (Member& member : hand.members) {
    if (member.state != MemberState::Compared) continue;
    if (!jobs.empty() &&
        !(foreign_keys.tie(jobs.front().member->target) && foreign_keys.tie(member.target)))
      continue;
    Registration& registration = *survey.registration_of(member);
    hand.source.read_columns_of(registration);
    refusing({member.target}, [&] {
      jobs.push_back({&member, &registration, bind_live_columns(hand, member, registration)});
    });
  }
  put_in_refresh_order(hand, jobs);
  finish(hand, jobs, survey.tracer.position);
  snapshot.reset();
  if (hand.trail.full_refresh) hand.end_work();
}

void mend_uncaptured(SetInHand& hand, Job job, const CycleOptions& options) {
  Jobs jobs{std::move(job)};
  stage(hand, jobs, options);
  finish(hand, jobs, std::nullopt);
  if (hand.trail.full_refresh) hand.end_work();
}

void withdraw_mends(Target& target, const std::string& set_name, const MendRefused& refusal) {
  const auto lock = target.await_set(set_name);
  SubscriptionSet set = target.control.require_set(set_name);
  set.status = SetStatus::Succeeded;
  for (Member& member : target.control.members(set_name)) {
    if (!contains(refusal.targets(), member.target)) continue;
    if (!member.has_pending_mend()) continue;
    forget_log_table(target, member);
    const bool was_repair = !member.use_subset && member.refresh_mode != RefreshMode::LogOnly;
    member.end_refresh(MemberState::Loaded);
    member.refresh_ordered = false;
    member.refresh_refused = true;
    member.refresh_result = fmt::format("nothing was changed: {}", refusal.what());
    log::warning("set {}: {}", set_name, *member.refresh_result);

    Transaction transaction(*target.connection);
    target.control.save_member(set_name, member);
    if (was_repair)
      raise_doubt(*target.connection, set_name, member.id(), DoubtKind::RepairFailed,
                  refusal.what());
    target.control.add_trail(
        set, {.target_table = to_string(member.target), .message = member.refresh_result});
    transaction.commit();
    drop_stage(target, set_name, member.id());
  }
}

}  // namespace synchpoint::apply
