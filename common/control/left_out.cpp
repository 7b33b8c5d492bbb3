#include "common/control/left_out.hpp"

namespace synchpoint {

ControlTables::Assignments LeftOutRows::key_of(const TableName& table) const {
  ControlTables::Assignments key = key_;
  key.insert(key.end(), {{"source_owner", table.schema}, {"source_table", table.table}});
  return key;
}

LeftOut LeftOutRows::read() const {
  LeftOut tables;
  for (const Row row : control_.select(table_, "source_owner, source_table, reason", key_)) {
    Fields fields(row);
    const TableName table = fields.table_name();
    tables[table] = fields.text();
  }
  return tables;
}

void LeftOutRows::replace(const LeftOut& tables) const {
  control_.remove(table_, key_);
  for (const auto& [table, reason] : tables) {
    ControlTables::Assignments values = key_of(table);
    values.push_back({"reason", reason});
    control_.insert(table_, values);
  }
}

void LeftOutRows::remove(const TableName& table) const { control_.remove(table_, key_of(table)); }

}  // namespace synchpoint
