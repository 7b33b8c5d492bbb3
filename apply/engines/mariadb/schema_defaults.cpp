#include "apply/engines/mariadb/schema_defaults.hpp"

#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

const KnownDefaults& known_defaults() {
  constexpr auto kUtc = DefaultValue::Zone::Utc;
  static const KnownDefaults kKnown{{"current_timestamp", {DefaultValue::Kind::Now}},
                                    {"now", {DefaultValue::Kind::Now}},
                                    {"sysdate", {DefaultValue::Kind::Now}},
                                    {"utc_timestamp", {DefaultValue::Kind::Now, kUtc}},
                                    {"curdate", {DefaultValue::Kind::Today}},
                                    {"utc_date", {DefaultValue::Kind::Today, kUtc}},
                                    {"curtime", {DefaultValue::Kind::TimeOfDay}},
                                    {"utc_time", {DefaultValue::Kind::TimeOfDay, kUtc}},
                                    {"unix_timestamp", {DefaultValue::Kind::EpochSeconds}},
                                    {"uuid", {DefaultValue::Kind::Uuid}}};
  return kKnown;
}

char unescaped(char letter) {
  switch (letter) {
    case '0': return '\0';
    case 'n': return '\n';
    case 'r': return '\r';
    case 'Z': return '\x1A';
    default: return letter;
  }
}

std::string without_escapes(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at)
    plain += text[at] == '\\' && at + 1 < text.size() ? unescaped(text[++at]) : text[at];
  return plain;
}

bool is_plain_ascii(std::string_view text) {
  return !any_of(text, [](char c) { return c < ' ' || c > '~'; });
}

// The catalogue has no room for every byte and character, but a row can tell. For lack of one an
// outer join can, unless the column is NOT NULL.
std::optional<std::string> ask_default(Connection& connection, const TableName& table,
                                       const Column& column) {
  std::string value = "DEFAULT(t." + quote(column.name) + ")";
  if (column.type.kind == TypeKind::Binary) value = "LOWER(HEX(" + value + "))";
  return connection.query_value(fmt::format(
      "SELECT {} FROM (SELECT 1) AS one LEFT JOIN {} AS t ON TRUE LIMIT 1", value, quote(table)));
}

std::optional<DefaultValue> read_shown(const std::string& shown, const ColumnType& type,
                                       bool is_sql, bool is_mariadb) {
  if (type.base == "bit" && shown.starts_with("b'")) {
    const std::string bits = shown.substr(2, shown.size() - 3);
    const auto width = parse_integer(tokenize(type.declaration).at(2).text).value_or(0);
    return DefaultValue{.kind = DefaultValue::Kind::Text,
                        .value = fmt::format("{:0>{}}", bits, width),
                        .sql = shown};
  }
  if (!is_mariadb && type.kind == TypeKind::Binary && shown.starts_with("0x"))
    return DefaultValue{
        .kind = DefaultValue::Kind::Bytes, .value = to_lower(shown.substr(2)), .sql = shown};
  if (!is_sql) return literal_default(shown, type);
  const std::optional<std::string> exact = exact_expression(shown, is_mariadb);
  auto value = read_default(exact.value_or(with_standard_literals(shown)), type, known_defaults());
  if (value && !exact) value->native = false;
  return value;
}

std::string clock_sql(const DefaultValue& value, const ColumnType& type) {
  const bool local = value.zone == DefaultValue::Zone::Local || type.kind == TypeKind::Instant;
  const int64_t digits = type.scale.value_or(0);
  if (value.kind == DefaultValue::Kind::Today) return local ? "(CURDATE())" : "(UTC_DATE())";
  if (value.kind == DefaultValue::Kind::TimeOfDay)
    return fmt::format("({}({}))", local ? "CURTIME" : "UTC_TIME", digits);
  // The DATETIME that Apply makes for an instant holds UTC.
  if (!local) return fmt::format("(UTC_TIMESTAMP({}))", digits);
  const bool bare = type.kind == TypeKind::DateTime || type.kind == TypeKind::Instant;
  return bare ? fmt::format("CURRENT_TIMESTAMP({})", digits) : "(NOW())";
}

