#pragma once

#include "apply/mapping/bound_member.hpp"
#include "apply/read/source_queries.hpp"
#include "apply/read/source_snapshot.hpp"
#include "apply/refresh/stage.hpp"

namespace synchpoint::apply {

// How a member's new rows get into its table.
enum class Route {
  Direct,  // within the transaction that shows them
  Stage,
  Shadow,       // a stage that takes the table's place
  Swap,         // by a stage to a swap table, which is filled before that transaction
  Differences,  // only what differs is staged
  Merge,        // from a stage, among the changes of tables that foreign keys tie to it
};

// One member's part in a refresh or a validation.
struct Job {
  Job(const LockedSet& set, Member& its_member, Registration* its_source)
      : member(&its_member), registration(its_source), stage(set, its_member) {}

  Member* member;
  Registration* registration;
  Stage stage;
  BoundMember bound;
  Select select;                     // of all its source's rows
  std::optional<Subset> partitions;  // if only those are refreshed
  Route route = Route::Direct;
  int64_t rows = 0;  // that were copied
  CopyFacts facts;
  std::vector<Position> repeated;  // for a history: the later transactions that its copy shows
  // For a CCD, a row that ends all that it had before: a history's truncation, or a delete's
  // stamps.
  RowBatch marker{1};
};

using Jobs = std::vector<Job>;

// To the member's table as a pending change will leave it. Not within a transaction if there is
// one.
BoundMember bind_live_columns(Source& source, const LockedSet& set, const Member& member,
                              const Registration& registration);

// Takes the snapshot in which the jobs read their sources, and binds them; or says why not.
[[nodiscard]] std::optional<Wait> open_jobs(Source& source, LockedSet& set, Jobs& jobs,
                                            SourceSnapshot& snapshot);

// Members with a refresh_order come first, by that; then parents before their children. A foreign
// key that the target enforces outweighs both.
void put_in_refresh_order(Source& source, Target& target, Jobs& jobs);

std::vector<TableName> targets_of(const Jobs& jobs);

// A replica's sequences keep its keys apart from the others', so only its first rows move them.
void spare_own_sequences(Target& target, BoundMember& bound);

}  // namespace synchpoint::apply
