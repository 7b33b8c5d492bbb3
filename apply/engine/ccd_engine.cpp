#include "apply/engine/ccd_engine.hpp"

#include "apply/engine/common_types.hpp"
#include "apply/member/sql_words.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

// SQLite keeps only the words of a declaration, so they are all that both engines have to go by.
TypeKind kind_by_words(const std::string& declaration) {
  static const std::vector<std::pair<std::string_view, TypeKind>> kWords{
      {"BOOL", TypeKind::Boolean}, {"INT", TypeKind::Integer}, {"DEC", TypeKind::Decimal},
      {"NUM", TypeKind::Decimal},  {"REAL", TypeKind::Float},  {"FLOA", TypeKind::Float},
      {"DOUB", TypeKind::Float},   {"BLOB", TypeKind::Binary}, {"BINARY", TypeKind::Binary}};
  const std::string name = to_upper(declaration.substr(0, declaration.find('(')));
  for (const auto& [word, kind] : kWords) {
    if (name.find(word) != std::string::npos) return kind;
  }
  return TypeKind::Text;
}

bool varies(const std::string& expression) {
  static const Strings kWords{"now",
                              "rand",
                              "random",
                              "randomblob",
                              "uuid",
                              "sysdate",
                              "curdate",
                              "curtime",
                              "current_date",
                              "current_time",
                              "current_timestamp",
                              "localtime",
                              "localtimestamp",
                              "utc_date",
                              "utc_time",
                              "utc_timestamp"};
  return any_of(tokenize(expression), [](const Token& token) {
    return token.kind != Token::Kind::Name && contains(kWords, to_lower(token.text));
  });
}

}  // namespace

std::vector<TableName> CcdEngine::readable_tables() {
  return map_to(source_.dialect().tables_beside_control(source_), [](const std::string& name) {
    return TableName{"", name};
  });
}

std::optional<TableShape> CcdEngine::describe(const TableName& table) {
  auto shape = source_.dialect().describe(source_, table);
  if (!shape) return std::nullopt;
  for (Column& column : shape->columns) {
    ColumnType& type = column.type;
    const bool is_vague = type.kind == TypeKind::Decimal || type.kind == TypeKind::Binary ||
                          type.kind == TypeKind::Other;
    type = common_type(is_vague ? kind_by_words(type.declaration) : type.kind);
  }
  return shape;
}

ExpressionFacts CcdEngine::examine_expression(const std::string& rows,
                                              const std::string& expression,
                                              const std::optional<Strings>& groups) {
  const std::string tail = !groups           ? fmt::format(" AND ({}\n) IS NULL", expression)
                           : groups->empty() ? ""
                                             : " GROUP BY " + join(*groups, ", ");
  const std::string declaration = declaration_of(
      fmt::format("SELECT ({}\n) AS value FROM {} WHERE 1 = 0{}", expression, rows, tail));
  const std::string name = to_lower(declaration.substr(0, declaration.find('(')));
  const TypeKind kind = name == "date"       ? TypeKind::Date
                        : name == "datetime" ? TypeKind::DateTime
                                             : kind_by_words(declaration);
  return {common_type(kind), varies(expression), mentions(expression, "select")};
}

}  // namespace synchpoint::apply
