#pragma once

#include "apply/engine/source_engine.hpp"
#include "apply/member/bound_member.hpp"
#include "common/error.hpp"

// The queries that read a member's rows at its source.
namespace synchpoint::apply {

// The rows of the source table that meet the filter, for a refresh.
Select select_rows(const SourceEngine& engine, const TableShape& source, const Mapping& mapping,
                   const std::optional<std::string>& filter);
// Those of such rows that meet a condition too.
Select narrowed(Select rows, const std::string& condition);

// What to tell the user when one of these queries fails.
std::string unreadable(const Registration& registration, const DatabaseError& error);

struct ChangeRange {
  Position after;
  Position through;
  std::optional<std::string> uow_condition;  // asks for a join with UOW
};

// The CD rows of a range, in order, laid out as Change describes. An update that takes a row across
// the member's filter comes as an insert or a delete.
Select select_changes(const Connection& source, const Registration& registration,
                      const BoundMember& member, const ChangeRange& range);

}  // namespace synchpoint::apply
