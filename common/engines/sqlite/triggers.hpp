// The triggers that fill a CD table in the writer's own transaction.
//
// REPLACE deletes the rows in its way without firing delete triggers, unless the session has turned
// recursive triggers on. So before each insert or update the rows that are in its way are copied to
// a side table, and after it those that have gone are recorded as deletes. Other writes to the
// table may come between the two, by foreign keys or the application's triggers. Those keep the
// copies up to date, and leave them there.
//
// Such a write may also change the outer one's own row, and so be recorded out of turn. The outer
// one then finds its row other than it left it, and asks for a refresh in ibmsnap_overtaken.
//
// SQLite refuses to drop a column that a trigger needs. So ours name any column outside the primary
// key only within a subquery, whose outer query has a NULL of the same name. That takes its place
// once it is dropped. A rename rewrites only the inner name.
//
// What may still escape them is found by counting rows, as tallies.hpp describes.
#pragma once

#include <map>
#include "common/control/registration.hpp"

namespace synchpoint::capture {

// The columns that the text of a table's insert trigger records, in the registration's order.
// SQLite rewrites these names when it renames a column.
Strings recorded_columns(const std::string& insert_trigger);
// Whether it is of layout level 1.
bool is_outdated(const std::string& insert_trigger);

// Makes them anew, with all that they need.
void create_triggers(Connection& source, const Registration& registration, const TableShape& table);
void drop_triggers(Connection& source, const Registration& registration);

// What the names of a registration's triggers begin with. Those of some on the table, and of the
// one on ibmsnap_seal, end so.
std::string trigger_prefix(int registration_id);
constexpr std::string_view kInsertTrigger = "insert";
constexpr std::string_view kBeforeInsertTrigger = "before_insert";
constexpr std::string_view kBeforeUpdateTrigger = "before_update";
constexpr std::string_view kSealTrigger = "seal";
// That of a table with one row of NULLs, under the names of its columns.
constexpr std::string_view kNullsTable = "nulls";
// And that of a view which is made after them all, and tells their number. A trigger that is
// younger was made again.
constexpr std::string_view kTriggersMadeView = "made";
std::string triggers_made_view(int registration_id, size_t triggers);

}  // namespace synchpoint::capture
