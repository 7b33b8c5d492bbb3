// The registry of engines: the one place that knows which of them an address stands for.
#pragma once

#include "common/source/source_engine.hpp"

namespace synchpoint {

// An unreachable server is a DatabaseError of Fault::ConnectionLost. A refused login, an unknown
// database and a missing driver are UsageErrors.
std::unique_ptr<Connection> connect(const Address& address, IfMissing if_missing = IfMissing::Fail);
// The same, with the settings that a source or its store needs.
std::unique_ptr<Connection> connect_source(const Address& address);

namespace capture {

// Throws UsageError if the database cannot be a source.
Source open_source(const Address& address);

}  // namespace capture
}  // namespace synchpoint
