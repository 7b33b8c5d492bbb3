#include "common/db/common_types.hpp"

#include <fmt/core.h>

namespace synchpoint {
namespace {

std::string in_catalog(std::string_view base) { return fmt::format("pg_catalog.{}", base); }

}  // namespace

bool has_fraction(TypeKind kind) {
  return kind == TypeKind::Time || kind == TypeKind::DateTime || kind == TypeKind::Instant;
}

ColumnType common_type(TypeKind kind) {
  const auto named = [kind](const char* declaration, const char* base) {
    return ColumnType{.kind = kind,
                      .size = kind == TypeKind::Integer || kind == TypeKind::Float
                                  ? std::optional<int64_t>(8)
                                  : std::nullopt,
                      .scale = has_fraction(kind) ? std::optional(kMicroseconds) : std::nullopt,
                      .declaration = declaration,
                      .base = in_catalog(base)};
  };
  switch (kind) {
    case TypeKind::Boolean: return named("boolean", "bool");
    case TypeKind::Integer: return named("bigint", "int8");
    case TypeKind::Decimal: return named("numeric", "\"numeric\"");
    case TypeKind::Float: return named("double precision", "float8");
    case TypeKind::Text: return named("text", "text");
    case TypeKind::Binary: return named("bytea", "bytea");
    case TypeKind::Date: return named("date", "date");
    case TypeKind::Time: return named("time without time zone", "\"time\"");
    case TypeKind::DateTime: return named("timestamp without time zone", "\"timestamp\"");
    case TypeKind::Instant: return named("timestamp with time zone", "timestamptz");
    case TypeKind::Uuid: return named("uuid", "uuid");
    case TypeKind::Other: break;
  }
  return common_type(TypeKind::Text);
}

ColumnType integer_type(int64_t bytes) {
  return {.kind = TypeKind::Integer,
          .size = bytes,
          .declaration = bytes == 2   ? "smallint"
                         : bytes == 4 ? "integer"
                                      : "bigint",
          .base = in_catalog(fmt::format("int{}", bytes))};
}

ColumnType decimal_type(int64_t digits, int64_t scale) {
  ColumnType type = common_type(TypeKind::Decimal);
  type.size = digits;
  type.scale = scale;
  type.declaration = fmt::format("numeric({},{})", digits, scale);
  return type;
}

ColumnType single_precision_type() {
  return {.kind = TypeKind::Float, .size = 4, .declaration = "real", .base = in_catalog("float4")};
}

ColumnType varchar_type(int64_t characters) {
  if (characters == 0) return common_type(TypeKind::Text);
  return {.kind = TypeKind::Text,
          .size = characters,
          .declaration = fmt::format("character varying({})", characters),
          .base = in_catalog("\"varchar\"")};
}

ColumnType other_type(std::string declaration, std::string_view base) {
  return {.declaration = std::move(declaration), .base = in_catalog(base)};
}

}  // namespace synchpoint
