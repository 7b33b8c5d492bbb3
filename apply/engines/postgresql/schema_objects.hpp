// A PostgreSQL database's objects, as the queries of sql/postgresql/objects/ give them.
#pragma once

#include "apply/ports/schema_object.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::apply {

SchemaObjects read_postgresql_objects(Connection& database);
std::vector<Sequence> read_postgresql_sequences(Connection& database);
// Within a transaction.
void run_as_dumped(Connection& database, const Strings& statements);

// With the parts that only that version and later ones take.
std::string for_version_18(const std::string& statement);

}  // namespace synchpoint::apply
