#pragma once

#include "apply/member/mapping_update.hpp"
#include "apply/member/target_ddl.hpp"

namespace synchpoint::apply {

// Makes the table take `update.mapping` in place of `before`. Drops nothing. Values that do not
// convert to a new type are erased only if `refresh_follows`.
void alter_target_table(Target& target, const Member& member, const Mapping& before,
                        const MappingUpdate& update, bool refresh_follows);

// Throws MemberError if a new or renamed source column has the name of one of the target's own,
// whose values it would overwrite.
void require_no_own_column_taken(Target& target, const Member& member, const Mapping& before,
                                 const MappingUpdate& update);

void rename_target_table(Target& target, const TableName& from, const TableName& to);

}  // namespace synchpoint::apply
