#pragma once

#include "apply/mapping/bound_member.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

struct ChangeRange {
  Position after;
  Position through;
  std::optional<std::string> uow_condition;
};

// The queries that give a member's changes of a range, in order, laid out as Change describes. An
// update that takes a row across the member's filter comes as an insert or a delete. Within the
// snapshot that will read them.
std::vector<Select> select_changes(const Source& source, const Registration& registration,
                                   const BoundMember& member, const ChangeRange& range);

// All the SQL of a member that a change is put through, run together.
std::string expressions_of(const Member& member, const Mapping& mapping);

}  // namespace synchpoint::apply
