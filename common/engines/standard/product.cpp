#include "common/engines/standard/product.hpp"

#include <fmt/core.h>

#include "common/base/ranges.hpp"
#include "common/db/common_types.hpp"
#include "common/odbc/handle.hpp"

namespace synchpoint::standard {
namespace {

constexpr int64_t kLongestVarchar = 4000;  // that every database can be expected to have
constexpr int64_t kMostDigits = 38;        // likewise

bool has_word(const std::string& name, const Strings& words) {
  return any_of(words, [lower = to_lower(name)](const std::string& word) {
    return lower.find(word) != std::string::npos;
  });
}

// ODBC has no zones, so a time written to such a column would be taken for the session's.
bool has_zone(const std::string& name) { return has_word(name, {"tz", "zone", "offset"}); }

// Drivers call whatever they have no code for a VARCHAR, so the name must agree.
TypeKind kind_of_character_type(const std::string& name) {
  if (has_word(name, {"bool"})) return TypeKind::Boolean;
  // Drivers convert UTF-8 for these in ways of their own, and undo that when it is read back.
  if (has_word(name, {"nchar", "nvarchar", "ntext", "nclob", "national"})) return TypeKind::Other;
  const bool is_array = name.starts_with('_');
  return !is_array && has_word(name, {"char", "text", "clob", "string"}) ? TypeKind::Text
                                                                         : TypeKind::Other;
}

ColumnType kind_and_limits(const ReportedType& reported) {
  const auto size = reported.size > 0 ? reported.size : std::nullopt;
  if (has_zone(reported.name)) return {};
  // A driver that cannot bind 64 bits calls this a decimal, of more digits than it holds.
  if (to_lower(reported.name) == "bigint") return {TypeKind::Integer, 8};
  switch (reported.code) {
    case SQL_BIT:
      return {size > 1 && !has_word(reported.name, {"bool"}) ? TypeKind::Other : TypeKind::Boolean};
    case SQL_TINYINT: return {TypeKind::Integer, 1};
    case SQL_SMALLINT: return {TypeKind::Integer, 2};
    case SQL_INTEGER: return {TypeKind::Integer, 4};
    case SQL_BIGINT: return {TypeKind::Integer, 8};
    case SQL_DECIMAL:
    case SQL_NUMERIC: return {TypeKind::Decimal, size, reported.scale.value_or(0)};
    case SQL_REAL: return {TypeKind::Float, 4};
    case SQL_FLOAT:
    case SQL_DOUBLE: return {TypeKind::Float, 8};
    case SQL_CHAR:
    case SQL_WCHAR: return {kind_of_character_type(reported.name), size, {}, true};
    case SQL_VARCHAR:
    case SQL_WVARCHAR:
    case SQL_LONGVARCHAR:
    case SQL_WLONGVARCHAR: return {kind_of_character_type(reported.name), size};
    case SQL_BINARY: return {size ? TypeKind::Other : TypeKind::Binary};  // it pads with zeros
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY: return {TypeKind::Binary, size};
    case SQL_TYPE_DATE: return {TypeKind::Date};
    case SQL_TYPE_TIME: return {TypeKind::Time, {}, 0};  // ODBC's time has no fraction
    case SQL_TYPE_TIMESTAMP: return {TypeKind::DateTime, {}, reported.scale.value_or(0)};
    case SQL_GUID: return {TypeKind::Uuid};
    default: return {};
  }
}

std::string with_limits(const std::string& name, const ColumnType& type, bool takes_size) {
  if (contains(name, '(')) return name;
  if (type.kind == TypeKind::DateTime && type.scale > 0)
    return fmt::format("{}({})", name, *type.scale);
  if (!type.size) return name;
  if (type.kind == TypeKind::Decimal)
    return fmt::format("{}({},{})", name, *type.size, type.scale.value_or(0));
  const bool is_string = type.kind == TypeKind::Text || type.kind == TypeKind::Binary;
  return is_string && takes_size ? fmt::format("{}({})", name, *type.size) : name;
}

std::string varchar(int64_t characters) { return fmt::format("VARCHAR({})", characters); }

std::string name_for(const Product& product, int code, const std::string& otherwise) {
  const DriverType* type = product.type_with(code);
  return type != nullptr ? type->name : otherwise;
}

std::string decimal_for(const Product& product, const ColumnType& source) {
  const DriverType* type = product.type_with(SQL_DECIMAL);
  if (type == nullptr) type = product.type_with(SQL_NUMERIC);
  if (type == nullptr || !source.size || source.size > kMostDigits ||
      source.scale > type->max_scale.value_or(kMostDigits))
    return varchar(source.size.value_or(100) + 3);
  return fmt::format("DECIMAL({},{})", *source.size, source.scale.value_or(0));
}

std::string date_time_for(const Product& product, const ColumnType& source) {
  const DriverType* type = product.type_with(SQL_TYPE_TIMESTAMP);
  const int64_t scale = source.scale.value_or(kMicroseconds);
  if (type == nullptr || type->max_scale.value_or(0) < scale) return varchar(32);
  return with_limits(has_zone(type->name) ? "TIMESTAMP" : type->name,
                     {TypeKind::DateTime, {}, scale}, false);
}

}  // namespace

const DriverType* Product::type_with(int code) const {
  return find_by(types, &DriverType::code, code);
}

std::string Product::long_text() const {
  return name_for(*this, SQL_LONGVARCHAR,
                  name_for(*this, SQL_WLONGVARCHAR, varchar(kLongestVarchar)));
}

std::string Product::declaration_for(const ColumnType& source, bool is_key) const {
  switch (source.kind) {
    case TypeKind::Boolean: return "SMALLINT";
    case TypeKind::Integer: return source.size > 4 ? "BIGINT" : "INTEGER";
    case TypeKind::Decimal: return decimal_for(*this, source);
    case TypeKind::Float: return "DOUBLE PRECISION";
    case TypeKind::Binary: return name_for(*this, SQL_LONGVARBINARY, "BLOB");
    case TypeKind::Date: return "DATE";
    case TypeKind::Time:  // MariaDB's is a duration
      return source.scale == 0 && source.origin == Engine::Postgresql ? "TIME" : varchar(17);
    case TypeKind::DateTime:
    case TypeKind::Instant: return date_time_for(*this, source);
    case TypeKind::Uuid: return varchar(36);
    case TypeKind::Text:
    case TypeKind::Other: break;
  }
  if (source.size && source.size <= kLongestVarchar) return varchar(*source.size);
  return is_key ? varchar(255) : long_text();
}

ColumnType Product::column_type(const ReportedType& reported) const {
  ColumnType type = kind_and_limits(reported);
  const DriverType* listed = find_by(
      types, [](const DriverType& each) { return to_lower(each.name); }, to_lower(reported.name));
  if (type.kind == TypeKind::DateTime && listed != nullptr && listed->max_scale)
    type.scale = std::min(type.scale, listed->max_scale);
  const bool is_long = reported.code == SQL_LONGVARCHAR || reported.code == SQL_WLONGVARCHAR ||
                       reported.code == SQL_LONGVARBINARY;
  type.declaration =
      with_limits(reported.name, type, listed != nullptr ? listed->takes_size : !is_long);
  type.base = "odbc." + reported.name;
  return type;
}

}  // namespace synchpoint::standard
