#pragma once

#include "apply/write/target_kind.hpp"

namespace synchpoint::apply {

// A table that holds the source's rows and nothing of their history.
const TargetKind& user_copy();

}  // namespace synchpoint::apply
