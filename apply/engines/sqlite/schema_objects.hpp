#pragma once

#include "apply/ports/schema_object.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::apply {

// A SQLite file's objects, in the words that they were made with.
SchemaObjects read_sqlite_objects(Connection& file);
// Within a transaction. A table that is made again keeps its indexes and triggers.
void run_keeping_companions(Connection& file, const Strings& statements);

}  // namespace synchpoint::apply
