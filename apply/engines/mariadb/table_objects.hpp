#pragma once

#include "apply/ports/schema_object.hpp"

namespace synchpoint::apply {

// Takes the text of SHOW CREATE TABLE apart: into the table with what Apply needs of it, and each
// of its columns, keys, constraints and options.
SchemaObjects mariadb_table_objects(const std::string& table, const std::string& create_table);

}  // namespace synchpoint::apply