// The default of a large type is stored as an expression. MariaDB converts that to the table's
// character set. MySQL adds backslashes, and then cannot read it under NO_BACKSLASH_ESCAPES.
std::string string_sql(const std::string& text, const ColumnType& type) {
  if (!is_mariadb_lob(type) && type.base != "json")
    return contains(text, '\0') ? "_utf8mb4 X'" + to_hex(text) + "'" : enquote(text, '\'');
  const bool simple = is_plain_ascii(text) && text.find_first_of("'\\") == std::string::npos;
  return simple ? "('" + text + "')" : "(CONVERT(X'" + to_hex(text) + "' USING utf8mb4))";
}

}  // namespace

std::string with_standard_literals(std::string_view sql) {
  std::string standard;
  char open = 0;
  for (size_t at = 0; at < sql.size(); ++at) {
    const char c = sql[at];
    if (open == '\'' && c == '\\' && at + 1 < sql.size()) {
      const char meant = unescaped(sql[++at]);
      standard.append(meant == '\'' ? 2 : 1, meant);
      continue;
    }
    for (const std::string_view set : {"_utf8mb4", "_utf8mb3", "_latin1", "_ascii"}) {
      if (open == 0 && c == '\'' && standard.ends_with(set))
        standard.erase(standard.size() - set.size());
    }
    if (open == 0 ? c == '\'' || c == '"' || c == '`' : c == open) open = open == 0 ? c : '\0';
    standard += c;
  }
  return standard;
}

// MariaDB shows a question mark for what it cannot show, and MySQL encodes the text twice.
std::optional<std::string> exact_expression(std::string_view shown, bool is_mariadb) {
  const std::string once = is_mariadb ? std::string(shown) : without_escapes(shown);
  const std::string sql = with_standard_literals(once);
  const bool doubtful = is_mariadb ? contains(sql, '?') : !is_plain_ascii(sql);
  return doubtful || contains(sql, '\0') ? std::nullopt : std::optional(sql);
}

std::optional<DefaultValue> read_mariadb_default(Connection& connection, bool is_mariadb,
                                                 const TableName& table, const Column& column,
                                                 const std::string& shown,
                                                 const std::string& extra) {
  // MariaDB shows a default as SQL; MySQL does so only for those that it calls generated.
  const bool is_generated = extra.starts_with("DEFAULT_GENERATED");
  auto value = read_shown(shown, column.type, is_mariadb || is_generated, is_mariadb);
  if (!value || is_generated ||
      (value->kind != DefaultValue::Kind::Text && value->kind != DefaultValue::Kind::Bytes))
    return value;
  const bool is_binary = column.type.kind == TypeKind::Binary;
  // MySQL cuts a binary default at its first zero byte.
  const bool doubtful = contains(value->value, '?') || (is_binary && !is_mariadb);
  if (!doubtful) return value;
  const std::optional<std::string> exact = ask_default(connection, table, column);
  if (!exact) return DefaultValue{.sql = value->sql, .native = false};
  if (!is_binary) return literal_default(*exact, column.type);
  return DefaultValue{
      .kind = DefaultValue::Kind::Bytes, .value = *exact, .sql = "X'" + *exact + "'"};
}

std::optional<std::string> mariadb_default_sql(const DefaultValue& value, const ColumnType& type) {
  if (value.reads_clock()) return clock_sql(value, type);
  if (value.kind == DefaultValue::Kind::EpochSeconds) return "(UNIX_TIMESTAMP())";
  // UUID() is not random, and so no stand-in for another engine's.
  if (value.kind == DefaultValue::Kind::Expression || value.kind == DefaultValue::Kind::Uuid)
    return value.native ? std::optional("(" + value.sql + ")") : std::nullopt;
  if (value.kind == DefaultValue::Kind::Bytes || type.kind == TypeKind::Binary) {
    const std::string bytes =
        "X'" + (value.kind == DefaultValue::Kind::Bytes ? value.value : to_hex(value.value)) + "'";
    return is_mariadb_lob(type) ? "(" + bytes + ")" : bytes;
  }
  if (type.base == "bit") return "b" + enquote(value.value, '\'');
  return string_sql(value.value, type);
}

bool is_mariadb_lob(const ColumnType& type) {
  return type.base.ends_with("text") || type.base.ends_with("blob");
}

}  // namespace synchpoint::apply
