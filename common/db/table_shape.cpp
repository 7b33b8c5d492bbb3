#include "common/db/table_shape.hpp"

#include <array>

#include "common/base/error.hpp"
#include "common/base/json.hpp"
#include "common/base/ranges.hpp"
#include "common/db/values.hpp"

namespace synchpoint {
namespace {

constexpr std::array<std::string_view, 12> kKindNames{"boolean",  "integer", "decimal", "float",
                                                      "text",     "binary",  "date",    "time",
                                                      "datetime", "instant", "uuid",    "other"};
constexpr std::array<std::string_view, 3> kEngineNames{"postgresql", "mariadb", "sqlite"};

}  // namespace

std::string to_json(const ColumnType& type) {
  nlohmann::ordered_json json{{"declaration", type.declaration},
                              {"base", type.base},
                              {"kind", kKindNames.at(static_cast<size_t>(type.kind))}};
  if (!type.collation.empty()) json["collation"] = type.collation;
  if (type.log_id != 0) json["log_id"] = type.log_id;
  if (type.size) json["size"] = *type.size;
  if (type.scale) json["scale"] = *type.scale;
  if (type.blank_padded) json["blank_padded"] = true;
  if (!type.built_in) json["built_in"] = false;
  if (type.origin != Engine::Postgresql)
    json["origin"] = kEngineNames.at(static_cast<size_t>(type.origin));
  if (!type.native.empty()) json["native"] = type.native;
  return dump_json(json);
}

ColumnType column_type_from_json(const std::string& json) {
  const auto parsed = try_parse_json<nlohmann::ordered_json>(json);
  const auto* kind =
      parsed.is_object() ? find_by(kKindNames, std::identity(), parsed.value("kind", "")) : nullptr;
  const auto* origin = kind == nullptr ? nullptr
                                       : find_by(kEngineNames, std::identity(),
                                                 parsed.value("origin", "postgresql"));
  if (origin == nullptr) throw Failure("a control table holds '{}' where a type belongs", json);
  const auto limit = [&parsed](const char* key) -> std::optional<int64_t> {
    if (!parsed.contains(key)) return std::nullopt;
    return parsed[key].get<int64_t>();
  };
  return {.kind = static_cast<TypeKind>(kind - kKindNames.data()),
          .size = limit("size"),
          .scale = limit("scale"),
          .blank_padded = parsed.value("blank_padded", false),
          .built_in = parsed.value("built_in", true),
          .declaration = parsed.value("declaration", ""),
          .base = parsed.value("base", ""),
          .collation = parsed.value("collation", ""),
          .log_id = limit("log_id").value_or(0),
          .origin = static_cast<Engine>(origin - kEngineNames.data()),
          .native = parsed.value("native", "")};
}

std::vector<UniqueKey> read_unique_keys(const RowBatch& rows) {
  std::vector<UniqueKey> keys;
  Field index;
  for (const Row row : rows) {
    Fields fields(row.from(1));
    const UniqueKey key{.primary = fields.flag(),
                        .deferrable = fields.flag(),
                        .index = std::string(row[0].value_or(""))};
    if (std::exchange(index, row[0]) != row[0] || keys.empty()) keys.push_back(key);
    keys.back().columns.push_back(fields.text());
  }
  return keys;
}

const Column* TableShape::column(std::string_view column_name) const {
  return find_by(columns, &Column::name, column_name);
}

const UniqueKey* TableShape::identifying_key() const {
  for (const UniqueKey& key : unique_keys) {
    const bool unusable = any_of(key.columns, [this](const std::string& part) {
      const Column* found = column(part);
      return found == nullptr || found->nullable || found->generation.has_value();
    });
    if (!unusable) return &key;
  }
  return nullptr;
}

const TypeSystem& ColumnType::system() const {
  static constexpr TypeSystem kPostgresql{.is_common = true, .allows_zero_byte = false};
  static constexpr TypeSystem kMariadb{.lists_labels = true};
  static constexpr TypeSystem kSqlite{.is_loose = true};
  static constexpr TypeSystem kOther;
  switch (origin) {
    case Engine::Postgresql: return kPostgresql;
    case Engine::Mariadb: return kMariadb;
    case Engine::Sqlite: return kSqlite;
    case Engine::Clickhouse:
    case Engine::Standard: break;
  }
  return kOther;
}

std::vector<Trigger> read_triggers(const RowBatch& rows) {
  return map_to(rows, [](Row row) {
    Fields fields(row);
    return Trigger{fields.text(), fields.code<Trigger::Firing>(), fields.flag(),
                   fields.optional(&Fields::text)};
  });
}

std::vector<Column> TableShape::columns_named(const Strings& names) const {
  return map_to(names, [this](const std::string& wanted) {
    const Column* found = column(wanted);
    return found != nullptr ? *found : Column{.name = wanted};
  });
}

std::string is_among(const std::vector<Column>& columns, const std::string& query) {
  if (!any_of(columns, [](const Column& column) { return column.equality != "="; }))
    return fmt::format("({}) IN ({})", quote_list(map_to(columns, &Column::name)), query);
  Strings names;
  Strings matches;
  for (const Column& column : columns) {
    names.push_back(fmt::format("ibmsnap_key{}", names.size()));
    matches.push_back(fmt::format("{} {} {}", quote(column.name), column.equality, names.back()));
  }
  return fmt::format("EXISTS (SELECT FROM ({}) AS ibmsnap_listed ({}) WHERE {})", query,
                     join(names, ", "), join(matches, " AND "));
}

}  // namespace synchpoint
