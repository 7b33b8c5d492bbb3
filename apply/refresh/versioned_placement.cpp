#include "apply/refresh/versioned_placement.hpp"

#include "apply/mapping/target_tables.hpp"
#include "apply/store/history_notes.hpp"
#include "common/base/fault_point.hpp"

namespace synchpoint::apply {
namespace {

int64_t rows_in(Target& target, const std::string& from) {
  return Fields(target.connection->query("SELECT count(*) FROM " + from)[0]).integer();
}

// The same for each attempt at one refresh of a history, and for no other refresh.
uint64_t refresh_mark(LockedSet& set, const Member& member) {
  return hash_bytes(fmt::format("{} {} {}", set.target.control.target_id(), set.name(),
                                count_refreshes(set.target.store(), member.id())));
}

}  // namespace

void create_versioned_stage(LockedSet& set, Job& job) {
  Target& target = set.target;
  Member& member = *job.member;
  job.route = Route::Stage;
  // A crash may leave the table with these rows, which must not then be taken for the user's.
  if (!std::exchange(member.owns_rows, true)) set.save(member);
  if (!member.is_rebuilt_by_refresh()) return job.stage.create_rows(job.bound);
  const auto create = [&] {
    target.versions->create_successor(
        job.stage.rows(), member.target,
        design_of(target, member, set.mapping_of(member), *job.registration));
  };
  blaming_member(create, [&member](const DatabaseError& error) {
    return MemberError(
        member.target,
        fmt::format("it cannot be made anew: {}.{}", error.what(),
                    member.layout.empty() ? ""
                                          : " If its --order-by or --partition-by is the cause, "
                                            "subscribe it again with another."),
        error.fault(), error.sqlstate());
  });
}

void place_versions(LockedSet& set, Job& job) {
  VersionedRows& versions = *set.target.versions;
  const Member& member = *job.member;
  const TableName stage = job.stage.rows();
  const Strings columns = job.bound.column_names();
  refusing_rows(job.bound, [&] {
    job.rows = rows_in(set.target, quote(stage));
    if (member.kind->appends()) {
      versions.append_rows(member.target, columns, Stage::values_of(job.bound, job.facts.position),
                           stage, refresh_mark(set, member));
    } else if (member.is_rebuilt_by_refresh()) {
      versions.take_over(stage, member.target);
    } else {
      versions.replace_rows(member.target, columns, stage, job.facts.position);
    }
  });
  set.trail.rows.inserted += job.rows;
  fault_point("refresh-after-ddl");
}

RowCounts mend_versions(LockedSet& set, const Job& job) {
  Target& target = set.target;
  const BoundMember& bound = job.bound;
  const std::string stage = quote(job.stage.rows());
  RowCounts written;
  written.deleted = rows_in(target, quote(job.stage.gone()));
  written.updated =
      target.versions->count_listed(bound.table.name, bound.key_names(), job.stage.rows());
  written.inserted = rows_in(target, stage) - written.updated;
  target.versions->mend_rows(bound.table.name, bound.column_names(), bound.key_names(),
                             job.stage.rows(), job.stage.gone(),
                             set.row.synchpoint.value_or(Position()));
  return written;
}

}  // namespace synchpoint::apply
