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

std::string replace_markers(std::string_view sql,
                            const std::function<std::string(size_t)>& text_for) {
  std::string replaced;
  char closer = 0;  // of the quote or comment that is open
  size_t count = 0;
  for (size_t at = 0; at < sql.size(); ++at) {
    const char c = sql[at];
    if (closer != 0) {
      if (c == closer) closer = 0;
    } else if (c == '?') {
      replaced += text_for(count++);
      continue;
    } else if (c == '\'' || c == '"') {
      closer = c;
    } else if (sql.substr(at).starts_with("--")) {
      closer = '\n';
    }
    replaced += c;
  }
  return replaced;
}

}  // namespace synchpoint
