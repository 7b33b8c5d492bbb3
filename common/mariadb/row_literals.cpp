#include "common/mariadb/row_literals.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace synchpoint::mariadb {
namespace {

constexpr size_t kShortBytes = 256;

void append_literal(Field value, Binding binding, std::string& sql) {
  if (!value) return void(sql += "NULL");
  if (binding == Binding::Integer && parse_integer(*value)) return void(sql += *value);
  sql += binding == Binding::Bytes ? "_binary'" : "'";
  std::string_view rest = *value;
  for (size_t mark = 0; (mark = rest.find('\'')) != std::string_view::npos;
       rest.remove_prefix(mark + 1)) {
    sql.append(rest.substr(0, mark)).append("''");
  }
  sql.append(rest) += '\'';
}

std::string variable(size_t number) { return fmt::format("@ibmsnap_value{}", number); }

}  // namespace

// A quarter of a packet, since a row's literals may take twice the room of its values.
size_t RowLiterals::statement_bytes() {
  if (packet_bytes_ == 0)
    packet_bytes_ = Fields(connection_.query("SELECT @@max_allowed_packet")[0]).integer();
  return std::clamp(packet_bytes_ / 4, kShortBytes, kBatchBytes);
}

bool RowLiterals::is_large(Row row, size_t width) {
  const size_t bytes = row.bytes(width).size();
  return bytes > kShortBytes && bytes > statement_bytes() && bytes > packet_bytes_ / 4;
}

void RowLiterals::spell(Field value, Binding binding, bool is_large, std::string& sql) {
  if (!is_large || !value || value->size() <= kShortBytes)
    return append_literal(value, binding, sql);
  const std::string name = send_ahead(*value);
  sql += binding == Binding::Bytes ? name : "CONVERT(" + name + " USING utf8mb4)";
}

std::string RowLiterals::send_ahead(std::string_view value) {
  std::string name = variable(variables_++);
  const size_t piece = std::max(packet_bytes_ / 4, kShortBytes);
  for (size_t sent = 0; sent < value.size(); sent += piece) {
    std::string sql = fmt::format("SET {} = CONCAT({}, ", name, sent == 0 ? "_binary''" : name);
    append_literal(value.substr(sent, piece), Binding::Bytes, sql);
    connection_.execute(sql += ')');
  }
  if (connection_.query_value("SELECT LENGTH(" + name + ")") == std::to_string(value.size()))
    return name;
  // Not Fault::BadValue: once the setting is raised, the same work succeeds.
  throw UsageError("{} cannot take a value of {} bytes. Raise its max_allowed_packet, which is {}.",
                   connection_.address().label(), value.size(), packet_bytes_);
}

void RowLiterals::release() {
  Strings resets;
  for (; variables_ > 0; --variables_) resets.push_back(variable(variables_ - 1) + " = NULL");
  if (!resets.empty()) connection_.execute("SET " + join(resets, ", "));
}

}  // namespace synchpoint::mariadb
