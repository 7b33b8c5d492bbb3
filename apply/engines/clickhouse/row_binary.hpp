// ClickHouse's RowBinary format, in which rows are sent.
#pragma once

#include "apply/engines/clickhouse/types.hpp"

namespace synchpoint::apply::clickhouse {

// Values must have passed their rule; one that has not throws Failure. A NULL where the type has
// none stands for a value that does not matter.
void append_field(Field value, const Type& type, std::string& out);
// The same without the mark that tells a value from NULL.
void append_value(std::string_view value, const Type& type, std::string& out);

// The low `bytes` of it.
void append_integer(uint64_t number, size_t bytes, std::string& out);

}  // namespace synchpoint::apply::clickhouse
