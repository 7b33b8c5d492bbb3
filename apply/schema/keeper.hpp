// A set with --whole-schema keeps its target's schema like its source's.
//
// A *twin* has its source's engine and names, and gets each object in the source's own words; see
// twin.hpp. Any other target gets what can be translated, as from `finish`; see translation.hpp.
//
// Columns and tables follow with the stream. All else is taken from the source's catalogue as that
// is now, which is ahead of the target's rows. So the rows always come first:
//
//   1. A table is created with only what its rows need.
//   2. The rest is added while the set is current: at the end of a run, and now and then by a
//      daemon. What fails is *drift*, which is listed and tried again.
//   3. If a change is refused, what the source no longer has is dropped. If that is not enough, so
//      are the table's constraints. Step 2 brings back those that the source still has.
#pragma once

#include "apply/schema/report.hpp"
#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// Step 2, and with any other occasion or set the work of `finish`. `set.members` are those to be
// looked at, and `others` the rest.
void bring_schema_in_line(Source& source, LockedSet& set, const std::vector<Member>& others,
                          SchemaReport& report);

// The same with the log for a report, after which it stores the drift. Returns whether it changed
// anything.
bool follow_schema(Source& source, LockedSet& set);

// Step 3. Returns whether the work is worth trying again.
bool clear_the_way(Source& source, LockedSet& set, const DatabaseError& error);

// Before a column that foreign keys tie is retyped: drops those from and to its table.
void drop_references(Source& source, LockedSet& set, const TableName& table);

// For a set that begins with both schemas as they should be: notes the objects that are to go if
// the source's do.
void remember_schema(Source& source, LockedSet& set);

// For a set that feeds tables which an application has written until now: keeps their triggers and
// the like from acting, until wake_objects().
void quieten_objects(LockedSet& set);

// Why that would fail for the triggers of these tables, after it has dropped one.
std::optional<std::string> obstacle_to_quiet(Target& target, const std::vector<TableName>& tables);

// For a member that leaves its set, or all once the set has ended: lets their triggers and the like
// act, and forgets them. Returns whether all do. Not within a transaction.
bool wake_objects(Target& target, const std::string& set_name,
                  const std::optional<TableName>& table = {});

}  // namespace synchpoint::apply
