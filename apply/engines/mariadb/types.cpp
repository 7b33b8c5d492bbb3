#include "apply/engines/mariadb/types.hpp"

#include <fmt/core.h>

#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/engines/mariadb/types.hpp"

namespace synchpoint::apply {
namespace {

constexpr int64_t kLongestVarchar = 4000;
// A row's VARCHARs may take 64 kB in all, and those too short to be stored off the page, 8 kB.
constexpr int64_t kRowBytes = 48000;
constexpr int64_t kPageBytes = 7900;
constexpr int64_t kOffPageBytes = 22;  // what any other column takes of those, about
constexpr int64_t kFixedColumnBytes = 10;
constexpr int64_t kOnPageBelow = 256;

constexpr std::string_view kDecimalAsText =
    "stored as text, which keeps every digit but does not sort as a number. To have a number, "
    "create the target's table with a DECIMAL of up to 65 digits there";

using mariadb::NativeType;

std::string collate_clause(const ColumnType& source, const Collations& collations) {
  const std::string collation = collations.for_source(source);
  return fmt::format("CHARACTER SET {} COLLATE {}", charset_of(collation), collation);
}

// The source's own type, where it is MariaDB or MySQL and that is no string of characters.
std::optional<std::string> native_declaration(const NewColumn& column,
                                              const Collations& collations) {
  if (column.type.origin != Engine::Mariadb || column.type.native.empty()) return std::nullopt;
  const NativeType native(column.type.native);
  const std::string& base = native.base;
  if (native.has_labels()) {
    if (!labels_of(native)) return std::nullopt;
    return native.without_collation() + " " + collate_clause(column.type, collations);
  }
  if (native.is_text() || (column.is_key && (base.ends_with("blob") || native.is_geometry())))
    return std::nullopt;
  if ((base == "uuid" || base.starts_with("inet")) && !collations.are_mariadbs())
    return std::nullopt;
  if (base == "vector") return std::nullopt;  // which few servers know
  if (base == "json") return std::nullopt;    // MySQL would read its decimals back as doubles
  if (base == "float" || base == "double") return base;  // with a scale they would round again
  if (base == "geomcollection") return "geometrycollection";
  // NULL keeps the server from setting it to the present. MySQL refuses that word in a key.
  const bool says_null = base == "timestamp" && (!column.is_key || collations.are_mariadbs());
  return native.without_collation() + (says_null ? " NULL" : "");
}

// Whether the column has the source's own type, or one that the server alone can judge values for.
bool has_native_type(const ColumnType& source, const ColumnType& target) {
  if (source.origin != Engine::Mariadb || source.native.empty()) return false;
  const NativeType from(source.native);
  const NativeType to(target.declaration);
  if (from.is_geometry() && to.is_geometry()) return true;
  return from.base == to.base && from.is_unsigned() == to.is_unsigned() &&
         !from.base.ends_with("text") &&
         (from.arguments == to.arguments || from.integer_bytes() || from.has_labels() ||
          from.base == "year");
}

bool has_empty_label(const ColumnType& type) {
  return any_of(tokenize(NativeType(type.declaration).arguments),
                [](const Token& token) { return token.text.empty(); });
}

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
  return share_among(std::move(wishes), left);
}

// For the types that other engines lack, and whose values they hold in some wider one.
std::optional<ValueRule> rule_for_own_type(const ColumnType& source, const ColumnType& target) {
  using Form = ValueRule::Form;
  const NativeType type(target.declaration);
  const bool is_text = source.kind == TypeKind::Text;
  const auto length = static_cast<size_t>(type.argument(0));
  if (type.has_labels() && source.kind != TypeKind::Binary) {
    const auto labels = labels_of(type);
    if (!labels) return type.base == "enum" ? ValueRule() : ValueRule{.is_unjudged = true};
    return ValueRule{
        .syntax = {.kind = type.base == "enum" ? Syntax::Kind::Label : Syntax::Kind::LabelSet,
                   .labels = *labels}};
  }
  if (source.kind == TypeKind::Uuid && type.base.ends_with("char") && length == 32)
    return ValueRule{.form = Form::BareUuid};
  if (source.kind == TypeKind::Uuid && type.base.ends_with("binary") && length == 16)
    return ValueRule{.form = Form::UuidBytes};
  if (source.kind == TypeKind::Binary && type.base == "binary")  // which pads with zero bytes
    return ValueRule{.syntax = {Syntax::Kind::Bytes, length}};
  if (source.kind == TypeKind::Integer && type.base == "year")
    return ValueRule{.syntax = {Syntax::Kind::Year}};
  if (source.kind == TypeKind::Boolean && type.base == "bit") return ValueRule();
  if (type.base == "bit" &&
      (is_text || source.base.ends_with("bit\"") || source.base.ends_with("bit")))
    return ValueRule{.syntax = {Syntax::Kind::Bits, length}};
  if (type.base == "bigint" && type.is_unsigned() && (is_text || source.kind == TypeKind::Decimal))
    return ValueRule{.syntax = {Syntax::Kind::Whole}};
  if (type.base == "json" && source.kind != TypeKind::Binary)
    return ValueRule{.syntax = {Syntax::Kind::MysqlJson}};
  if (type.base.starts_with("inet") && is_text) return ValueRule();
  return std::nullopt;
}

// Equals only the string that is spelt the same, and still lets the server use the column's index.
std::string exact_comparand(const ColumnType& type, std::string_view exact_collation) {
  const std::string charset = charset_of(type.collation);
  const char* value = type.blank_padded ? "RTRIM(?)" : "?";
  return charset == "utf8mb4" ? fmt::format("{} COLLATE {}", value, exact_collation)
                              : fmt::format("CAST(CONVERT({} USING {}) AS BINARY)", value, charset);
}

}  // namespace

