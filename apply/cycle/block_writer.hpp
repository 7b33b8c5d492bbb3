// Steps 2 and 3 of the cycle that cycle.hpp describes.
#pragma once

#include "apply/cycle/block.hpp"

namespace synchpoint::apply {

// Moves the set past the block, in one transaction with whatever `write` does. Commits nothing, and
// returns false, if the rows that were read cannot be trusted.
bool commit_block(SetInHand& hand, Survey& survey, Block& block, bool does_work,
                  const std::function<void()>& write);

// What a cycle has that do: writes the block's changes, and shows its staged copies.
void write_changes(SetInHand& hand, Survey& survey, Block& block, ErrorDetail detail);

// Capture renames CD columns when their source's are renamed, and a query sees that at once,
// whatever its snapshot.
bool shapes_have_changed(Source& source, const Survey& survey);

}  // namespace synchpoint::apply
