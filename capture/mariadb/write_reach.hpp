#pragma once

#include "capture/mariadb/statement.hpp"
#include "common/capture/mariadb/server.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::capture {

// Tells which registered tables a write may have changed, if the log has only its text.
class WriteReach {
 public:
  explicit WriteReach(Server& server) : server_(server) {}

  std::vector<int> registrations_reached(const Statement& write, const Registrations& all);
  // Whether the statement takes away a detour that an earlier write may have used, and did so
  // before we could look. `rank` is its place in the log.
  bool hides_a_write(const Statement& ddl, uint64_t rank) const {
    return ddl.drops_detour && rank < blind_until_;
  }
  // After DDL.
  void forget() { detours_.reset(); }

 private:
  // The views, routines and tables with triggers through which a write can reach tables that it
  // does not name.
  struct Detours {
    std::vector<TableName> names;  // in lower case
    bool sees_triggers = false;
    uint64_t as_of = 0;  // the log's end when they were read
  };

  const Detours& detours();

  Server& server_;
  std::optional<Detours> detours_;
  uint64_t blind_until_ = 0;
};

}  // namespace synchpoint::capture
