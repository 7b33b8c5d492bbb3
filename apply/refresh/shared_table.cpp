#include "apply/refresh/shared_table.hpp"

#include "apply/mapping/target_tables.hpp"
#include "apply/model/member_error.hpp"
#include "apply/refresh/stage.hpp"

namespace synchpoint::apply {
namespace {

// Those of its stage.
void require_own_keys(const LockedSet& set, const Job& job) {
  const Member& member = *job.member;
  if (!holds_rows(set.target, job.bound.table,
                  fmt::format("{} AND ({}\n) IS NOT TRUE", job.stage.has_key_of(job.bound),
                              member.target_filter.value())))
    return;
  throw MemberError(member.target,
                    fmt::format("some keys of {} belong to rows outside its --target-where {}. "
                                "Give each source keys of its own.",
                                to_string(member.source), member.target_filter.value()));
}

}  // namespace

void require_no_overlap(Target& target, const std::string& set_name, const Member& member,
                        const TableShape& table) {
  if (!member.target_filter) return;
  for (const std::string& other : target.control.other_shares(set_name, member.id())) {
    if (!holds_rows(target, table, fmt::format("({}\n) AND ({}\n)", *member.target_filter, other)))
      continue;
    throw MemberError(member.target,
                      fmt::format("some rows meet both --target-where {} and --target-where {}. "
                                  "Give each source a predicate of its own.",
                                  *member.target_filter, other));
  }
}

void require_no_overlap(const LockedSet& set, const Job& job) {
  const Member& member = *job.member;
  if (!member.target_filter) return;
  require_no_overlap(set.target, set.name(), member, job.bound.table);
  if (member.refresh_replaces_rows() || job.route != Route::Stage) return;
  require_own_keys(set, job);
}

void require_rows_in_share(const LockedSet& set, const Job& job) {
  const Member& member = *job.member;
  if (!member.target_filter || member.kind->appends()) return;
  require_no_overlap(set, job);
  const RowBatch count = set.target.connection->query(
      "SELECT count(*) FROM " +
      rows_where(set.target.queries.own_rows(job.bound.table), member.target_filter));
  if (Fields(count[0]).integer() >= job.rows) return;
  throw MemberError(member.target,
                    fmt::format("some rows of {} do not meet its --target-where {}, so no refresh "
                                "could find them again. Widen that, or add --where.",
                                to_string(member.source), *member.target_filter));
}

void require_own_differences(const LockedSet& set, const Job& job) {
  if (!job.member->target_filter) return;
  require_no_overlap(set.target, set.name(), *job.member, job.bound.table);
  require_own_keys(set, job);
}

}  // namespace synchpoint::apply
