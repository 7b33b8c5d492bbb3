// --mask
#pragma once

#include "apply/model/mask.hpp"
#include "apply/subscribe/member_planner.hpp"

namespace synchpoint::apply {

struct MaskFlag {
  // Throws UsageError.
  explicit MaskFlag(const std::string& typed);

  std::string tables;  // patterns; empty in a definition file, where the table goes without saying
  std::string columns;
  std::optional<Mask> mask;  // empty to take one off
};

// Of two flags for one column, the later counts.
void apply_mask_flags(const TableRequest& request, std::vector<MemberPlan>& plans);

// Throws UsageError if a plan's table would be left with clear values, or if the set would have
// hashes of two keys. `held` are its members so far.
void require_masks_possible(Source& source, Target& target, const SubscribeRequest& request,
                            const std::vector<MemberPlan>& plans, const std::vector<Member>& held);

}  // namespace synchpoint::apply
