#pragma once

#include <memory>
#include "capture/log/log_reader.hpp"
#include "common/engines/mariadb/server.hpp"

namespace synchpoint::capture {

// Reads on connections of its own, and asks the catalogue through `server`'s. Both arguments
// outlive it.
std::unique_ptr<LogReader> open_binlog(Server& server, const std::string& bookmark,
                                       CatalogListener& catalog);

}  // namespace synchpoint::capture
