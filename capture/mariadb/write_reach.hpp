#pragma once

#include "capture/mariadb/server.hpp"
#include "capture/mariadb/statement.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::capture {

// Tells which registered tables a write may have changed, if the log has only its text.
class WriteReach {
 public:
  explicit WriteReach(Server& server) : server_(server) {}

  std::vector<int> registrations_reached(const Statement& write, const Registrations& all);
  // After DDL.
  void forget() { detours_.reset(); }

 private:
  // The views, routines and tables with triggers through which a write can reach tables that it
  // does not name.
  struct Detours {
    std::vector<TableName> names;  // in lower case
    bool sees_triggers = false;
  };

  const Detours& detours();

  Server& server_;
  std::optional<Detours> detours_;
};

}  // namespace synchpoint::capture
