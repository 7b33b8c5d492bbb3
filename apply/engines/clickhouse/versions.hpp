#pragma once

#include "apply/engines/clickhouse/connection.hpp"
#include "apply/ports/versioned_rows.hpp"

namespace synchpoint::apply::clickhouse {

std::unique_ptr<VersionedRows> versioned_rows(Servers& servers);

}  // namespace synchpoint::apply::clickhouse
