#include "capture/engines/mariadb/logged_table.hpp"

#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/mariadb/fingerprint.hpp"
#include "common/engines/mariadb/types.hpp"
#include "common/source/registered_shape.hpp"

namespace synchpoint::capture {
namespace {

using binlog::FieldType;
using binlog::MapColumn;

std::string string_declaration(const MapColumn& column, Server& server) {
  const bool is_fixed = column.type == FieldType::String;
  const bool has_limit =
      is_fixed || column.type == FieldType::Varchar || column.type == FieldType::CompressedVarchar;
  const bool has_labels = column.type == FieldType::Enum || column.type == FieldType::Set;
  if (column.collation == binlog::kBinaryCollation && !has_labels) {
    return has_limit ? fmt::format("{}binary({})", is_fixed ? "" : "var", column.size) : "longblob";
  }
  const Server::Collation& collation = server.collation(column.collation);
  return (has_limit ? fmt::format("varchar({})", column.size / collation.longest) : "longtext") +
         " COLLATE " + collation.name;
}

std::string declaration_of(const MapColumn& column, Server& server) {
  const std::string sign = column.is_unsigned ? " unsigned" : "";
  switch (column.type) {
    case FieldType::Tiny: return "tinyint" + sign;
    case FieldType::Short: return "smallint" + sign;
    case FieldType::Int24: return "mediumint" + sign;
    case FieldType::Long: return "int" + sign;
    case FieldType::LongLong: return "bigint" + sign;
    case FieldType::Float: return "float";
    case FieldType::Double: return "double";
    case FieldType::Decimal: return fmt::format("decimal({},{})", column.size, column.scale);
    case FieldType::Bit: return fmt::format("bit({})", column.size);
    case FieldType::Year: return "year";
    case FieldType::Date: return "date";
    case FieldType::Time: return fmt::format("time({})", column.scale);
    case FieldType::DateTime: return fmt::format("datetime({})", column.scale);
    case FieldType::Timestamp: return fmt::format("timestamp({})", column.scale);
    case FieldType::Json: return "json";
    case FieldType::Geometry: return "geometry";
    default: return string_declaration(column, server);
  }
}

bool is_logged_as(const ColumnType& type, const ColumnType& logged) {
  return type.log_id == logged.log_id ||
         (logged.native == "binary(16)" && (type.native == "uuid" || type.native == "inet6")) ||
         (logged.native == "binary(4)" && type.native == "inet4");
}

std::string comma_in(const std::string& charset) {
  using namespace std::string_literals;
  if (charset == "utf16le") return ",\0"s;
  return charset == "utf32" ? "\0\0\0,"s : charset == "utf16" || charset == "ucs2" ? "\0,"s : ",";
}

// MariaDB keeps a long unique key in a column that no one else sees.
bool is_hidden(const MapColumn& column) { return column.name.starts_with("DB_ROW_HASH_"); }

}  // namespace

LoggedTable::LoggedTable(std::string_view body, Server& server)
    : raw(body),
      map(body, server.is_mariadb()),
      name(server.own_name(map.name)),
      is_signal_table(name == server.connection().dialect().control_table("signal")) {
  described = {.id = log_id_of(name), .name = name, .in_any_order = true};
  if (!is_signal_table) return;
  // By their places, so that signals are heard even where the log has no names.
  for (const char* column : {"signal_id", "signal_time", "signal_type", "signal_subtype",
                             "signal_input_in", "signal_state"}) {
    if (described.columns.size() < map.columns.size()) described.columns.push_back({column});
  }
}

TableShape LoggedTable::shape(Server& server, const std::vector<const TableShape*>& known) const {
  TableShape table{name};
  for (const MapColumn& logged : map.columns) {
    if (is_hidden(logged)) continue;
    Column column{
        .name = logged.name,
        .type = mariadb::source_type(mariadb::NativeType(declaration_of(logged, server)))};
    for (const TableShape* other : known) {
      const Column* same = column_named(*other, column.name);
      if (same == nullptr || !is_logged_as(same->type, column.type)) continue;
      column.type = same->type;
      break;
    }
    table.columns.push_back(std::move(column));
  }
  return table;
}

void LoggedTable::resolve(CatalogListener& catalog, Server& server) {
  if (std::exchange(version, catalog.register_version()) == catalog.register_version() ||
      name.table.starts_with("ibmsnap_"))
    return;
  children.clear();
  for (const auto& [id, registration] : catalog.registrations()) {
    if (registration.fingerprint.find("\"table\"") == std::string::npos)
      continue;  // most have none
    for (Cascade& cascade : BinlogFingerprint::of(registration).cascades) {
      if (cascade.parent == name)
        children.push_back({id, log_id_of(registration.source), std::move(cascade)});
    }
  }
  const Registration* registration = find_registration(catalog.registrations(), name);
  registration_id = registration != nullptr ? registration->id : 0;
  fits = true;
  if (registration == nullptr || map.obstacle || !map.has_names()) return;

  for (MapColumn& column : map.columns) {
    if (column.type == FieldType::Set)
      column.comma = comma_in(server.collation(column.collation).charset);
  }
  const TableShape registered = registered_shape(*registration);
  described.columns = map_to(shape(server, {&registered}).columns, [&](const Column& column) {
    const Column* same = registered.column(column.name);
    fits = fits && same != nullptr && same->type == column.type;
    return LogColumn{column.name, column.type.log_id, true};
  });
  fits = fits && described.columns.size() == registered.columns.size();
}

}  // namespace synchpoint::capture
