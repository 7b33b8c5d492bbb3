#pragma once

#include "apply/ports/target_engine.hpp"

// Ways to change a whole batch of rows at once, where UPDATE and DELETE take one row's values.
// `into` names the table and the columns that the rows have.
namespace synchpoint::apply {

// `first` is empty, or assignments that end with a comma.
BulkInsert as_upsert(BulkInsert into, const std::string& first = "");

bool upsert_equals_update(const TableShape& table, WrittenColumns values, WrittenColumns key);
// Inserts the rows over themselves. It changes nothing, and returns false, unless every key is
// there.
bool overwrite_all(Connection& target, const BulkInsert& into, WrittenColumns key,
                   const RowBatch& rows);

// Deletes one equal row for each of these from a table that has no index to find them by, and
// returns how many. Empty if this user may not make a temporary table.
std::optional<int64_t> delete_by_hash(Connection& target, TargetDdl& ddl, const BulkInsert& into,
                                      WrittenColumns columns, const RowBatch& rows);

}  // namespace synchpoint::apply
