#include "apply/write/change_writer.hpp"

#include "apply/read/change.hpp"

namespace synchpoint::apply {
namespace {

// Of a table that others feed too.
void require_own_keys(Target& target, const MemberChanges& each, std::string_view objection) {
  const BoundMember& member = *each.member;
  if (!member.definition.target_filter || member.key_width == 0) return;
  TableWriter writer(target, member, ErrorDetail::Batch);
  RowBuffer keys(member.key_width, [&](Rows rows) { writer.require_own_keys(rows, objection); });
  for_each_change(each.changes, member.columns.size(), [&](const Change& change) {
    // A copy's deletes keep to the predicate by themselves.
    const bool spares_others =
        change.operation() == Operation::Delete && member.definition.kind->deletes_rows();
    if (change.operation() == Operation::Truncate || spares_others) return;
    keys.add(change.values());
    if (change.operation() == Operation::Update &&
        !same_fields(change.values(), change.old_identity(), member.key_width))
      keys.add(change.old_identity());
  });
  keys.flush();
}

}  // namespace

int64_t apply_changes(Target& target, const ChangeWriters& writers,
                      std::span<const MemberChanges* const> members, const WriteOptions& options) {
  int64_t reworked = 0;
  for (const auto& [which, writer] : writers) {
    std::vector<const MemberChanges*> alike;
    for (const MemberChanges* each : members) {
      if (each->member->definition.kind->writer() == which) alike.push_back(each);
    }
    if (alike.empty()) continue;
    for (const MemberChanges* each : alike)
      require_own_keys(target, *each, "that is the key of a row outside its");
    reworked += writer->apply(target, alike, options);
    for (const MemberChanges* each : alike)
      require_own_keys(target, *each,
                       "the row, or another source's with that key, does not meet its");
  }
  return reworked;
}

}  // namespace synchpoint::apply
