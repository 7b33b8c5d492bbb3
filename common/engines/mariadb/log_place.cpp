#include "common/engines/mariadb/log_place.hpp"

#include <fmt/core.h>
#include "common/engines/mariadb/dialect.hpp"

namespace synchpoint::mariadb {
namespace {

constexpr int kOffsetBits = 40;  // a large transaction makes a large file

}  // namespace

uint64_t LogPlace::rank() const {
  return static_cast<uint64_t>(parse_integer(file.substr(file.rfind('.') + 1)).value_or(0))
             << kOffsetBits |
         offset;
}

LogPlace LogPlace::at(uint64_t rank) const {
  return {fmt::format("{}.{:06}", file.substr(0, file.rfind('.')), rank >> kOffsetBits),
          rank & ((uint64_t{1} << kOffsetBits) - 1)};
}

RowBatch log_status(Connection& connection) {
  return connection.query(is_mariadb(connection) ? "SHOW MASTER STATUS" : "SHOW BINARY LOG STATUS");
}

std::optional<LogPlace> end_of_log(Connection& connection) {
  const RowBatch rows = log_status(connection);
  if (rows.empty()) return std::nullopt;
  Fields fields(rows[0]);
  return LogPlace{fields.text(), static_cast<uint64_t>(fields.integer())};
}

std::string server_suffix(int64_t server_id) { return fmt::format(" of server {}", server_id); }

LogPlace snapshot_place(Connection& source) {
  LogPlace place;
  for (const Row row : source.query("SHOW SESSION STATUS LIKE 'binlog_snapshot%'")) {
    Fields fields(row);
    if (to_lower(fields.text()).ends_with("file"))
      place.file = fields.text();
    else
      place.offset = fields.integer();
  }
  return place;
}

}  // namespace synchpoint::mariadb
