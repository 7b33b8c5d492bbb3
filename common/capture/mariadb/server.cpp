#include "common/capture/mariadb/server.hpp"

#include "common/mariadb/dialect.hpp"
#include "common/ranges.hpp"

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
  if (folds_names_) name = {to_lower(name.schema), to_lower(name.table)};
  if (name.schema == (folds_names_ ? to_lower(database_) : database_)) name.schema.clear();
  return name;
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
  const bool is_ascii = !any_of(text, [](char c) { return static_cast<uint8_t>(c) >= 0x80; });
  if (is_ascii || collation_id == 0) return text;
  const std::string& charset = collation(collation_id).charset;
  if (charset.starts_with("utf8") || charset == "binary") return text;
  std::string hex;
  append_hex(text, hex);
  return connection_.query_value(fmt::format("SELECT CONVERT(X'{}' USING {})", hex, charset))
      .value_or(text);
}

int64_t log_id_of(const TableName& name) {
  return static_cast<int64_t>(hash_bytes(quote(name)) >> 1);
}

}  // namespace synchpoint::capture
