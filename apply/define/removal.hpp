#pragma once

#include "apply/define/chosen_set.hpp"

namespace synchpoint::apply {

// Takes the chosen members out of their set, at both ends. Their tables stay, and so do the set and
// its rules. `source` is null if the set reads no changes, or cannot reach it.
void remove_members(ChosenSet& found, Source* source);

}  // namespace synchpoint::apply
