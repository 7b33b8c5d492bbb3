#pragma once

#include "common/base/error.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::apply {

// A statement that changes nothing, and that a server denies to a user without the right.
struct RightProbe {
  std::string right;
  std::string statement;
};

// Not within a transaction. Rights are checked first, so any other error is of no interest.
inline Strings denied_rights(Connection& connection, const std::vector<RightProbe>& probes) {
  Strings denied;
  for (const auto& [right, statement] : probes) {
    try {
      connection.query(statement);
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      connection.set_spoiled(false);
      if (error.fault() == Fault::Denied) denied.push_back(right);
    }
  }
  return denied;
}

}  // namespace synchpoint::apply
