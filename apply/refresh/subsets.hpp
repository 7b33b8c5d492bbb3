// Conditions that choose the same rows at a member's source and at its target.
#pragma once

#include "apply/mapping/bound_member.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

enum class TextMatch {
  Exact,
  ByCollation,  // so that the two ends may choose other rows beside the listed ones
};

// At least the rows within one of the scopes. Empty if that would be all rows.
std::optional<Subset> subset_of(Source& source, Target& target, const BoundMember& bound,
                                const std::vector<RowScope>& scopes, TextMatch match);

}  // namespace synchpoint::apply
