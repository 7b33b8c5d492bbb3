// Tables and keys, as ODBC's catalogue functions give them. A name without a schema stands for the
// table that SQL finds by it.
#pragma once

#include "common/engines/standard/session.hpp"

namespace synchpoint::standard {

bool has_table(Session& session, const TableName& name);
bool has_table_or_view(Session& session, const TableName& name);
bool has_index(Session& session, const std::string& table, const std::string& index);
// Of every schema.
Strings table_names(Session& session);

std::optional<TableShape> describe_table(Session& session, const TableName& name);
// Those that refer to one of `tables`, from any table. They are named as in that list.
std::vector<ForeignKey> foreign_keys_to(Session& session, const std::vector<TableName>& tables);

}  // namespace synchpoint::standard
