#pragma once

#include "apply/cycle/set_in_hand.hpp"
#include "apply/member/bound_member.hpp"

// Stage tables, in which refreshed rows wait, and how they get from there into place.
namespace synchpoint::apply {

// Throws MemberError if the table holds rows that a refresh may not replace.
void require_own_rows(Target& target, const Member& member, const TableShape& table);

void create_stage(const SetInHand& hand, const BoundMember& bound);
// The statement that adds the stage's rows to the table.
std::string move_from_stage(const SetInHand& hand, const BoundMember& bound);
// What a table needs once it has its new rows.
void settle(Target& target, const BoundMember& bound);

// Replaces the target's rows with the stage's, in the caller's transaction.
void show_staged_copy(SetInHand& hand, Member& member, const BoundMember& bound);

// Drops the stage tables whose rows have been shown.
void drop_spent_stages(SetInHand& hand);

struct TwinOf {
  const BoundMember* member;
  std::unique_ptr<Twin> twin;
};

void build_keys(std::span<const TwinOf> twins);
// As the last step of the caller's transaction, since the tables stay locked until its end.
void show_twins(SetInHand& hand, std::span<const TwinOf> twins);

}  // namespace synchpoint::apply
