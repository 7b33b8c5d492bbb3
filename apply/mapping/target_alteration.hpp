#pragma once

#include <functional>

#include "apply/mapping/alteration_plan.hpp"
#include "apply/mapping/target_tables.hpp"

namespace synchpoint::apply {

// Called with the columns by which the table's rows can still be matched with their new versions,
// before the rows are erased or get another key.
using BeforeLosingRows = std::function<void(const Strings& key)>;

// Makes the table take `update.mapping` in place of `before`, and returns the mapping to store.
// Values that do not convert to a new type are erased only if `refresh_follows`.
Mapping alter_target_table(Target& target, const Member& member, const Mapping& before,
                           const MappingUpdate& update, bool refresh_follows,
                           const BeforeLosingRows& before_losing_rows = {});

// The table as the plan will leave it. The engine describes the new types in a table of that
// `scratch` name, so this is not for use within a transaction.
TableShape altered_shape(Target& target, const AlterationPlan& plan, const TableName& scratch);

// Throws MemberError if a new or renamed source column has the name of one of the target's own,
// whose values it would overwrite.
void require_no_own_column_taken(Target& target, const Member& member, const Mapping& before,
                                 const MappingUpdate& update);

// Returns the error with which the engine refused the step, which then has changed nothing.
std::optional<DatabaseError> attempt_ddl(Target& target, const std::function<void()>& step);

void rename_target_table(Target& target, const TableName& from, const TableName& to);

// Runs a step that follows a change to the member's source, and gives its errors their remedy.
void following_change(const Target& target, const Member& member, const TableName& source,
                      const std::function<void()>& step);

// The table that the member's has inherited the column from, and where alone it can be altered.
std::optional<TableShape> ancestor_with(Target& target, const Member& member,
                                        const std::string& column);

}  // namespace synchpoint::apply
