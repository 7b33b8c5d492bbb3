#pragma once

#include "apply/set/chosen_set.hpp"

namespace synchpoint::apply {

// Takes the chosen members out of their set, at both ends. Their tables stay, and so do the set and
// its rules. `source` is null if the set reads no changes, or cannot reach it. `also` commits with
// the target's part.
void remove_members(ChosenSet& found, Source* source, const std::function<void()>& also = {});

}  // namespace synchpoint::apply
