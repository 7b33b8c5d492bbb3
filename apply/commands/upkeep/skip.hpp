// Skipping one transaction.
//
// A failed block holds any number of transactions. Blocks of half the size are applied until one
// that fails has just one. Its rows are then recorded in the transaction that moves the set past
// it, so a crash leaves it either recorded or still to be applied.
#pragma once

#include "apply/set/chosen_set.hpp"

namespace synchpoint::apply {

enum class SkipMode {
  Show,  // stops short of the last step
  Transaction,
  WholeUnit,  // even a unit of work that may hold several
};

// Prints what it did. Throws if the set's trouble is not with a change, which no skip would repair.
void skip_transaction(const SetChoice& choice, SkipMode mode);

}  // namespace synchpoint::apply