int64_t share_among(std::vector<int64_t> wishes, int64_t left) {
  std::sort(wishes.begin(), wishes.end());
  auto sharers = static_cast<int64_t>(wishes.size());
  for (const int64_t wish : wishes) {
    if (wish > left / sharers) return left / sharers;
    left -= wish;
    --sharers;
  }
  return kKeyBytes;
}

Strings mariadb_declarations(const std::vector<NewColumn>& columns, const Collations& collations) {
  const int64_t share = key_share(columns);
  int64_t row_left = kRowBytes;
  const auto is_string_column = [](const NewColumn& column) {
    return !fixed_declaration(column.type);
  };
  const int64_t strings = std::count_if(columns.begin(), columns.end(), is_string_column);
  const int64_t off_page = collations.are_mariadbs() ? kOffPageBytes : 2 * kOffPageBytes;
  int64_t page_left =
      kPageBytes - strings * off_page - (std::ssize(columns) - strings) * kFixedColumnBytes;
  return map_to(columns, [&](const NewColumn& column) -> std::string {
    if (auto native = native_declaration(column, collations)) return *native;
    if (auto fixed = fixed_declaration(column.type)) return *fixed;
    if (column.type.kind == TypeKind::Binary) {
      return column.is_key ? fmt::format("VARBINARY({})", share) : "LONGBLOB";
    }
    std::optional<int64_t> length = longest_text(column.type);
    if (column.is_key) {
      length = std::min(length.value_or(share), share / kBytesPerCharacter);
    } else if (length > kLongestVarchar) {
      length.reset();
    } else if (length && column.type.origin != Engine::Mariadb) {  // whose own fitted there
      const int64_t bytes = *length * kBytesPerCharacter;
      const int64_t on_page = bytes < kOnPageBelow ? bytes + 1 - off_page : 0;
      if (bytes > row_left || (on_page > 0 && on_page > page_left)) length.reset();
      if (length) row_left -= bytes;
      if (length) page_left -= on_page;
    }
    const bool is_char =
        column.type.origin == Engine::Mariadb && column.type.native.starts_with("char(");
    return (length ? fmt::format("{}CHAR({}) ", is_char ? "" : "VAR", *length) : "LONGTEXT ") +
           collate_clause(column.type, collations);
  });
}

std::optional<Strings> labels_of(const NativeType& type) {
  // The catalogue shows some characters of a label as ?, and others with escapes.
  if (type.arguments.find_first_of("?\\") != std::string::npos) return std::nullopt;
  Strings labels;
  for (const Token& token : tokenize(type.arguments)) {
    if (token.kind == Token::Kind::Literal) labels.push_back(token.text);
  }
  return labels;
}

