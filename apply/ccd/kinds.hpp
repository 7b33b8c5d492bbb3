#pragma once

#include "apply/write/target_kind.hpp"

namespace synchpoint::apply {

// A table that gets a row for each one that it is handed: a history or a change aggregate.
const TargetKind& appending_kind();
// A table with the latest change to each key, deletes included.
const TargetKind& condensed_ccd();

}  // namespace synchpoint::apply
