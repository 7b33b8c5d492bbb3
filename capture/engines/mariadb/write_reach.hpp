#pragma once

#include <set>

#include "capture/engines/mariadb/statement.hpp"
#include "common/control/registration.hpp"
#include "common/engines/mariadb/server.hpp"

namespace synchpoint::capture {

// Tells which registered tables a write may have changed, if the log has only its text.
class WriteReach {
 public:
  // `blind_until` is what blind_until() gave at the last commit.
  WriteReach(Server& server, uint64_t blind_until)
      : server_(server), blind_until_(blind_until), unknown_until_(blind_until) {}

  std::vector<int> registrations_reached(const Statement& write, const Registrations& all);
  // Whether the statement takes away or renames a detour that an earlier write may have used, and
  // did so before we could look. `rank` is its place in the log.
  bool hides_a_write(const Statement& ddl, uint64_t rank) const;
  // The place in the log up to which that can be.
  uint64_t blind_until() const { return blind_until_; }
  // For every statement that is no write.
  void follow(const Statement& ddl);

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
  uint64_t blind_until_;
  std::set<std::string> written_;         // the words of the writes that may have used a detour
  uint64_t unknown_until_;                // up to here, those may be any
  std::set<TableName> without_triggers_;  // the log has shown their whole life
};

}  // namespace synchpoint::capture
