#pragma once

#include <memory>

#include "apply/engine/target_engine.hpp"

namespace synchpoint::apply {

std::unique_ptr<TargetEngine> mariadb_target(Connection& target);

}  // namespace synchpoint::apply
