#pragma once

#include "apply/control/source_control.hpp"

namespace synchpoint::apply {

// The control tables of a source whose triggers capture its changes. Apply answers its own signals
// there.
std::unique_ptr<SourceControl> trigger_control(Connection& source);

}  // namespace synchpoint::apply
