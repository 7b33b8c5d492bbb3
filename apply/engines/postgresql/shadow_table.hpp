#pragma once

#include "apply/ports/target_engine.hpp"

namespace synchpoint::apply {

// As TargetDdl::create_shadow.
std::unique_ptr<ShadowTable> postgresql_shadow(Connection& target, const TableShape& table,
                                               const TableName& name);

}  // namespace synchpoint::apply
