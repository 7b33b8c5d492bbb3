#include "common/source/registered_shape.hpp"

#include "common/base/ranges.hpp"

namespace synchpoint::capture {

void set_key(TableShape& table, const Strings& key) {
  table.unique_keys.clear();
  if (!key.empty()) table.unique_keys.push_back({key});
  for (Column& column : table.columns) column.nullable = !contains(key, column.name);
}

int next_column_id(const Registration& registration) {
  int highest = 0;
  for (const RegisteredColumn& column : registration.columns)
    highest = std::max(highest, column.id);
  return highest + 1;
}

const Column* column_named(const TableShape& table, const std::string& name) {
  return find_by(
      table.columns, [](const Column& column) { return to_lower(column.name); }, to_lower(name));
}

TableShape registered_shape(const Registration& registration) {
  TableShape table{registration.source};
  for (const RegisteredColumn& column : registration.columns) {
    if (!column.retired()) table.columns.push_back({column.id, column.name, column.type});
  }
  set_key(table, registration.key());
  return table;
}

TableShape numbered_by_name(const Registration& registration, TableShape table) {
  const TableShape known = registered_shape(registration);
  int next_id = next_column_id(registration);
  for (Column& column : table.columns) {
    const Column* same = column_named(known, column.name);
    column.id = same != nullptr ? same->id : next_id++;
  }
  return table;
}

}  // namespace synchpoint::capture
