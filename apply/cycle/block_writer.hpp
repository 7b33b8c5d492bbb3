// Steps 2 and 3 of the cycle that cycle.hpp describes.
#pragma once

#include "apply/cycle/block.hpp"
#include "apply/write/change_writer.hpp"

namespace synchpoint::apply {

// Moves the set past the block, in one transaction with whatever `write` does. Commits nothing, and
// returns false, if the rows that were read cannot be trusted, a member has missed a cascade, or
// copies cannot be merged.
bool commit_block(Source& source, LockedSet& set, SourceState& state, Block& block, bool does_work,
                  const std::function<void()>& write);

// The usual `write`: it writes the block's changes, and shows its staged copies. A set with
// replicas must give their writer.
void write_changes(LockedSet& set, Block& block, ErrorDetail detail,
                   const ChangeWriter* download = nullptr);

// Capture renames CD columns when their source's are renamed, and a query sees that at once,
// whatever its snapshot.
bool shapes_have_changed(Source& source, const SourceState& state);

}  // namespace synchpoint::apply
