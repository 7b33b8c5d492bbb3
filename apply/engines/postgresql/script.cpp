#include "apply/engines/postgresql/engine.hpp"

namespace synchpoint::apply {
namespace {

std::string text_literal(std::string_view text) {
  if (is_harmless(text)) return enquote(text, '\'');
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    if (c == 0xC2 && at + 1 < text.size()) {
      escaped += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++at]));
    } else if (c < ' ' || c == 0x7F) {
      escaped += fmt::format("\\x{:02x}", c);
    } else {
      escaped.append(c == '\\' ? 2 : 1, text[at]);
    }
  }
  return "E" + enquote(escaped, '\'');
}

// An error leaves the transaction unable to commit.
class PostgresqlScript final : public ScriptStyle {
 public:
  std::string beginning() const override {
    return "BEGIN;\nSET LOCAL client_encoding = 'UTF8';\nSET LOCAL IntervalStyle = postgres;\nSET "
           "CONSTRAINTS ALL DEFERRED;\n";
  }

  std::string step(const std::string& statement, const std::string& complaint) const override {
    const std::string body =
        fmt::format(" BEGIN\n  {};\n  IF NOT FOUND THEN RAISE USING MESSAGE = {}; END IF;\nEND ",
                    statement, text_literal(complaint));
    std::string tag = "$$";
    while (body.find(tag) != std::string::npos) tag.insert(1, "x");
    return fmt::format("DO {0}{1}{0};\n", tag, body);
  }

  std::string ending() const override { return "COMMIT;\n"; }

  std::string literal(const Column& /*column*/, std::string_view value) const override {
    return text_literal(value);
  }

  // Not every type has an equality.
  std::string has_exactly(const Column& column, std::string_view value) const override {
    if (column.type.kind != TypeKind::Other && column.compares_exactly && column.type.built_in)
      return fmt::format("{} = {}", quote(column.name), text_literal(value));
    return fmt::format("CAST({} AS text) COLLATE \"C\" = CAST(CAST({} AS {}) AS text)",
                       quote(column.name), text_literal(value), column.type.base);
  }

  std::string only_if(const std::string& condition) const override { return "WHERE " + condition; }

  std::string one_row(const std::string& table, const std::string& condition,
                      bool is_unique) const override {
    if (is_unique) return "WHERE " + condition;
    return fmt::format("WHERE (tableoid, ctid) = (SELECT tableoid, ctid FROM {} WHERE {} LIMIT 1)",
                       table, condition);
  }
};

}  // namespace

std::unique_ptr<ScriptStyle> postgresql_script() { return std::make_unique<PostgresqlScript>(); }

}  // namespace synchpoint::apply
