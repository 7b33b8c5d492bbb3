#include "apply/refresh/placement.hpp"

#include "apply/member/target_ddl.hpp"
#include "apply/refresh/difference_writer.hpp"
#include "apply/refresh/stages.hpp"
#include "apply/write/extra_values.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/table_writer.hpp"
#include "common/db/transaction.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

int64_t fill_from_stage(const SetInHand& hand, const BoundMember& bound) {
  return refusing_rows(
      bound, [&] { return hand.target.connection->execute(move_from_stage(hand, bound)); });
}

// What a table needs once it has its new rows.
void settle(Target& target, const BoundMember& bound) {
  TableWriter(target, bound, ErrorDetail::Batch).advance_sequences();
  target.engine->analyze(bound.table.name);
}

std::vector<ExtraValues> empty_tables(SetInHand& hand, const std::vector<Job*>& jobs,
                                      const ForeignKeys& foreign_keys) {
  std::vector<const TableShape*> filled;
  std::vector<ExtraValues> extras;
  for (const Job* job : jobs) {
    if (!holds_rows(hand.target, job->bound.table)) continue;
    filled.push_back(&job->bound.table);
    extras.emplace_back(hand.target, job->bound).keep_all();
  }
  hand.trail.rows.deleted += foreign_keys.empty_tables(*hand.target.engine, filled);
  return extras;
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
  if (member.owns_rows || !holds_rows(target, table)) return;
  throw MemberError(
      member.target,
      "it holds rows that Apply did not write. Remove them, or subscribe again with --replace.");
}

void put_in_place(SetInHand& hand, Jobs& jobs, const std::function<void(Job&)>& fill) {
  const ForeignKeys foreign_keys(hand.target.engine->enforced_foreign_keys());
  std::vector<Job*> replaced;
  std::vector<Job*> compared;
  for (Job& job : jobs) {
    require_own_rows(hand.target, *job.member, job.bound.table);
    (job.route == Route::Differences ? compared : replaced).push_back(&job);
  }
  std::vector<ExtraValues> extras = empty_tables(hand, replaced, foreign_keys);
  std::erase_if(replaced, [](const Job* job) { return job->route == Route::Twin; });

  // Tables that refer to each other in a circle can be filled only all at once.
  const bool circular = foreign_keys.has_cycle(targets_of(jobs));
  Strings together;
  for (Job* job : replaced) {
    if (job->route == Route::Direct) {
      fill(*job);
      hand.trail.rows.inserted += job->rows;
    } else if (circular && foreign_keys.tie(job->member->target)) {
      together.push_back(move_from_stage(hand, job->bound));
    } else {
      hand.trail.rows.inserted += fill_from_stage(hand, job->bound);
    }
  }
  hand.trail.rows.inserted += hand.target.engine->execute_together(together);
  for (ExtraValues& kept : extras) kept.restore();
  for (const Job* job : replaced) settle(hand.target, job->bound);
  write_differences(hand, compared);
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
