#include "apply/refresh/job.hpp"

#include <algorithm>
#include "apply/mapping/target_tables.hpp"
#include "apply/refresh/reshape.hpp"
#include "apply/store/history_notes.hpp"
#include "apply/write/foreign_keys.hpp"
#include "common/base/ranges.hpp"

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

BoundMember bind_live_columns(Source& source, const LockedSet& set, const Member& member,
                              const Registration& registration) {
  Target& target = set.target;
  const auto coming = coming_table(source, set, member, registration);
  BoundMember bound = bind_member(
      target.types, coming ? coming->shape : require_target_table(target, member.target),
      live_columns(coming ? coming->mapping : set.mapping_of(member)), member, registration);
  spare_own_sequences(target, bound);
  return bound;
}

std::optional<Wait> open_jobs(Source& source, LockedSet& set, Jobs& jobs,
                              SourceSnapshot& snapshot) {
  if (auto wait =
          snapshot.take(set.reader(), set.row.source_epoch, map_to(jobs, &Job::registration)))
    return wait;
  for (Job& job : jobs) {
    job.bound = bind_live_columns(source, set, *job.member, *job.registration);
    const Member& member = *job.member;
    const int64_t earlier =
        member.kind->logs_refreshes() ? count_refreshes(set.target.store(), member.id()) : 0;
    // Two copies may have one position.
    job.facts = {snapshot.position(), snapshot.time(), kCopyIntent * (earlier + 1)};
    job.select = select_rows(source, *job.registration, snapshot.table(*job.registration), member,
                             job.bound.mapping, job.facts);
    if (job.partitions) job.select = narrowed(job.select, job.partitions->source_where);
    const bool truncates =
        member.kind->logs_refreshes() && (earlier > 0 || has_earlier_rows(set.target, job));
    if (!truncates && !member.kind->marks_deletes()) continue;
    job.marker = read_marker(source, *job.registration, job.bound.mapping, job.facts,
                             truncates ? Operation::Truncate : Operation::Delete);
  }
  return std::nullopt;
}

void put_in_refresh_order(Source& source, Target& target, Jobs& jobs) {
  if (jobs.size() < 2) return;
  put_parents_first(jobs, source.engine->foreign_keys(), &Member::source);
  std::stable_sort(jobs.begin(), jobs.end(), [](const Job& a, const Job& b) {
    return a.member->refresh_order.value_or(INT64_MAX) <
           b.member->refresh_order.value_or(INT64_MAX);
  });
  put_parents_first(jobs, target.session.enforced_foreign_keys(), &Member::target);
}

std::vector<TableName> targets_of(const Jobs& jobs) {
  return map_to(jobs, [](const Job& job) { return job.member->target; });
}

void spare_own_sequences(Target& target, BoundMember& bound) {
  const Member& member = bound.definition;
  if (!member.kind->uploads() ||
      !any_of(bound.columns, [](auto& written) { return written.column.sequence.has_value(); }))
    return;
  if (member.created_target && member.keys_apart != KeysApart::BySeries &&
      !holds_rows(target, bound.table))
    return;
  for (WrittenColumn& written : bound.columns) written.column.sequence.reset();
}

}  // namespace synchpoint::apply
