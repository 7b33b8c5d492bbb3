#include "apply/engines/postgresql/familiar_types.hpp"

#include "apply/engines/postgresql/user_types.hpp"
#include "common/base/log.hpp"
#include "common/base/sql_words.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/postgresql/dialect.hpp"

namespace synchpoint::apply {
namespace {

constexpr std::string_view kEnumSuffix = "_enum";

// A type keeps its name when its table or column gets another.
TableName enum_name(Connection& target, const TableName& table, const NewColumn& column) {
  const std::vector<TypedName> held = parse_names(column.chosen_type.value_or("none"), '.');
  if (held.size() == 2 && held[1].text.ends_with(kEnumSuffix)) return {held[0].text, held[1].text};
  std::string name = table.table + "_" + column.name;
  if (name.size() + kEnumSuffix.size() > postgresql::kMaxNameBytes)
    name = fmt::format("{}_{:08x}", clip(name, 48), hash_bytes(name) & 0xFFFFFFFF);
  const auto is_in_use = [&target](const TableName& type) {
    return target.query_flag(
        "SELECT true FROM pg_depend WHERE refclassid = CAST('pg_type' AS regclass) AND refobjid = "
        "to_regtype(?) AND objsubid > 0 LIMIT 1",
        {quote(type)});
  };
  TableName type{table.schema, name + std::string(kEnumSuffix)};
  for (int number = 2; is_in_use(type); ++number)
    type.table = fmt::format("{}{}{}", clip(name, 54), number, kEnumSuffix);
  return type;
}

// In the schema that every session finds it in, since its = is otherwise that of text.
std::optional<std::string> provide_citext(Connection& target) {
  const char* find =
      "SELECT CAST(CAST(extnamespace AS regnamespace) AS text) || '.citext' FROM pg_extension "
      "WHERE extname = 'citext'";
  if (auto type = target.query_value(find)) return type;
  try {
    Savepoint savepoint(target);
    target.execute("CREATE EXTENSION citext SCHEMA public");
    savepoint.keep();
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    log::debug("cannot create the extension citext: {}", error.what());
  }
  return target.query_value(find);
}

// Of a declaration such as "enum('a','b') COLLATE c".
Strings listed_labels(const ColumnType& source) {
  Strings labels;
  if (!source.system().lists_labels || !source.native.starts_with("enum(")) return labels;
  for (const Token& token : tokenize(source.native, {.backslash_escapes = true})) {
    if (token.kind == Token::Kind::Literal) labels.push_back(token.text);
  }
  return labels;
}

}  // namespace

Strings postgresql_familiar_types(Connection& target, TargetCollations& collations,
                                  const TableName& table, const NewColumn& column,
                                  const Meaning& meaning) {
  switch (meaning.kind) {
    case Meaning::Kind::None:
    case Meaning::Kind::Array: break;
    case Meaning::Kind::Truth: return {"boolean"};
    case Meaning::Kind::Date: return {"date"};
    case Meaning::Kind::DateTime: return {"timestamp"};
    case Meaning::Kind::Uuid: return {"uuid"};
    case Meaning::Kind::Json: return {"jsonb", "json"};
    case Meaning::Kind::CaselessText:
      if (auto type = provide_citext(target)) return {*type};
      break;
    case Meaning::Kind::Labels: {
      const auto is_unfit = [](const std::string& label) {
        return label.size() > postgresql::kMaxNameBytes;
      };
      if (any_of(meaning.labels, is_unfit)) break;
      const TableName name = enum_name(target, table, column);
      provide_type(target, collations,
                   {.name = name,
                    .head = "CREATE TYPE " + quote(name) + " AS ENUM",
                    .enum_labels = meaning.labels});
      return {quote(name)};
    }
  }
  return {};
}

std::optional<ValueRule> rule_for_other(const ColumnType& source, const ColumnType& type) {
  const bool has_limits =
      contains(type.declaration, '(') || type.declaration.starts_with("interval ");
  if (type.declaration == source.declaration || (type.base == source.base && !has_limits))
    return ValueRule();
  const bool is_text = source.kind == TypeKind::Text;
  // A user's type judges its input itself.
  if (!type.built_in) {
    if (source.built_in && !is_text) return std::nullopt;
    Strings labels = listed_labels(source);
    if (labels.empty() || type.base.ends_with(".citext")) return ValueRule();
    return ValueRule{.syntax = {.kind = Syntax::Kind::Label, .labels = std::move(labels)}};
  }
  const auto is_json = [](const ColumnType& each) {
    return each.base.starts_with("pg_catalog.json");
  };
  if (is_json(type) && (is_text || is_json(source))) {
    return ValueRule{
        .syntax = {type.base.ends_with("jsonb") ? Syntax::Kind::Jsonb : Syntax::Kind::Any}};
  }
  // Of the other built-in ones, some would round or cut.
  if (!is_text || source.system().is_common) return std::nullopt;
  return ValueRule{.is_unjudged =
                       has_limits || contains(Strings{"money", "name", "\"char\"", "interval"},
                                              type.declaration)};
}

}  // namespace synchpoint::apply
