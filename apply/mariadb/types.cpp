#include "apply/mariadb/types.hpp"

#include <fmt/core.h>

#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

constexpr int64_t kBytesPerCharacter = 4;
constexpr int64_t kKeyBytes = 3072;
constexpr int64_t kFixedKeyPartBytes = 32;
constexpr int64_t kLongestVarchar = 4000;
// A row's VARCHARs may take 64 kB in all, and those too short to be stored off the page, 8 kB.
constexpr int64_t kRowBytes = 48000;
constexpr int64_t kPageBytes = 4000;
constexpr int64_t kOnPageBelow = 256;

// Empty for what is stored as a string.
std::optional<std::string> fixed_declaration(const ColumnType& type) {
  switch (type.kind) {
    case TypeKind::Boolean: return "BOOLEAN";
    case TypeKind::Integer: return type.size <= 2 ? "SMALLINT" : type.size <= 4 ? "INT" : "BIGINT";
    case TypeKind::Decimal:
      if (!type.size || type.size > 65 || type.scale > 30) return std::nullopt;
      return fmt::format("DECIMAL({},{})", *type.size, type.scale.value_or(0));
    // FLOAT is read back with six digits, and refuses the largest real.
    case TypeKind::Float: return "DOUBLE";
    case TypeKind::Date: return "DATE";
    case TypeKind::Time: return "TIME(6)";
    case TypeKind::DateTime:
    case TypeKind::Instant: return "DATETIME(6)";
    default: return std::nullopt;
  }
}

std::optional<int64_t> longest_text(const ColumnType& type) {
  if (type.kind == TypeKind::Uuid) return 36;
  return type.kind == TypeKind::Text ? type.size : std::nullopt;
}

// The bytes that each string of the key may take. Short ones leave their share to the others.
int64_t key_share(const std::vector<NewColumn>& columns) {
  int64_t left = kKeyBytes;
  std::vector<int64_t> wishes;
  for (const NewColumn& column : columns) {
    if (!column.is_key) continue;
    if (fixed_declaration(column.type)) {
      left -= kFixedKeyPartBytes;
    } else {
      wishes.push_back(longest_text(column.type).value_or(kKeyBytes) * kBytesPerCharacter);
    }
  }
  std::sort(wishes.begin(), wishes.end());
  auto sharers = static_cast<int64_t>(wishes.size());
  for (const int64_t wish : wishes) {
    if (wish > left / sharers) return left / sharers;
    left -= wish;
    --sharers;
  }
  return kKeyBytes;
}

}  // namespace

Strings mariadb_declarations(const std::vector<NewColumn>& columns, std::string_view collation) {
  const int64_t share = key_share(columns);
  int64_t row_left = kRowBytes;
  int64_t page_left = kPageBytes;
  return map_to(columns, [&](const NewColumn& column) -> std::string {
    if (auto fixed = fixed_declaration(column.type)) return *fixed;
    if (column.type.kind == TypeKind::Binary) {
      return column.is_key ? fmt::format("VARBINARY({})", share) : "LONGBLOB";
    }
    std::optional<int64_t> length = longest_text(column.type);
    if (column.is_key) {
      length = std::min(length.value_or(share), share / kBytesPerCharacter);
    } else if (length) {
      const int64_t bytes = *length * kBytesPerCharacter;
      int64_t& left = bytes < kOnPageBelow ? page_left : row_left;
      if (*length > kLongestVarchar || bytes > left) length.reset();
      if (length) left -= bytes;
    }
    return fmt::format("{} CHARACTER SET utf8mb4 COLLATE {}",
                       length ? fmt::format("VARCHAR({})", *length) : "LONGTEXT", collation);
  });
}

std::optional<ValueRule> mariadb_rule(const ColumnType& source, const Column& target,
                                      std::string_view collation) {
  const ColumnType& type = target.type;
  std::optional<ValueRule> found = rule_by_kind(source, type);
  if (!found || type.base == "binary") return std::nullopt;  // BINARY pads with zero bytes
  ValueRule& rule = *found;
  const bool from_number = source.kind == TypeKind::Decimal || source.kind == TypeKind::Float;
  switch (type.kind) {
    case TypeKind::Integer:
      rule.binding = Binding::Integer;
      if (source.kind != TypeKind::Boolean &&
          type.declaration.find("unsigned") != std::string::npos) {
        rule.range = integer_range(type.size.value_or(8), true);
      }
      break;
    case TypeKind::Decimal:
      rule.finite = from_number;
      // Against a string MySQL would compare as doubles.
      rule.comparand =
          fmt::format("CAST(? AS DECIMAL({},{}))", type.size.value_or(65), type.scale.value_or(0));
      break;
    case TypeKind::Float:
      rule.finite = from_number;
      rule.binding = Binding::Double;
      if (type.size == 4) rule.comparand = "CAST(? AS FLOAT)";
      break;
    case TypeKind::Text:
      // The limit of the TEXT types is in bytes, and that of LONGTEXT beyond any row's.
      if (type.base.ends_with("text")) rule.max_bytes = std::exchange(rule.max_characters, {});
      if (type.base == "longtext") rule.max_bytes.reset();
      if (!target.compares_exactly && !type.blank_padded) {
        rule.comparand = fmt::format("? COLLATE {}", collation);
      }
      break;
    case TypeKind::Binary:
      rule.form = ValueRule::Form::Bytes;
      rule.binding = Binding::Bytes;
      if (type.base == "longblob") rule.max_bytes.reset();
      break;
    case TypeKind::Date:
    case TypeKind::DateTime:
    case TypeKind::Instant:
      rule.finite = rule.common_years = true;
      if (source.kind == TypeKind::Instant) rule.form = ValueRule::Form::WithoutZone;
      break;
    default: break;
  }
  return found;
}

}  // namespace synchpoint::apply
