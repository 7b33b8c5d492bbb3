// How refreshed rows get into their tables, within the caller's transaction.
#pragma once

#include <functional>
#include <span>
#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// Throws MemberError if the table holds rows that a refresh may not replace.
void require_own_rows(Target& target, const Member& member, const TableShape& table);

// For one table that no other refers to.
void replace_staged_rows(LockedSet& set, Job& job);
// What a table needs once it has its new rows.
void settle_table(Target& target, const BoundMember& bound);

// Before that transaction, for the staged jobs whose tables cannot be altered within it.
void fill_swap_tables(LockedSet& set, Jobs& jobs);

// Alters, empties and fills the jobs' tables, in their order, or writes their differences. Shadow
// tables are left to show_shadows(). `fill` serves the direct route, and sets the job's rows.
void put_in_place(LockedSet& set, Jobs& jobs, const std::function<void(Job&)>& fill = {});

struct ShadowOf {
  const Job* job;
  std::unique_ptr<ShadowTable> shadow;
};

void build_keys(std::span<const ShadowOf> shadows);
// As the last step of the transaction, since the tables stay locked until its end.
void show_shadows(Target& target, std::span<const ShadowOf> shadows);

}  // namespace synchpoint::apply
