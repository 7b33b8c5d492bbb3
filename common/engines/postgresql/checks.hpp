#pragma once

#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

// What `check` and `register` find wrong with a PostgreSQL source.
Findings check_postgresql_server(Connection& source);
Findings check_postgresql_table(Connection& source, const Registration& planned);

}  // namespace synchpoint::capture
