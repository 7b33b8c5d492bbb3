#pragma once

#include "common/engines/mariadb/cascades.hpp"
#include "common/engines/mariadb/server.hpp"
#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

// What `check` and `register` find wrong with a MariaDB or MySQL source.
Findings check_mariadb_server(Server& server);
FailoverOutlook binlog_outlook(Server& server, const std::vector<OtherHost>& others);
Findings check_mariadb_table(Server& server, ForeignKeyGraph& graph, const Registration& planned);

// What keeps a table's changes from being captured, and the remedy; worded to follow its name.
std::optional<std::string> obstacle_to_capture(Connection& source, const TableName& name);
// The user's tables, or `only` the one of that name, each with its obstacle.
std::vector<SourceTable> list_tables(Connection& source, const std::optional<std::string>& only);

}  // namespace synchpoint::capture
