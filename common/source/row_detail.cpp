#include "common/source/row_detail.hpp"

#include <algorithm>
#include "common/control/control_tables.hpp"
#include "common/db/values.hpp"

namespace synchpoint::capture {
namespace {

std::map<TableName, RowDetail> read_wanted(Connection& source,
                                           const ControlTables::Assignments& key) {
  std::map<TableName, RowDetail> wanted;
  for (const Row row : ControlTables(source).select(
           "pruncntl", "DISTINCT source_owner, source_table, row_detail", key)) {
    Fields fields(row);
    RowDetail& most = wanted[fields.table_name()];
    most = std::max(most, row_detail_coded(fields.code<char>()));
  }
  return wanted;
}

}  // namespace

std::map<TableName, RowDetail> wanted_details(Connection& source) {
  return read_wanted(source, {});
}

RowDetail wanted_detail(Connection& source, const TableName& table) {
  return read_wanted(source,
                     {{"source_owner", table.schema}, {"source_table", table.table}})[table];
}

}  // namespace synchpoint::capture
