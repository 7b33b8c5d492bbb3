#pragma once

#include "capture/log/log_engine.hpp"

namespace synchpoint::capture {

std::unique_ptr<LogEngine> mariadb_log_engine(Connection& source);

}  // namespace synchpoint::capture
