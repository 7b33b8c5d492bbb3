#include "apply/write/target_kind.hpp"

#include "apply/copy/user_copy.hpp"

namespace synchpoint::apply {
namespace {

const TargetKind& kind_of(TargetStructure structure) {
  if (structure == TargetStructure::UserCopy) return user_copy();
  throw Failure("target_structure {} is not known", static_cast<int>(structure));
}

}  // namespace

int64_t apply_changes(Target& target, const std::vector<MemberChanges>& members,
                      const WriteOptions& options) {
  std::map<TargetStructure, std::vector<const MemberChanges*>> by_kind;
  for (const MemberChanges& member : members) by_kind[member.structure].push_back(&member);
  int64_t reworked = 0;
  for (const auto& [structure, alike] : by_kind)
    reworked += kind_of(structure).apply(target, alike, options);
  return reworked;
}

}  // namespace synchpoint::apply
