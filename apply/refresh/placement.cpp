#include "apply/refresh/placement.hpp"

#include <list>

#include "apply/mapping/target_alteration.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/refresh/difference_writer.hpp"
#include "apply/refresh/reshape.hpp"
#include "apply/refresh/shared_table.hpp"
#include "apply/refresh/stage.hpp"
#include "apply/refresh/swap_table.hpp"
#include "apply/refresh/versioned_placement.hpp"
#include "apply/store/ccd_progress.hpp"
#include "apply/store/doubt.hpp"
#include "apply/store/history_notes.hpp"
#include "apply/write/extra_values.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/table_writer.hpp"
#include "common/base/ranges.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

int64_t fill_from_stage(Target& target, const Job& job, std::optional<Position> position = {}) {
  return refusing_rows(job.bound, [&] {
    return target.connection->execute(job.stage.move_into(job.bound, position));
  });
}

// Takes out the rows that the new ones replace.
std::vector<ExtraValues> make_room(LockedSet& set, const std::vector<Job*>& jobs,
                                   const ForeignKeys& foreign_keys) {
  Target& target = set.target;
  // All at once, so that it can let them all go while it waits.
  std::vector<TableName> shared;
  for (const Job* job : jobs) {
    if (!job->member->kind->appends() && has_other_writers(job->bound))
      shared.push_back(job->bound.table.name);
  }
  target.session.keep_writers_out(shared, std::chrono::seconds(10));
  std::vector<const BoundMember*> emptied;
  std::vector<ExtraValues> extras;
  for (const Job* job : jobs) {
    const Member& member = *job->member;
    const BoundMember& bound = job->bound;
    if (member.kind->appends() || !holds_rows(target, bound.table)) continue;
    require_no_overlap(set, *job);
    if (member.refresh_replaces_rows()) {
      emptied.push_back(&bound);
      extras.emplace_back(target, bound).keep_all(bound.definition.target_filter);
      continue;
    }
    if (job->route != Route::Stage)
      throw TryLater("{} has got rows just now", to_string(member.target));
    // A feed of inserts has had each row already, and without a key could not tell which.
    if (bound.key_width == 0) {
      target.connection->execute("DELETE FROM " + quote(job->stage.rows()));
      continue;
    }
    if (member.kind->marks_deletes())
      TableWriter(target, bound, ErrorDetail::Batch).stamp_all(job->marker[0]);
    extras.emplace_back(target, bound).keep_all(job->stage.has_key_of(bound));
    target.connection->execute(
        target.writes.delete_listed(bound.table, quote(job->stage.rows()), bound.key_names()));
  }
  set.trail.rows.deleted += foreign_keys.empty_tables(target, emptied);
  return extras;
}

void replace_rows(LockedSet& set, std::vector<Job*> jobs, const std::function<void(Job&)>& fill) {
  if (jobs.empty()) return;
  const ForeignKeys foreign_keys(set.target.session.enforced_foreign_keys());
  std::vector<ExtraValues> extras = make_room(set, jobs, foreign_keys);
  std::erase_if(jobs, [](const Job* job) { return job->route == Route::Shadow; });

  // Tables that refer to each other in a circle can be filled only all at once.
  const bool circular =
      foreign_keys.has_cycle(map_to(jobs, [](const Job* job) { return job->member->target; }));
  Strings together;
  for (Job* job : jobs) {
    if (job->route == Route::Direct) {
      fill(*job);
      set.trail.rows.inserted += job->rows;
    } else if (circular && foreign_keys.tie(job->member->target)) {
      together.push_back(job->stage.move_into(job->bound));
    } else {
      job->rows = fill_from_stage(
          set.target, *job,
          job->member->kind->logs_refreshes() ? std::optional(job->facts.position) : std::nullopt);
      set.trail.rows.inserted += job->rows;
    }
  }
  set.trail.rows.inserted += set.target.writes.execute_together(together);
  for (ExtraValues& kept : extras) kept.restore();
  for (const Job* job : jobs) {
    require_rows_in_share(set, *job);
    settle_table(set.target, job->bound);
  }
}

void alter_and_replace_rows(LockedSet& set, const std::vector<Job*>& jobs,
                            const std::function<void(Job&)>& fill) {
  std::list<Reshape> reshapes;
  for (Job* job : jobs) {
    const Member& member = *job->member;
    if (!member.pending_change) continue;
    following_change(set.target, member, member.source,
                     [&] { reshapes.emplace_back(set.target, *job, member.target); });
  }
  replace_rows(set, jobs, fill);
  for (Reshape& reshape : reshapes) reshape.restore_own_values();
}

