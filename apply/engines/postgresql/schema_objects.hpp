// A PostgreSQL database's objects, as the queries of sql/postgresql/objects/ give them.
#pragma once

#include "apply/ports/schema_object.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::apply {

SchemaObjects read_postgresql_objects(Connection& database);
std::vector<Sequence> read_postgresql_sequences(Connection& database);
// Within a transaction.
void run_as_dumped(Connection& database, const Strings& statements);

}  // namespace synchpoint::apply
