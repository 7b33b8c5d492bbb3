#include "common/engines/mariadb/server.hpp"

#include "common/base/ranges.hpp"
#include "common/engines/mariadb/dialect.hpp"

namespace synchpoint::capture {

Server::Server(Connection& connection)
    : connection_(connection), is_mariadb_(mariadb::is_mariadb(connection)) {
  const RowBatch facts =
      connection.query("SELECT @@global.server_id, DATABASE(), @@lower_case_table_names <> 0");
  Fields fields(facts[0]);
  id_ = fields.integer();
  database_ = fields.text();
  folds_names_ = fields.flag();
}

TableName Server::own_name(TableName name) const {
  if (folds_names_) name = {folded(name.schema), folded(name.table)};
  if (name.schema == (folds_names_ ? folded(database_) : database_)) name.schema.clear();
  return name;
}

std::string Server::folded(const std::string& name) const {
  if (is_ascii(name)) return to_lower(name);
  std::string hex;
  append_hex(name, hex);
  return connection_.query_value(fmt::format("SELECT LOWER(CONVERT(X'{}' USING utf8mb3))", hex))
      .value_or(name);
}

mariadb::LogPlace Server::end_of_log() const {
  if (auto end = mariadb::end_of_log(connection_)) return *end;
  throw UsageError("{} keeps no binary log. 'synchpoint-capture check' tells what to set.",
                   connection_.address().label());
}

std::optional<std::string> Server::gtid_state() const {
  return connection_.query_value(
      is_mariadb_ ? "SELECT @@global.gtid_binlog_pos"
                  : "SELECT @@global.gtid_executed FROM DUAL WHERE @@global.gtid_mode = 'ON'");
}

const Server::Collation& Server::collation(int id) {
  if (const auto known = collations_.find(id); known != collations_.end()) return known->second;
  const RowBatch rows = connection_.query(
      fmt::format("SELECT {}, character_set_name, maxlen FROM information_schema.{} JOIN "
                  "information_schema.character_sets USING (character_set_name) WHERE id = {}",
                  is_mariadb_ ? "full_collation_name" : "collation_name",
                  is_mariadb_ ? "collation_character_set_applicability" : "collations", id));
  if (rows.empty()) throw Failure("the server has no collation number {}", id);
  Fields fields(rows[0]);
  return collations_[id] = {fields.text(), fields.text(), fields.integer()};
}

std::string Server::to_utf8(const std::string& text, int collation_id) {
  if (is_ascii(text) || collation_id == 0) return text;
  const std::string& charset = collation(collation_id).charset;
  if (charset.starts_with("utf8") || charset == "binary") return text;
  std::string hex;
  append_hex(text, hex);
  return connection_.query_value(fmt::format("SELECT CONVERT(X'{}' USING {})", hex, charset))
      .value_or(text);
}

bool is_ascii(std::string_view text) {
  return !any_of(text, [](char byte) { return static_cast<uint8_t>(byte) >= 0x80; });
}

int64_t log_id_of(const TableName& name) {
  return static_cast<int64_t>(hash_bytes(quote(name)) >> 1);
}

}  // namespace synchpoint::capture
