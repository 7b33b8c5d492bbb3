#pragma once

#include "apply/cycle/set_in_hand.hpp"

namespace synchpoint::apply {

// Whether a refresh-only member is due, or flagged.
bool has_recopy_to_do(const SetInHand& hand, const CycleOptions& options);

// Copies those members, having followed their sources' columns.
CycleResult recopy_members(SetInHand& hand, const CycleOptions& options);

}  // namespace synchpoint::apply
