// Addresses with several hosts, as for a primary and its standbys.
#pragma once

#include <functional>

#include "common/db/connection.hpp"

namespace synchpoint {

// Tries the hosts in turn, each for its own time-out, until one has the address's role. The
// connection's address then leads to that host alone, so that sessions which must see the same
// server do. After a failover, connect to the first address again.
std::unique_ptr<Connection> connect_to_some_host(
    const Address& address, const std::function<std::unique_ptr<Connection>(const Address&)>& open);

}  // namespace synchpoint
