#pragma once

#include "capture/source_engine.hpp"

namespace synchpoint::capture {

// For MariaDB and MySQL.
std::unique_ptr<SourceEngine> mariadb_engine(Connection& source);

}  // namespace synchpoint::capture
