#pragma once

#include "apply/ports/target_engine.hpp"

namespace synchpoint::apply {

std::unique_ptr<Connection> connect_clickhouse(const Address& address);
std::unique_ptr<TargetEngine> clickhouse_target(Connection& target);

}  // namespace synchpoint::apply
