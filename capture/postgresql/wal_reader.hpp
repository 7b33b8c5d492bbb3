#pragma once

#include <memory>

#include "capture/log_reader.hpp"

namespace synchpoint::capture {

// Checks the slot through `source`, and reads it on a connection of its own.
std::unique_ptr<LogReader> open_wal(Connection& source, LogPosition from);

}  // namespace synchpoint::capture
