#pragma once

#include "apply/engine/target_engine.hpp"

namespace synchpoint::apply {

// As TargetEngine::create_twin.
std::unique_ptr<Twin> postgresql_twin(Connection& target, const TableShape& table,
                                      const TableName& name);

}  // namespace synchpoint::apply
