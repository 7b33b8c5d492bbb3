// What our tables mean for the others who use their database: its dumps, its own replication, and
// roles with fewer rights. Only PostgreSQL needs any of this.
#pragma once

#include "common/base/error.hpp"
#include "common/db/connection.hpp"

namespace synchpoint {

// A publication that takes in every new table. Its subscribers stop at a change to one of ours.
struct OtherPublication {
  bool is_read = false;  // as far as the database can tell
  std::string problem;   // with the way round
};
std::vector<OtherPublication> other_publications(Connection& database);

// Lets the roles that can dump all other tables read the control tables.
void keep_dumps_working(Connection& database);

// Whether a CD table shows some role more or less than its source table does.
bool cd_rights_differ(Connection& source);
// Mends that. Rows that the caller's transaction writes are never seen under the old rights.
void follow_cd_rights(Connection& source, std::optional<int> only_registration = {});

// For DDL on the changes' tables that did not get its lock.
TryLater blocked_by_reader(const std::string& work);

// In a distribution database the source's rights cannot be followed. So new packs are for their
// owner alone, whatever the default privileges, and a new view of them for those who may read them.
void guard_in_distribution(Connection& store, const TableName& changes);

}  // namespace synchpoint
