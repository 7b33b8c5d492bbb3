#include "apply/refresh/repair.hpp"

#include "apply/read/change.hpp"
#include "apply/read/change_reader.hpp"
#include "apply/refresh/difference_stage.hpp"
#include "apply/refresh/difference_writer.hpp"
#include "apply/refresh/log_tables.hpp"
#include "apply/refresh/placement.hpp"
#include "apply/refresh/stage.hpp"
#include "apply/refresh/table_copy.hpp"
#include "apply/set/locked_set.hpp"
#include "apply/store/doubt.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/table_writer.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

// The standard refresh of a subset of a table without a key. Its rows cannot be matched, but they
// can be counted: the subset is replaced by the snapshot's, and then the changes that the snapshot
// saw are taken back, so that the set can apply them in their turn.

std::string signature_of(const Member& member) {
  const Subset& subset = member.subset.value();
  return fmt::format("{:x}", hash_bytes(quote(subset.source_where) + quote(subset.target_where)));
}

// With one more column, which says whether a row is in the subset.
BoundMember with_membership(BoundMember bound, const std::string& source_where) {
  bound.mapping.push_back({.expression = fmt::format("CASE WHEN ({}\n) THEN 'Y' END", source_where),
                           .type = {.kind = TypeKind::Text, .base = "CHAR"}});
  bound.columns.emplace_back();
  return bound;
}

// All that went is put back before any that came is taken out, since a row may have done both.
void take_back(TableWriter& writer, const Spool& changes) {
  const size_t width = writer.member().columns.size();
  for (const bool putting_back : {true, false}) {
    for (size_t index = 0; const SharedBatch batch = changes.batch(index); ++index) {
      std::vector<Row> rows;
      for (const Row row : *batch) {
        const Change change(row, width + 1);
        const bool is_update = change.operation() == Operation::Update;
        if (!is_update &&
            change.operation() != (putting_back ? Operation::Delete : Operation::Insert))
          continue;
        const Row image = is_update && putting_back ? change.old_identity() : change.values();
        if (image[width]) rows.push_back(image);
      }
      if (putting_back) {
        writer.insert(rows);
      } else {
        writer.erase_matching(rows);
      }
    }
  }
}

// The predicate is evaluated again for those changes, so it must then say the same. Throws Failure
// if it might not. Not within a transaction.
void require_row_predicate(Source& source, const Member& member) {
  const auto table = source.engine->describe(member.source);
  if (!table) return;  // its snapshot will say so
  const ExpressionFacts facts = source.engine->examine_expression(
      source.engine->own_rows(*table), member.subset.value().source_where, std::nullopt);
  if (!facts.varies && !facts.reads_more) return;
  throw Failure(
      "{} has no key, so --source-where must depend on the row alone. Put constants in place of "
      "the clock or a subquery",
      to_string(member.source));
}

void stage_keyless_subset(Source& source, Target& target, Job& job, const SourceSnapshot& snapshot,
                          ErrorDetail detail) {
  const std::string& condition = job.member->subset.value().source_where;
  const TableName stage = job.stage.rows();
  job.stage.create_rows(job.bound);
  Transaction transaction(target.store());
  copy_table(source, target, {&job, narrowed(job.select, condition), stage}, detail);
  job.stage.parts().insert(
      {signature_of(*job.member), "", snapshot.id(), snapshot.position(), {{condition}}});
  transaction.commit();
}

// In the caller's transaction. Without a tracer no change is in flight.
void replace_keyless_subset(Source& source, LockedSet& set, const Job& job,
                            std::optional<Position> tracer) {
  Target& target = set.target;
  Member& member = *job.member;
  const auto copy = job.stage.parts().read();
  if (!copy || copy->signature != signature_of(member)) {
    throw Failure("the subset of {} was changed after it had been copied. Order its refresh again",
                  to_string(member.target));
  }
  ForeignKeys(target.session.enforced_foreign_keys()).require_no_cascade(target, member.target, {});
  const int64_t deleted = target.connection->execute(
      "DELETE FROM " + rows_where(target.queries.own_rows(job.bound.table),
                                  within_share(member, member.subset.value().target_where)));
  const int64_t inserted = target.connection->execute(job.stage.move_into(job.bound));
  set.trail.rows.deleted += deleted;
  set.trail.rows.inserted += inserted;
  member.refresh_result = fmt::format("{} inserted, 0 updated, {} deleted", inserted, deleted);

  TableWriter writer(target, job.bound, ErrorDetail::Batch);
  writer.advance_sequences();
  if (!tracer) return;
  const PendingChanges seen(source, *job.registration,
                            with_membership(job.bound, copy->parts.front().condition),
                            pending_range(source, set.row, member, *tracer, copy->first_snapshot));
  if (seen.spool() != nullptr) take_back(writer, *seen.spool());
}

