#include "common/engines/mariadb/types.hpp"

#include <fmt/core.h>
#include <map>
#include "common/base/ranges.hpp"
#include "common/db/common_types.hpp"

namespace synchpoint::mariadb {
namespace {

constexpr std::string_view kCollate = " COLLATE ";

ColumnType with_fraction(TypeKind kind, int64_t digits) {
  ColumnType type = common_type(kind);
  type.scale = digits;
  type.declaration.insert(type.declaration.find(' '), fmt::format("({})", digits));
  return type;
}

// TIME runs from -838 to 838 hours.
ColumnType span_of_time(int64_t digits) {
  ColumnType type = other_type("interval", "\"interval\"");
  type.kind = TypeKind::Time;
  type.scale = digits;
  return type;
}

ColumnType whole_number(int64_t bytes, bool is_unsigned) {
  const int64_t needed = bytes + (is_unsigned ? 1 : 0);
  return needed > 8 ? decimal_type(20, 0) : integer_type(needed <= 2 ? 2 : needed <= 4 ? 4 : 8);
}

ColumnType nearest_type(const NativeType& native) {
  constexpr int64_t kLongestAddress = 45;
  const std::string& base = native.base;
  const int64_t first = native.argument(0);
  if (const auto bytes = native.integer_bytes()) return whole_number(*bytes, native.is_unsigned());
  if (base == "year") return integer_type(2);
  if (base == "decimal") return decimal_type(first, native.argument(1));
  if (base == "float") return single_precision_type();
  if (base == "double") return common_type(TypeKind::Float);
  if (base == "bit") return other_type(fmt::format("bit({})", first), "\"bit\"");
  if (base == "date") return common_type(TypeKind::Date);
  if (base == "time") return span_of_time(first);
  if (base == "datetime") return with_fraction(TypeKind::DateTime, first);
  if (base == "timestamp") return with_fraction(TypeKind::Instant, first);
  if (base.ends_with("char")) return varchar_type(first);
  if (base == "json") return other_type("json", "json");
  if (base == "uuid") return common_type(TypeKind::Uuid);
  if (base.starts_with("inet")) return varchar_type(kLongestAddress);
  if (native.is_text()) return common_type(TypeKind::Text);
  ColumnType bytes = common_type(TypeKind::Binary);
  if (base.ends_with("binary")) bytes.size = first;
  return bytes;
}

}  // namespace

NativeType::NativeType(std::string_view declaration) {
  // Labels may hold anything, but nothing after them has a parenthesis.
  const size_t open = std::min(declaration.find_first_of("( "), declaration.size());
  const size_t close = declaration.rfind(')');
  base = to_lower(declaration.substr(0, open));
  if (close != std::string_view::npos) arguments = declaration.substr(open + 1, close - open - 1);
  const std::string_view rest =
      declaration.substr(close == std::string_view::npos ? open : close + 1);
  const size_t collate = rest.find(kCollate);
  attributes = rest.substr(0, collate);
  if (collate != std::string_view::npos) collation = rest.substr(collate + kCollate.size());
}

std::string NativeType::without_collation() const {
  return base + (arguments.empty() ? "" : "(" + arguments + ")") + attributes;
}

int64_t NativeType::argument(size_t index) const {
  const Strings all = split(arguments, ',');
  return index < all.size() ? parse_integer(all[index]).value_or(0) : 0;
}

std::optional<int64_t> NativeType::integer_bytes() const {
  static const std::map<std::string, int64_t> kBytes{
      {"tinyint", 1}, {"smallint", 2}, {"mediumint", 3}, {"int", 4}, {"bigint", 8}};
  const auto found = kBytes.find(base);
  return found == kBytes.end() ? std::nullopt : std::optional(found->second);
}

bool NativeType::is_geometry() const {
  return base.starts_with("geom") || base.ends_with("point") || base.ends_with("linestring") ||
         base.ends_with("polygon");
}

ColumnType source_type(const NativeType& native) {
  ColumnType type = nearest_type(native);
  type.origin = Engine::Mariadb;
  type.native = native.without_collation();
  if (!native.collation.empty()) type.native.append(kCollate).append(native.collation);
  type.log_id = static_cast<int64_t>(hash_bytes(cd_declaration(native)) >> 1);
  return type;
}

// Text keeps its character set, so that the server converts it just as it does for a refresh.
std::string cd_declaration(const NativeType& native) {
  const std::string& base = native.base;
  if (base == "bigint" && native.is_unsigned()) return "bigint unsigned";
  if (native.integer_bytes() || base == "year") return "bigint";
  if (base == "decimal") return fmt::format("decimal(65,{})", native.argument(1));
  if (base == "bit" || base.starts_with("time") || base == "datetime") {
    return fmt::format("{}({}) NULL", base, native.argument(0));
  }
  if (base == "json") return "longtext COLLATE utf8mb4_bin";
  if (native.is_text())
    return fmt::format("longtext COLLATE \"{}\"",
                       native.collation.empty() ? "binary" : native.collation);
  return contains(Strings{"float", "double", "date", "uuid", "inet4", "inet6"}, base) ? base
                                                                                      : "longblob";
}

}  // namespace synchpoint::mariadb
