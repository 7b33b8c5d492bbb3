// Stage tables, in which refreshed rows wait.
#pragma once

#include "apply/cycle/set_in_hand.hpp"
#include "apply/member/bound_member.hpp"

namespace synchpoint::apply {

TableName stage_table(const Target& target, const std::string& set_name, const MemberId& member);
// Beside a stage of differences: the keys to delete.
TableName gone_table(const Target& target, const std::string& set_name, const MemberId& member);

// One that exists for a moment, to learn how the engine takes some declarations.
TableName scratch_table(const Target& target, const std::string& set_name, const MemberId& member);

// An empty table with some columns of the member's, and none of its constraints.
void create_stage(Target& target, const TableName& name, const BoundMember& bound,
                  const Strings& columns);
// All three tables, and the record of the stage's parts.
void drop_stage(Target& target, const std::string& set_name, const MemberId& member);
// Drops those that are of no further use.
void drop_spent_stages(SetInHand& hand);

// The statement that adds the stage's rows to the table; those of a history perhaps at another
// position.
std::string move_from_stage(const SetInHand& hand, const BoundMember& bound,
                            std::optional<Position> position = {});

// Runs a step in which the target may find fault with a stage's rows.
template <typename Step>
auto refusing_rows(const BoundMember& bound, Step step) {
  try {
    return step();
  } catch (const MemberError&) {
    throw;
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw MemberError(
        bound.definition.target,
        fmt::format("it refuses its refreshed rows: {}. Mend its definition or the source's "
                    "rows, then run 'synchpoint-apply refresh'.",
                    error.what()),
        error.fault(), error.sqlstate());
  }
}

// A condition on the member's table: the stage has a row with the same key.
std::string has_staged_key(const SetInHand& hand, const BoundMember& bound);

}  // namespace synchpoint::apply
