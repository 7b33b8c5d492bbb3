#include "apply/engines/mariadb/engine.hpp"
#include "common/base/embedded_sql.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

std::string bytes_literal(std::string_view bytes) {
  std::string digits;
  append_hex(bytes, digits);
  return "X'" + digits + "'";
}

std::string string_literal(std::string_view text) {
  return is_harmless(text) ? enquote(text, '\'') : "_utf8mb4 " + bytes_literal(text);
}

// MySQL has no IF outside stored programs. So a variable holds the first complaint, the steps after
// that do nothing, and it decides how the transaction ends.
class MariadbScript final : public ScriptStyle {
 public:
  std::string beginning() const override {
    return std::string(embedded_sql("mariadb/script_beginning.sql"));
  }

  std::string step(const std::string& statement, const std::string& complaint) const override {
    return fmt::format(
        "{};\nSET @changed = IF(ROW_COUNT() = 1, @changed, COALESCE(@changed, {}));\n",
        with_backticked_names(statement), string_literal(complaint));
  }

  std::string ending() const override {
    return std::string(embedded_sql("mariadb/script_ending.sql"));
  }

  std::string literal(const Column& column, std::string_view value) const override {
    if (const auto tagged = TaggedValue::of(value)) return string_literal(tagged->bytes());
    const bool is_number = parse_double(value).has_value();
    if (column.type.native.starts_with("bit(") && column.type.kind != TypeKind::Boolean)
      return "b" + enquote(value, '\'');
    switch (column.type.kind) {
      case TypeKind::Boolean: return value == "f" ? "0" : "1";
      case TypeKind::Integer:
      case TypeKind::Decimal: return is_number ? std::string(value) : string_literal(value);
      case TypeKind::Float:
        return fmt::format("CAST({} AS {})", string_literal(value),
                           column.type.size == 4 ? "FLOAT" : "DOUBLE");
      case TypeKind::Binary: return "X" + enquote(value.substr(2), '\'');
      case TypeKind::Instant: return string_literal(value.substr(0, value.find('+')));
      default: return string_literal(value);
    }
  }

  std::string has_exactly(const Column& column, std::string_view value) const override {
    const TypeKind kind = column.type.kind;
    std::string held = quote(column.name);
    if (kind == TypeKind::Text ||
        (kind == TypeKind::Other && !column.type.native.starts_with("bit("))) {
      held = fmt::format("CAST(CONVERT({} USING utf8mb4) AS BINARY)", held);
      if (column.type.blank_padded) value = value.substr(0, value.find_last_not_of(' ') + 1);
    } else if (kind == TypeKind::Binary) {
      held = fmt::format("CAST({} AS BINARY)", held);
    }
    return held + " = " + literal(column, value);
  }

  std::string only_if(const std::string& condition) const override {
    return "FROM DUAL " + one_row("", condition, true);
  }

  std::string one_row(const std::string& /*table*/, const std::string& condition,
                      bool is_unique) const override {
    return fmt::format("WHERE {} AND @changed IS NULL{}", condition, is_unique ? "" : " LIMIT 1");
  }
};

}  // namespace

std::string with_backticked_names(std::string_view sql) {
  std::string respelt;
  char open = 0;
  for (size_t at = 0; at < sql.size(); ++at) {
    const char c = sql[at];
    if (open == '"' && sql.substr(at).starts_with("\"\"")) {
      respelt += sql[at++];
    } else if (open == 0 ? c == '"' || c == '\'' : c == open) {
      open = open == 0 ? c : '\0';
      respelt += c == '"' ? '`' : c;
    } else {
      respelt.append(open == '"' && c == '`' ? 2 : 1, c);
    }
  }
  return respelt;
}

std::unique_ptr<ScriptStyle> mariadb_script() { return std::make_unique<MariadbScript>(); }

}  // namespace synchpoint::apply
