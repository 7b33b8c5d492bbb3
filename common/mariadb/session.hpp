#pragma once

#include "common/db/connection.hpp"

// A session may begin with any settings: the server's global ones, and whatever init_connect or a
// client's option file made of them. So we set all that we depend on, and read it back.
namespace synchpoint::mariadb {

// Both throw UsageError if the server does not let a setting have the value that we need.
void set_up_session(Connection& connection);
void set_up_source_session(Connection& connection);

}  // namespace synchpoint::mariadb
