// A MariaDB or MySQL database's objects, in the words of SHOW CREATE.
#pragma once

#include "apply/ports/schema_object.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::apply {

SchemaObjects read_mariadb_objects(Connection& database);
Strings hidden_mariadb_objects(Connection& database);
std::vector<Sequence> read_mariadb_sequences(Connection& database);
// They may change the session's settings, which are then put back.
void run_as_shown(Connection& database, const Strings& statements);

}  // namespace synchpoint::apply
