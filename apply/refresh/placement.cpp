#include "apply/refresh/placement.hpp"

#include <list>

#include "apply/ccd/publication.hpp"
#include "apply/compare/doubt.hpp"
#include "apply/control/history_notes.hpp"
#include "apply/member/target_alteration.hpp"
#include "apply/member/target_ddl.hpp"
#include "apply/refresh/difference_writer.hpp"
#include "apply/refresh/reshape.hpp"
#include "apply/refresh/shared_table.hpp"
#include "apply/refresh/stages.hpp"
#include "apply/refresh/swap_table.hpp"
#include "apply/write/extra_values.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/table_writer.hpp"
#include "common/db/transaction.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

int64_t fill_from_stage(const SetInHand& hand, const BoundMember& bound,
                        std::optional<Position> position = {}) {
  return refusing_rows(bound, [&] {
    return hand.target.connection->execute(move_from_stage(hand, bound, position));
  });
}

// What a table needs once it has its new rows.
void settle(Target& target, const BoundMember& bound) {
  if (bound.definition.form.appends()) return;
  TableWriter(target, bound, ErrorDetail::Batch).advance_sequences();
  target.engine->analyze(bound.table.name);
}

// Takes out the rows that the new ones replace.
std::vector<ExtraValues> make_room(SetInHand& hand, const std::vector<Job*>& jobs,
                                   const ForeignKeys& foreign_keys) {
  Target& target = hand.target;
  std::vector<const BoundMember*> emptied;
  std::vector<ExtraValues> extras;
  for (const Job* job : jobs) {
    const Member& member = *job->member;
    const BoundMember& bound = job->bound;
    if (member.form.appends() || !holds_rows(target, bound.table)) continue;
    require_no_overlap(hand, *job);
    if (member.refresh_replaces_rows()) {
      emptied.push_back(&bound);
      extras.emplace_back(target, bound).keep_all(member.target_filter);
      continue;
    }
    if (job->route != Route::Stage)
      throw TryLater("{} has got rows just now", to_string(member.target));
    if (member.form.marks_deletes())
      TableWriter(target, bound, ErrorDetail::Batch).stamp_all(job->marker[0]);
    extras.emplace_back(target, bound).keep_all(has_staged_key(hand, bound));
    target.connection->execute(target.engine->delete_listed(
        bound.table, quote(stage_table(target, hand.set.name, member.id())), bound.key_names()));
  }
  hand.trail.rows.deleted += foreign_keys.empty_tables(*target.engine, emptied);
  return extras;
}

void replace_rows(SetInHand& hand, std::vector<Job*> jobs, const std::function<void(Job&)>& fill) {
  if (jobs.empty()) return;
  const ForeignKeys foreign_keys(hand.target.engine->enforced_foreign_keys());
  std::vector<ExtraValues> extras = make_room(hand, jobs, foreign_keys);
  std::erase_if(jobs, [](const Job* job) { return job->route == Route::Twin; });

  // Tables that refer to each other in a circle can be filled only all at once.
  const bool circular =
      foreign_keys.has_cycle(map_to(jobs, [](const Job* job) { return job->member->target; }));
  Strings together;
  for (Job* job : jobs) {
    if (job->route == Route::Direct) {
      fill(*job);
      hand.trail.rows.inserted += job->rows;
    } else if (circular && foreign_keys.tie(job->member->target)) {
      together.push_back(move_from_stage(hand, job->bound));
    } else {
      job->rows = fill_from_stage(
          hand, job->bound,
          job->member->form.is_history() ? std::optional(job->facts.position) : std::nullopt);
      hand.trail.rows.inserted += job->rows;
    }
  }
  hand.trail.rows.inserted += hand.target.engine->execute_together(together);
  for (ExtraValues& kept : extras) kept.restore();
  for (const Job* job : jobs) {
    require_rows_in_share(hand, *job);
    settle(hand.target, job->bound);
  }
}

