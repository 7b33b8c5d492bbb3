#pragma once

#include <memory>

#include "capture/log/log_reader.hpp"

namespace synchpoint::capture {

// Whether the log can be streamed. The server may take a stream for a synchronous standby, and then
// the application's commits would wait for Capture's, and Capture's for itself.
bool may_stream(Connection& source);

// Checks the slot through `source`, and reads it on a connection of its own.
std::unique_ptr<LogReader> open_wal(Connection& source, LogPosition from, bool streaming);

}  // namespace synchpoint::capture
