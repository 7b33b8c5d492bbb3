#include "apply/refresh/job.hpp"

#include <algorithm>
#include "apply/control/history_notes.hpp"
#include "apply/member/source_queries.hpp"
#include "apply/member/target_ddl.hpp"
#include "apply/refresh/reshape.hpp"
#include "apply/write/foreign_keys.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

void put_parents_first(Jobs& jobs, std::vector<ForeignKey> keys, TableName Member::*side) {
  const auto tables = map_to(jobs, [side](const Job& job) { return job.member->*side; });
  jobs = map_to(ForeignKeys(std::move(keys)).parents_first(tables),
                [&jobs](size_t index) { return std::move(jobs[index]); });
}

bool has_earlier_rows(Target& target, const Job& job) {
  if (job.member->recorded_synchpoint) return true;
  try {
    return !job.member->created_target &&
           holds_rows(target, job.bound.table, job.member->target_filter);
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;
    return false;  // Apply need not have the right to read a history
  }
}

}  // namespace

BoundMember bind_live_columns(const SetInHand& hand, const Member& member,
                              const Registration& registration) {
  Target& target = hand.target;
  if (auto coming = coming_table(hand, member)) {
    return bind_member(*target.engine, std::move(coming->shape), live_columns(coming->mapping),
                       member, registration);
  }
  BoundMember bound = bind_member(*target.engine, require_target_table(target, member.target),
                                  live_columns(target.control.mapping(hand.set.name, member.id())),
                                  member, registration);
  // A replica's sequences keep its keys apart from the others', so once it is loaded they are the
  // user's.
  if (member.form.is_replica() && (!member.created_target || holds_rows(target, bound.table))) {
    for (WrittenColumn& written : bound.columns) written.column.sequence.reset();
  }
  return bound;
}

std::unique_ptr<SourceSnapshot> open_jobs(SetInHand& hand, Jobs& jobs) {
  auto snapshot =
      std::make_unique<SourceSnapshot>(hand.source, hand.target.reader(hand.set),
                                       hand.set.source_epoch, map_to(jobs, &Job::registration));
  for (Job& job : jobs) {
    job.bound = bind_live_columns(hand, *job.member, *job.registration);
    const Member& member = *job.member;
    const int64_t earlier =
        member.form.is_history() ? count_refreshes(*hand.target.connection, member.id()) : 0;
    // Two copies may have one position.
    job.facts = {snapshot->position(), snapshot->time(), kCopyIntent * (earlier + 1)};
    job.select = select_rows(hand.source, *job.registration, snapshot->table(*job.registration),
                             member, job.bound.mapping, job.facts);
    const bool truncates =
        member.form.is_history() && (earlier > 0 || has_earlier_rows(hand.target, job));
    if (!truncates && !member.form.marks_deletes()) continue;
    job.marker = read_marker(hand.source, *job.registration, job.bound.mapping, job.facts,
                             truncates ? Operation::Truncate : Operation::Delete);
  }
  return snapshot;
}

void put_in_refresh_order(SetInHand& hand, Jobs& jobs) {
  if (jobs.size() < 2) return;
  put_parents_first(jobs, hand.source.engine->foreign_keys(), &Member::source);
  std::stable_sort(jobs.begin(), jobs.end(), [](const Job& a, const Job& b) {
    return a.member->refresh_order.value_or(INT64_MAX) <
           b.member->refresh_order.value_or(INT64_MAX);
  });
  put_parents_first(jobs, hand.target.engine->enforced_foreign_keys(), &Member::target);
}

std::vector<TableName> targets_of(const Jobs& jobs) {
  return map_to(jobs, [](const Job& job) { return job.member->target; });
}

}  // namespace synchpoint::apply