void alter_and_replace_rows(SetInHand& hand, const std::vector<Job*>& jobs,
                            const std::function<void(Job&)>& fill) {
  std::list<Reshape> reshapes;
  for (Job* job : jobs) {
    const Member& member = *job->member;
    if (!member.pending_change) continue;
    following_change(hand.target, member, member.source,
                     [&] { reshapes.emplace_back(hand.target, *job, member.target); });
  }
  replace_rows(hand, jobs, fill);
  for (Reshape& reshape : reshapes) reshape.restore_own_values();
}

void note_refresh(const SetInHand& hand, const Job& job) {
  Connection& target = *hand.target.connection;
  note_ccd_reloaded(target, *job.member);
  clear_doubt_by_refresh(target, hand.set.name, job.member->id());
  if (!job.member->keeps_changes()) return;
  add_note(target, hand.set.name, job.member->id(),
           {HistoryNote::Type::Refresh,
            "it got a copy of " + to_string(job.member->source),
            {},
            job.facts.position});
}

// Exchanges all, or else none, and then returns the one that stood in the way.
const TwinOf* try_exchanges(Connection& target, const std::vector<const TwinOf*>& twins) {
  Savepoint savepoint(target);
  for (const TwinOf* each : twins) {
    if (!each->twin->take_over()) return each;
  }
  savepoint.keep();
  return nullptr;
}

}  // namespace

void require_own_rows(Target& target, const Member& member, const TableShape& table) {
  if (member.owns_rows || member.form.appends() || !holds_rows(target, table, member.target_filter))
    return;
  throw MemberError(
      member.target,
      "it holds rows that Apply did not write. Remove them, or subscribe again with --replace.");
}

void fill_swap_tables(SetInHand& hand, Jobs& jobs) {
  for (Job& job : jobs) {
    const Member& member = *job.member;
    if (!needs_swap(hand.target, member)) continue;
    following_change(hand.target, member, member.source, [&] {
      create_swap_table(hand.target, member,
                        !member.refresh_replaces_rows() || !job.bound.extra_columns.empty());
      Reshape reshape(hand.target, job, swap_table(member));
      Transaction transaction(*hand.target.connection);
      replace_rows(hand, {&job}, {});
      reshape.restore_own_values();
      transaction.commit();
      hand.target.engine->shut_out_older_snapshots(swap_table(member));
    });
    job.route = Route::Swap;
  }
}

void put_in_place(SetInHand& hand, Jobs& jobs, const std::function<void(Job&)>& fill) {
  const ForeignKeys foreign_keys(hand.target.engine->enforced_foreign_keys());
  const bool alters_tied_table = any_of(jobs, [&](const Job& job) {
    return job.member->pending_change && foreign_keys.tie(job.member->target);
  });
  // An altered table is locked against readers until the commit, so it comes as late as it can.
  std::vector<Job*> early;
  std::vector<Job*> late;
  std::vector<Job*> compared;
  for (Job& job : jobs) {
    require_own_rows(hand.target, *job.member, job.bound.table);
    if (job.route == Route::Differences) {
      compared.push_back(&job);
    } else if (job.route != Route::Swap) {
      (job.member->pending_change || alters_tied_table ? late : early).push_back(&job);
    }
  }
  replace_rows(hand, early, fill);
  write_differences(hand, compared);
  alter_and_replace_rows(hand, late, fill);
  for (const Job& job : jobs) {
    end_pending_change(hand, job);
    note_refresh(hand, job);
  }
  hand.trail.full_refresh = true;
}

void build_keys(std::span<const TwinOf> twins) {
  for (const TwinOf& each : twins) refusing_rows(*each.member, [&] { each.twin->build_key(); });
}

void show_twins(SetInHand& hand, std::span<const TwinOf> twins) {
  if (twins.empty()) return;
  auto waiting = map_to(twins, [](const TwinOf& each) { return &each; });
  // No table stays locked while another is filled the slow way.
  while (const TwinOf* refused = try_exchanges(*hand.target.connection, waiting)) {
    fill_from_stage(hand, *refused->member);
    settle(hand.target, *refused->member);
    std::erase(waiting, refused);
  }
  for (const TwinOf* each : waiting)
    TableWriter(hand.target, *each->member, ErrorDetail::Batch).advance_sequences();
}

}  // namespace synchpoint::apply
