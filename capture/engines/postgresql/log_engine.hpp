#pragma once

#include "capture/log/log_engine.hpp"

namespace synchpoint::capture {

std::unique_ptr<LogEngine> postgresql_log_engine(Connection& source);

}  // namespace synchpoint::capture
