// This engine's implementations of the ports, for the registry.
#pragma once

#include "apply/ports/target_engine.hpp"

namespace synchpoint::apply {

// For a connection of the standard dialect.
std::unique_ptr<TargetEngine> standard_target(Connection& target);

}  // namespace synchpoint::apply
