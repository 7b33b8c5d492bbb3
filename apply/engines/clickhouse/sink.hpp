#pragma once

#include "apply/engines/clickhouse/tables.hpp"

namespace synchpoint::apply::clickhouse {

// A version has its position in the high 64 bits, and its step in the low ones.
std::unique_ptr<VersionSink> open_sink(Servers& servers, const TableShape& table,
                                       WrittenColumns columns, uint64_t lineage);

}  // namespace synchpoint::apply::clickhouse
