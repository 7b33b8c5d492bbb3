// How a copy of a source or a target is told from the original, whose id it has.
//
// Beside its id each keeps its place: the addresses under which it is known, and a mark of the
// instance that only it has (a file's inode, a database of one running server). It is where it
// belongs while either holds. So a restore or a failover behind the same address, and a new address
// for the same instance, need nothing. If neither holds, only the user can tell a move from a copy.
#pragma once

#include <optional>
#include <string>

#include "common/control/layout.hpp"

namespace synchpoint {

struct Place {
  Strings names;         // the latest last
  std::string instance;  // empty if the engine has no such mark

  bool operator==(const Place&) const = default;
  bool includes(const Place& here) const;
};

// Where the database is now.
Place place_of(Connection& database);
// Where its id belongs. Empty if the user has cleared that.
std::optional<Place> stored_place(Connection& database, Side side);

// Says, with the remedies, that the database is not where its id belongs; if it is not.
std::optional<std::string> place_problem(Connection& database, Side side);
// Throws that as a UsageError.
void require_own_place(Connection& database, Side side);
// The same, and notes what has changed of its place, so that the other half may change next.
void keep_place(Connection& database, Side side);
// Makes this the place where its id belongs.
void claim_place(Connection& database, Side side);

}  // namespace synchpoint
