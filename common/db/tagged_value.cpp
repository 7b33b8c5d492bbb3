#include "common/db/tagged_value.hpp"

#include <fmt/core.h>
#include <charconv>

namespace synchpoint {
namespace {

std::string tag(char storage, const std::string& payload) {
  return fmt::format("CAST(X'FF' AS TEXT) || '{}' || {}", storage, payload);
}

}  // namespace

std::string TaggedValue::bytes() const {
  std::string decoded;
  append_unhexed(payload, decoded);
  return decoded;
}

double TaggedValue::real() const {
  double value = 0;
  std::from_chars(payload.data(), payload.data() + payload.size(), value);
  return value;
}

std::string TaggedValue::describe() const {
  switch (storage) {
    case Class::Integer: return fmt::format("the integer {}", payload);
    case Class::Real: return fmt::format("the real {}", real());
    case Class::Text: return "the text " + enquote(show_value(bytes()), '\'');
    case Class::Blob: break;
  }
  return fmt::format("the blob X'{}'", show_value(payload));
}

std::string text_tagging_sql(const std::string& expression) {
  return fmt::format(
      "CASE WHEN instr(CAST({0} AS BLOB), X'00') OR CAST({0} AS BLOB) COLLATE BINARY >= X'FF' THEN "
      "{1} ELSE {0} END",
      expression, tag('t', "hex(" + expression + ")"));
}

std::string tagging_sql(const std::string& expression, TypeKind kind) {
  const std::string hex = "hex(" + expression + ")";
  std::string integer = tag('i', expression);
  if (kind == TypeKind::Integer || kind == TypeKind::Decimal)
    integer = fmt::format("CAST({} AS TEXT)", expression);
  if (kind == TypeKind::Boolean)
    integer = fmt::format("CASE ({}) COLLATE BINARY WHEN 1 THEN 't' WHEN 0 THEN 'f' ELSE {} END",
                          expression, integer);
  return fmt::format(
      "CASE typeof({}) WHEN 'integer' THEN {} WHEN 'text' THEN {} WHEN 'real' THEN {} WHEN 'blob' "
      "THEN {} END",
      expression, integer, kind == TypeKind::Text ? text_tagging_sql(expression) : tag('t', hex),
      tag('r', fmt::format("printf('%!.20e', {})", expression)),
      kind == TypeKind::Binary ? R"('\x' || lower()" + hex + ")" : tag('b', hex));
}

}  // namespace synchpoint
