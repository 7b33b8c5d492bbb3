#pragma once

#include "apply/cycle/set_in_hand.hpp"
#include "apply/member/bound_member.hpp"
#include "apply/member/source_queries.hpp"
#include "apply/refresh/source_snapshot.hpp"

namespace synchpoint::apply {

// How a member's new rows get into its table.
enum class Route {
  Direct,  // within the transaction that shows them
  Stage,
  Twin,         // a stage that takes the table's place
  Swap,         // by a stage to a swap table, which is filled before that transaction
  Differences,  // only what differs is staged
};

// One member's part in a refresh or a validation.
struct Job {
  Member* member;
  Registration* registration;
  BoundMember bound;
  Select select;  // of all its source's rows
  Route route = Route::Direct;
  int64_t rows = 0;  // that were copied
  CopyFacts facts;
  // For a CCD, a row that ends all that it had before: a history's truncation, or a delete's
  // stamps.
  RowBatch marker{1};
};

using Jobs = std::vector<Job>;

// To the member's table as a pending change will leave it. Not within a transaction if there is
// one.
BoundMember bind_live_columns(const SetInHand& hand, const Member& member,
                              const Registration& registration);

// Takes the snapshot in which the jobs read their sources, and binds them.
std::unique_ptr<SourceSnapshot> open_jobs(SetInHand& hand, Jobs& jobs);

// Members with a refresh_order come first, by that; then parents before their children. A foreign
// key that the target enforces outweighs both.
void put_in_refresh_order(SetInHand& hand, Jobs& jobs);

std::vector<TableName> targets_of(const Jobs& jobs);

}  // namespace synchpoint::apply