void note_refresh(const LockedSet& set, const Job& job) {
  Connection& target = set.target.store();
  if (job.member->stage_scope) return;
  note_ccd_reloaded(target, *job.member);
  if (job.member->use_subset)
    return raise_doubt(target, set.name(), job.member->id(), DoubtKind::Unverified, kOnlySubsets);
  clear_doubt_by_refresh(target, set.name(), job.member->id());
  if (!job.member->keeps_changes()) return;
  HistoryNote note{.type = HistoryNote::Type::Refresh,
                   .description = std::string(HistoryNote::kCopy) + to_string(job.member->source),
                   .through = job.facts.position,
                   .through_time = job.facts.time,
                   .repeated = job.repeated};
  // The rows changed unlogged at some time since the last cycle.
  if (const auto recorded = job.member->recorded_synchpoint;
      recorded && recorded < job.facts.position &&
      (job.registration->ccd || job.registration->reload_synchpoint > recorded)) {
    note.description +=
        ", because " + job.registration->reload_reason.value_or("that was refreshed");
    note.after = recorded;
    note.after_time = time_at(set.row, recorded);
  }
  add_note(target, set.name(), job.member->id(), note);
}

// Exchanges all, or else none, and then returns the one that stood in the way.
const ShadowOf* try_exchanges(Connection& target, const std::vector<const ShadowOf*>& shadows) {
  Savepoint savepoint(target);
  for (const ShadowOf* each : shadows) {
    if (!each->shadow->take_over()) return each;
  }
  savepoint.keep();
  return nullptr;
}

}  // namespace

void settle_table(Target& target, const BoundMember& bound) {
  if (bound.definition.kind->appends()) return;
  TableWriter(target, bound, ErrorDetail::Batch).advance_sequences();
  if (!bound.definition.stage_scope) target.ddl.analyze(bound.table.name);
}

void require_own_rows(Target& target, const Member& member, const TableShape& table) {
  if (member.owns_rows || member.kind->appends() ||
      !holds_rows(target, table, member.target_filter))
    return;
  throw MemberError(
      member.target,
      "it holds rows that Apply did not write. Remove them, or subscribe again with --replace.");
}

void replace_staged_rows(LockedSet& set, Job& job) { replace_rows(set, {&job}, {}); }

void fill_swap_tables(LockedSet& set, Jobs& jobs) {
  for (Job& job : jobs) {
    const Member& member = *job.member;
    if (!needs_swap(set.target, member)) continue;
    following_change(set.target, member, member.source, [&] {
      create_swap_table(set.target, member,
                        !member.refresh_replaces_rows() || !job.bound.extra_columns.empty());
      Reshape reshape(set.target, job, swap_table(member));
      Transaction transaction(set.target.store());
      replace_rows(set, {&job}, {});
      reshape.restore_own_values();
      transaction.commit();
      set.target.ddl.shut_out_older_snapshots(swap_table(member));
    });
    job.route = Route::Swap;
  }
}

void put_in_place(LockedSet& set, Jobs& jobs, const std::function<void(Job&)>& fill) {
  const ForeignKeys foreign_keys(set.target.session.enforced_foreign_keys());
  const bool alters_tied_table = any_of(jobs, [&](const Job& job) {
    return job.member->pending_change && foreign_keys.tie(job.member->target);
  });
  // An altered table is locked against readers until the commit, so it comes as late as it can.
  std::vector<Job*> early;
  std::vector<Job*> late;
  std::vector<Job*> compared;
  for (Job& job : jobs) {
    require_own_rows(set.target, *job.member, job.bound.table);
    if (set.target.versions != nullptr) {
      place_versions(set, job);
    } else if (job.route == Route::Differences) {
      compared.push_back(&job);
    } else if (job.route != Route::Swap && job.route != Route::Merge) {
      (job.member->pending_change || alters_tied_table ? late : early).push_back(&job);
    }
  }
  replace_rows(set, early, fill);
  write_differences(set, compared);
  alter_and_replace_rows(set, late, fill);
  for (const Job& job : jobs) {
    end_pending_change(set, job);
    note_refresh(set, job);
  }
  set.trail.full_refresh = any_of(jobs, [](const Job& job) { return !job.member->stage_scope; });
}

void build_keys(std::span<const ShadowOf> shadows) {
  for (const ShadowOf& each : shadows)
    refusing_rows(each.job->bound, [&] { each.shadow->build_key(); });
}

void show_shadows(Target& target, std::span<const ShadowOf> shadows) {
  if (shadows.empty()) return;
  auto waiting = map_to(shadows, [](const ShadowOf& each) { return &each; });
  // No table stays locked while another is filled the slow way.
  while (const ShadowOf* refused = try_exchanges(target.store(), waiting)) {
    fill_from_stage(target, *refused->job);
    settle_table(target, refused->job->bound);
    std::erase(waiting, refused);
  }
  for (const ShadowOf* each : waiting)
    TableWriter(target, each->job->bound, ErrorDetail::Batch).advance_sequences();
}

}  // namespace synchpoint::apply
