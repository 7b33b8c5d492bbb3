#pragma once

#include <functional>
#include <string>

#include "common/base/table_name.hpp"
#include "common/db/address.hpp"
#include "common/db/connection.hpp"
#include "common/db/row_batch.hpp"

namespace synchpoint::postgresql {

using Query = std::function<RowBatch(const std::string& sql)>;

// Sets all that the spelling of values and our transactions depend on, and reads it back. Throws
// UsageError if the session has not kept a setting.
void fix_settings(const Address& address, const Query& query);

// The search path that the role came with. Our sessions have only a part of it, as
// sql/postgresql/search_path.sql tells.
std::string users_path(Connection& connection);
// Within a transaction, until that ends.
void set_path(Connection& connection, const std::string& path);
void with_path(Connection& connection, const std::string& path, const std::function<void()>& work);
// Throws DatabaseError if the query, whose one column is called synchpoint_meaning, would mean
// something else under users_path().
void require_same_meaning(Connection& connection, const std::string& query);

// Runs statements that lock the user's tables. They, and the rest of the transaction, give up soon
// on a lock that is taken.
void execute_briefly(Connection& connection, const Strings& statements);
// Gives up as soon, but leaves the rest of the transaction its usual patience.
void lock_tables(Connection& connection, const std::vector<TableName>& tables,
                 std::string_view mode);

// Throws UsageError if the connection shares its server session with other clients, as through a
// transaction pooler. Our settings would stay there for the application, so ask before making any.
void refuse_pooler(Connection& connection,
                   const std::function<std::unique_ptr<Connection>()>& open_another);

}  // namespace synchpoint::postgresql
