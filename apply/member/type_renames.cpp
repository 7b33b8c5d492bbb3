#include "apply/member/type_renames.hpp"

#include "apply/engine/common_types.hpp"
#include "apply/member/bound_member.hpp"
#include "apply/member/target_ddl.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {

void follow_type_renames(Target& target, const Member& member, const Mapping& before,
                         const Mapping& after) {
  if (!member.created_target || !target.engine->has_user_types()) return;
  for (const MappedColumn& old : before) {
    const MappedColumn* now = find_by(after, &MappedColumn::column_id, old.column_id);
    if (!old.is_plain() || now == nullptr || !now->is_plain() || !was_renamed(old.type, now->type))
      continue;
    // Anew each time, since one rename may move another type out of the way.
    const TableShape table = require_target_table(target, member.target);
    if (const Column* column = find_column(*target.engine, table, old.target_name)) {
      // As new_columns() declares it, but an array by its element's name.
      const bool as_declared = member.form.is_copy() || now->type.declaration.ends_with("[]");
      target.engine->follow_type_rename(*column,
                                        as_declared ? now->type : without_domain(now->type));
    }
  }
}

}  // namespace synchpoint::apply
