#include "apply/write/target_kind.hpp"

#include "apply/ccd/kinds.hpp"
#include "apply/copy/user_copy.hpp"
#include "apply/write/change.hpp"
#include "apply/write/row_buffer.hpp"

namespace synchpoint::apply {
namespace {

const TargetKind& kind_of(const Form& form) {
  return form.appends() ? appending_kind() : form.marks_deletes() ? condensed_ccd() : user_copy();
}

// Of a table that others feed too.
void require_own_keys(Target& target, const MemberChanges& each, std::string_view objection) {
  const BoundMember& member = *each.member;
  if (!member.definition.target_filter || member.key_width == 0) return;
  TableWriter writer(target, member, ErrorDetail::Batch);
  RowBuffer keys(member.key_width, [&](Rows rows) { writer.require_own_keys(rows, objection); });
  for_each_change(each.changes, member.columns.size(), [&](const Change& change) {
    // A copy's deletes keep to the predicate by themselves.
    const bool spares_others =
        change.operation() == Operation::Delete && member.definition.form.is_copy();
    if (change.operation() == Operation::Truncate || spares_others) return;
    keys.add(change.values());
    if (change.operation() == Operation::Update &&
        !same_fields(change.values(), change.old_identity(), member.key_width))
      keys.add(change.old_identity());
  });
  keys.flush();
}

}  // namespace

int64_t apply_changes(Target& target, const std::vector<MemberChanges>& members,
                      bool preceding_copies, const WriteOptions& options) {
  int64_t reworked = 0;
  for (const TargetKind* kind : {&user_copy(), &condensed_ccd(), &appending_kind()}) {
    std::vector<const MemberChanges*> alike;
    for (const MemberChanges& each : members) {
      if (each.member->definition.form.is_replica()) continue;
      if (each.precedes_copy == preceding_copies && &kind_of(each.member->definition.form) == kind)
        alike.push_back(&each);
    }
    if (alike.empty()) continue;
    for (const MemberChanges* each : alike)
      require_own_keys(target, *each, "that is the key of a row outside its");
    reworked += kind->apply(target, alike, options);
    for (const MemberChanges* each : alike)
      require_own_keys(target, *each,
                       "the row, or another source's with that key, does not meet its");
  }
  return reworked;
}

}  // namespace synchpoint::apply
