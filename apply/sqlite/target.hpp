#pragma once

#include <memory>

#include "apply/engine/target_engine.hpp"

namespace synchpoint::apply {

Strings sqlite_declarations(const std::vector<NewColumn>& columns);

std::unique_ptr<TargetEngine> sqlite_target(Connection& target);

}  // namespace synchpoint::apply
