#pragma once

#include "common/db/connection.hpp"

namespace synchpoint {

// A step of a target's migration, safe to repeat. Before members had doubts, only a set's latest
// validation named the tables that differed. Unless a refresh has followed it, they get their
// doubt.
void carry_over_differences(Connection& target);

}  // namespace synchpoint