template <typename Step>
void refusing(std::vector<TableName> targets, Step step) {
  try {
    step();
  } catch (const RefusedBatch&) {
    throw;  // the next attempt names the row
  } catch (const Outgrown&) {
    throw;
  } catch (const Error& error) {
    const auto* of_database = dynamic_cast<const DatabaseError*>(&error);
    if (error.code() == ExitCode::TryLater || (of_database != nullptr && of_database->transient()))
      throw;
    throw RepairRefused(std::move(targets), error.what());
  }
}

bool writes_rows(const Job& job) { return job.member->refresh_mode != RefreshMode::LogOnly; }

// Before the snapshot, so that one member's fault is not taken for the set's.
void examine_repair(Source& source, LockedSet& set, const Job& job) {
  const Member& member = *job.member;
  const BoundMember bound = bind_live_columns(source, set, member, *job.registration);
  if (bound.key_width == 0 && member.refresh_mode != RefreshMode::Standard)
    throw Failure("{}", needs_a_key(member.source));
  if (keeps_log(member.refresh_mode) && !set.target.types.can(Ability::CloneTables)) {
    throw Failure(
        "this target cannot make a table to log differences in. Use --mode differential, or "
        "'synchpoint-apply validate' to list them");
  }
  if (!member.use_subset) return;
  set.target.queries.check_predicate(bound.table, member.subset.value().target_where);
  if (bound.key_width == 0 && !member.refresh_only) require_row_predicate(source, member);
}

std::optional<Wait> stage_repairs(Source& source, LockedSet& set, Jobs& jobs,
                                  const CycleOptions& options) {
  for (const Job& job : jobs)
    refusing({job.member->target}, [&] { examine_repair(source, set, job); });
  if (any_of(jobs, writes_rows)) set.run_statements(Moment::SourceBefore, *source.connection);
  SourceSnapshot snapshot(source);
  if (auto wait = open_jobs(source, set, jobs, snapshot)) return wait;
  fault_point("refresh-after-snapshot");
  for (Job& job : jobs) {
    Member& member = *job.member;
    forget_log_table(set.target, member);
    refusing({member.target}, [&] {
      if (member.refresh_mode != RefreshMode::LogOnly)
        require_own_rows(set.target, member, job.bound.table);
      Stage(set, member).drop();
      if (job.bound.key_width == 0)
        return stage_keyless_subset(source, set.target, job, snapshot, options.detail);
      stage_differences(source, set, job, options.detail);
    });
  }
  snapshot.end();
  return std::nullopt;
}

// `tracer` is empty if no change can be in flight.
void write_repairs(Source& source, LockedSet& set, Jobs& jobs, std::optional<Position> tracer) {
  std::vector<Job*> keyed;
  for (Job& job : jobs) {
    if (job.bound.key_width == 0) {
      replace_keyless_subset(source, set, job, tracer);
      continue;
    }
    if (tracer) {
      const PendingChanges pending(source, *job.registration, job.bound,
                                   pending_range(source, set.row, *job.member, *tracer));
      const bool leaves_values =
          pending.spool() != nullptr && discount_differences(set.target, job, *pending.spool());
      if (leaves_values && writes_rows(job)) job.member->reread_synchpoint = tracer;
    }
    if (job.member->refresh_mode == RefreshMode::Standard) require_same_subset(set.target, job);
    keyed.push_back(&job);
  }
  write_differences(set, keyed);
}

