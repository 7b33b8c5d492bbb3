#pragma once

#include "apply/engine/target_engine.hpp"

namespace synchpoint::apply {

// For a connection of the standard dialect.
std::unique_ptr<TargetEngine> standard_target(Connection& target);

}  // namespace synchpoint::apply
