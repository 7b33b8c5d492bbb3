// The queries that read a member's rows at its source.
#pragma once

#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/expression.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// The rows of the source table that meet the filter, or for a base aggregate their groups. Within
// the snapshot that will read them.
Select select_rows(const Source& source, const Registration& registration, const TableShape& table,
                   const Member& member, const Mapping& mapping, const CopyFacts& facts = {});
// Those of such rows that meet a condition too.
Select narrowed(Select rows, const std::string& condition);
// One row that stands for an operation on all: it has the columns that need no source value.
RowBatch read_marker(const Source& source, const Registration& registration, const Mapping& mapping,
                     const CopyFacts& facts, Operation operation);

// What to tell the user when a query of rows or changes fails.
std::string unreadable(const Registration& registration, const DatabaseError& error);

}  // namespace synchpoint::apply
