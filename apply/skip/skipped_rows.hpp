#pragma once

#include "apply/cycle/block.hpp"

namespace synchpoint::apply {

// In the place of writing a block: adds its changes to ibmsnap_skips, a notice to the trail, and a
// gap to each history that misses some. In the caller's transaction.
void record_rows(SetInHand& hand, const Block& block, const std::string& reason);

// The first few of each table.
void print_rows(const Block& block);

}  // namespace synchpoint::apply