void commit_repairs(Source& source, LockedSet& set, Jobs& jobs, std::optional<Position> tracer) {
  const bool writes = any_of(jobs, writes_rows);
  SetTransaction transaction(set);
  set.begin_writing(writes);
  refusing(targets_of(jobs), [&] { write_repairs(source, set, jobs, tracer); });
  Strings results;
  for (const Job& job : jobs) {
    Member& member = *job.member;

    results.push_back(to_string(member.target) + ": " + member.refresh_result.value_or(""));
    life::end_repair(member, writes_rows(job));
    set.save(member);
  }
  set.trail.full_refresh = writes;
  set.trail.message = join(results, ". ");
  SubscriptionSet next = set.row;
  next.status = SetStatus::Succeeded;
  set.record(next, writes);
  if (!writes) set.target.control.add_trail(set.row, set.trail);
  fault_point("repair-before-commit");
  refusing(targets_of(jobs), [&] { transaction.commit(); });  // where deferred constraints object
  drop_spent_stages(set);
}

}  // namespace

std::string needs_a_key(const TableName& source) {
  return fmt::format("{} has no key by which to compare its rows. Refresh it with --mode standard",
                     to_string(source));
}

std::optional<Wait> begin_repairs(Source& source, LockedSet& set, SourceState& state,
                                  const CycleOptions& options) {
  Jobs jobs;
  for (Member& member : set.members) {
    if (!member.is_set_aside() && member.wants_repair())
      jobs.emplace_back(set, member, state.registration_of(member));
  }
  put_in_refresh_order(source, set.target, jobs);
  if (auto wait = stage_repairs(source, set, jobs, options)) return wait;

  SetTransaction transaction(set);
  for (const Job& job : jobs) {
    life::compare(*job.member);
    set.save(*job.member);
  }
  SubscriptionSet next = set.row;
  next.load_tracer = source.control->send_load_tracer(set.reader());
  next.status = SetStatus::Running;
  set.record(next, false);
  fault_point("refresh-before-commit");
  transaction.commit();
  return std::nullopt;
}

// Those that foreign keys tie together go in one transaction, and the others each in its own.
void finish_repairs(Source& source, LockedSet& set, SourceState& state,
                    std::unique_ptr<Transaction> snapshot) {
  const ForeignKeys foreign_keys(set.target.session.enforced_foreign_keys());
  Jobs jobs;
  for (Member& member : set.members) {
    if (member.state != MemberState::Compared) continue;
    if (!jobs.empty() &&
        !(foreign_keys.tie(jobs.front().member->target) && foreign_keys.tie(member.target)))
      continue;
    Registration& registration = *state.registration_of(member);
    source.read_columns_of(registration);
    refusing({member.target}, [&] {
      jobs.emplace_back(set, member, &registration).bound =
          bind_live_columns(source, set, member, registration);
    });
  }
  put_in_refresh_order(source, set.target, jobs);
  commit_repairs(source, set, jobs, state.tracer.position);
  snapshot.reset();
  if (set.trail.full_refresh) set.run_statements(Moment::SourceAfter, *source.connection);
}

std::optional<Wait> repair_uncaptured(Source& source, LockedSet& set, Job job,
                                      const CycleOptions& options) {
  Jobs jobs{std::move(job)};
  if (auto wait = stage_repairs(source, set, jobs, options)) return wait;
  commit_repairs(source, set, jobs, std::nullopt);
  if (set.trail.full_refresh) set.run_statements(Moment::SourceAfter, *source.connection);
  return std::nullopt;
}

void withdraw_repairs(Target& target, const std::string& set_name, const RepairRefused& refusal) {
  const auto lock = target.await_set(set_name);
  SubscriptionSet set = target.control.require_set(set_name);
  set.status = SetStatus::Succeeded;
  for (Member& member : target.control.members(set_name)) {
    if (!contains(refusal.targets(), member.target)) continue;
    if (!member.has_pending_repair()) continue;
    forget_log_table(target, member);
    const bool was_repair = !member.use_subset && member.refresh_mode != RefreshMode::LogOnly;
    life::refuse_repair(member);
    member.refresh_result = fmt::format("nothing was changed: {}", refusal.what());
    log::warning("set {}: {}", set_name, *member.refresh_result);

    Transaction transaction(target.store());
    target.control.save_member(set_name, member);
    if (was_repair)
      raise_doubt(target.store(), set_name, member.id(), DoubtKind::RepairFailed, refusal.what());
    target.control.add_trail(
        set, {.target_table = to_string(member.target), .message = member.refresh_result});
    transaction.commit();
    Stage(target, set_name, member.id()).drop();
  }
}

}  // namespace synchpoint::apply
