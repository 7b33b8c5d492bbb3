#pragma once

#include "apply/ports/target_engine.hpp"

// Statements that change a whole batch of rows at once. The rows come as one array for each
// column, so no temporary table is needed.
namespace synchpoint::apply {

Params column_arrays(const RowBatch& rows);

std::string update_by_arrays(const TableShape& table, WrittenColumns values, WrittenColumns key);
std::string upsert_by_arrays(const TableShape& table, WrittenColumns columns, size_t key_width);
// What follows FROM to select the rows with the given keys.
std::string rows_by_arrays(const TableShape& table, WrittenColumns key);
std::string delete_by_arrays(const TableShape& table, WrittenColumns key);
std::string delete_matching_by_arrays(const TableShape& table, WrittenColumns columns,
                                      size_t indexed);

}  // namespace synchpoint::apply