Strings mariadb_familiar_types(const NewColumn& column, const Meaning& meaning,
                               const Collations& collations) {
  const auto is_unfit = [](const std::string& label) {
    const auto is_odd = [](char c) {
      return c == '?' || c == '\\' || (c >= 0 && c < ' ') || (c & 0xF0) == 0xF0;
    };
    return label.empty() || label.ends_with(' ') || any_of(label, is_odd);
  };
  switch (meaning.kind) {
    case Meaning::Kind::Date: return {"DATE"};
    case Meaning::Kind::DateTime: return {"DATETIME(6)"};
    case Meaning::Kind::Labels:
      if (column.is_key || any_of(meaning.labels, is_unfit)) break;
      return {
          fmt::format("ENUM({}) {}",
                      join(meaning.labels, ", ", [](auto& label) { return enquote(label, '\''); }),
                      collate_clause(column.type, collations))};
    case Meaning::Kind::CaselessText:
      // No collation of this server ignores just what the source's does, as a key's must.
      if (column.is_key || collations.caseless() == collations.exact()) break;
      return {"LONGTEXT CHARACTER SET utf8mb4 COLLATE " + collations.caseless()};
    default: break;
  }
  return {};
}

std::optional<ValueRule> mariadb_rule(const ColumnType& source, const Column& target,
                                      std::string_view collation) {
  const ColumnType& type = target.type;
  const bool is_native = has_native_type(source, type);
  std::optional<ValueRule> found = is_native ? ValueRule() : rule_for_own_type(source, type);
  if (!found && type.base != "binary") found = rule_by_kind(source, type);
  if (!found) found = rule_by_syntax(source, type);
  if (!found) return std::nullopt;
  ValueRule& rule = *found;
  const bool from_number = source.kind == TypeKind::Decimal || source.kind == TypeKind::Float;
  switch (type.kind) {
    case TypeKind::Integer:
      rule.binding = Binding::Integer;
      if (NativeType(type.declaration).is_unsigned()) {
        // Cast directly, MySQL would cap a parameter at the largest signed value.
        rule.comparand = "CAST(CAST(? AS CHAR) AS UNSIGNED)";
        if (source.kind != TypeKind::Boolean && !is_native && rule.syntax.kind == Syntax::Kind::Any)
          rule.range = integer_range(type.size.value_or(8), true);
      }
      break;
    case TypeKind::Decimal:
      rule.finite = from_number || source.kind == TypeKind::Text;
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

      if (source.kind == TypeKind::Decimal) rule.caveat = kDecimalAsText;
      rule.empty_needs_laxity = is_native && type.base == "enum" && !has_empty_label(type);
      // No two labels are equal, whatever their collation.
      if (!target.compares_exactly && !(is_native && type.base == "enum"))
        rule.comparand = exact_comparand(type, collation);
      break;
    case TypeKind::Binary:
      if (rule.form == ValueRule::Form::AsIs) rule.form = ValueRule::Form::Bytes;
      rule.binding = Binding::Bytes;
      if (type.base == "longblob") rule.max_bytes.reset();
      break;
    case TypeKind::Date:
    case TypeKind::DateTime:
    case TypeKind::Instant:
      rule.finite = rule.common_years = true;
      if (source.kind == TypeKind::Instant) rule.form = ValueRule::Form::WithoutZone;
      if (source.kind == TypeKind::Text)
        rule.foreign = {.source = source.kind, .target = type.kind, .real_dates = true};
      break;
    default:
      if (type.base == "year") rule.binding = Binding::Integer;  // as text, 0 is 2000
      if (type.base != "bit") break;
      rule.form = ValueRule::Form::Bits;
      rule.binding = Binding::Bytes;
      rule.comparand = "CAST(CONV(HEX(?), 16, 10) AS UNSIGNED)";
  }
  return found;
}

std::string bits_as_text(const std::string& expression, std::string_view declaration) {
  return fmt::format("LPAD(BIN(({}) + 0), {}, '0')", expression,
                     NativeType(declaration).argument(0));
}

}  // namespace synchpoint::apply
