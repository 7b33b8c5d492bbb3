// The user's SQL, from ibmsnap_subs_stmts, that runs around a set's cycles.
#pragma once

#include "apply/cycle/set_in_hand.hpp"

namespace synchpoint::apply {

enum class Moment : char {
  SourceBefore = 'S',
  TargetBefore = 'B',  // these two within the cycle's transaction
  TargetAfter = 'A',
  SourceAfter = 'F',
};

// Throws if one fails with a SQLSTATE that it does not accept. Those at the source commit one by
// one, so no transaction may be open there.
void run_statements(const SetInHand& hand, Moment moment);

}  // namespace synchpoint::apply
