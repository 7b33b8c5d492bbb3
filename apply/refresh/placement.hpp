// How refreshed rows get into their tables, within the caller's transaction.
#pragma once

#include <functional>
#include <span>
#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// Throws MemberError if the table holds rows that a refresh may not replace.
void require_own_rows(Target& target, const Member& member, const TableShape& table);

// Before that transaction, for the staged jobs whose tables cannot be altered within it.
void fill_swap_tables(SetInHand& hand, Jobs& jobs);

// Alters, empties and fills the jobs' tables, in their order, or writes their differences. Twins
// are left to show_twins(). `fill` serves the direct route, and sets the job's rows.
void put_in_place(SetInHand& hand, Jobs& jobs, const std::function<void(Job&)>& fill = {});

struct TwinOf {
  const BoundMember* member;
  std::unique_ptr<Twin> twin;
};

void build_keys(std::span<const TwinOf> twins);
// As the last step of the transaction, since the tables stay locked until its end.
void show_twins(SetInHand& hand, std::span<const TwinOf> twins);

}  // namespace synchpoint::apply
