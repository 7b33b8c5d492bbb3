// The queries that read a member's rows at its source.
#pragma once

#include "apply/engine/endpoints.hpp"
#include "apply/member/bound_member.hpp"
#include "apply/member/facts.hpp"

namespace synchpoint::apply {

// The facts that the rows of a refresh get in place of those of a change.
struct CopyFacts {
  Position position;
  Timestamp time;
  int64_t intent = kCopyIntent;
};

// The rows of the source table that meet the filter, or for a base aggregate their groups. Within
// the snapshot that will read them.
Select select_rows(const Source& source, const Registration& registration, const TableShape& table,
                   const Member& member, const Mapping& mapping, const CopyFacts& facts = {});
// Those of such rows that meet a condition too.
Select narrowed(Select rows, const std::string& condition);
// One row that stands for an operation on all: it has the columns that need no source value.
RowBatch read_marker(const Source& source, const Registration& registration, const Mapping& mapping,
                     const CopyFacts& facts, Operation operation);
// What follows `rows` after FROM, so that an expression which reads facts finds them.
std::string with_facts(const SourceEngine& engine, const std::string& rows, const Reads& reads,
                       const CopyFacts& facts = {}, Operation operation = Operation::Insert);
// The expressions that an aggregate groups by.
Strings groups_of(const SourceEngine& engine, const Mapping& mapping);
// The value of a column, in the scope of a source row.
std::string value_in_row(const SourceEngine& engine, const MappedColumn& mapped);

// What to tell the user when a query of rows or changes fails.
std::string unreadable(const Registration& registration, const DatabaseError& error);

}  // namespace synchpoint::apply
