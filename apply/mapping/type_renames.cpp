#include "apply/mapping/type_renames.hpp"

#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/model/common_types.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {

void follow_type_renames(Target& target, const Member& member, const Mapping& before,
                         const Mapping& after) {
  if (!member.created_target || !target.types.has_user_types()) return;
  for (const MappedColumn& old : before) {
    const MappedColumn* now = find_by(after, &MappedColumn::column_id, old.column_id);
    if (!old.is_plain() || now == nullptr || !now->is_plain() || !was_renamed(old.type, now->type))
      continue;
    // Anew each time, since one rename may move another type out of the way.
    const TableShape table = require_target_table(target, member.target);
    if (const Column* column = find_column(target.types, table, old.target_name)) {
      // As new_columns() declares it, but an array by its element's name.
      const bool is_array = now->type.declaration.ends_with("[]");
      target.ddl.follow_type_rename(*column,
                                    is_array ? now->type : member.kind->stored_type(now->type));
    }
  }
}

}  // namespace synchpoint::apply
