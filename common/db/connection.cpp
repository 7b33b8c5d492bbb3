#include "common/db/connection.hpp"

namespace synchpoint {

std::optional<std::string> Connection::query_value(const std::string& sql, const Params& params) {
  const RowBatch rows = query(sql, params);
  if (rows.empty()) return std::nullopt;
  return Fields(rows[0]).optional(&Fields::text);
}

Strings Connection::query_column(const std::string& sql, const Params& params) {
  Strings values;
  for (const Row row : query(sql, params)) values.push_back(Fields(row).text());
  return values;
}

bool Connection::query_flag(const std::string& sql, const Params& params) {
  const RowBatch rows = query(sql, params);
  return !rows.empty() && Fields(rows[0]).flag();
}

void Connection::insert(const BulkInsert& into, const RowBatch& rows) {
  if (rows.empty()) return;
  const auto loader = load(into);
  loader->add(rows);
  loader->finish();
}

}  // namespace synchpoint
