#include "apply/engines/sqlite/engine.hpp"
#include "common/base/embedded_sql.hpp"
#include "common/base/json.hpp"
#include "common/db/tagged_value.hpp"
#include "common/engines/sqlite/catalog.hpp"

namespace synchpoint::apply {
namespace {

constexpr const char* kNoComplaint = "NOT EXISTS (SELECT 1 FROM temp.changed)";

// Its literals have no escapes, but JSON's have.
std::string sqlite_text(std::string_view text) {
  if (is_harmless(text)) return enquote(text, '\'');
  if (is_utf8(text) && !contains(text, '\0'))
    return fmt::format("json_extract({}, '$')",
                       enquote(nlohmann::json(text).dump(-1, ' ', true), '\''));
  std::string digits;
  append_hex(text, digits);
  return "CAST(X'" + digits + "' AS TEXT)";
}

// SQLite may misread a double's shortest digits, but not this many.
std::string sqlite_real(double real) {
  return std::isinf(real) ? (real < 0 ? "-9e999" : "9e999") : fmt::format("{:.17e}", real);
}

// A temporary table holds the first complaint. The steps after that do nothing, and a check on it
// rolls the transaction back.
class SqliteScript final : public ScriptStyle {
 public:
  std::string beginning() const override {
    return std::string(embedded_sql("sqlite/script_beginning.sql"));
  }

  std::string step(const std::string& statement, const std::string& complaint) const override {
    return fmt::format("{};\nINSERT INTO temp.changed SELECT {} WHERE changes() <> 1 AND {};\n",
                       statement, sqlite_text(complaint), kNoComplaint);
  }

  std::string ending() const override {
    return std::string(embedded_sql("sqlite/script_ending.sql"));
  }

  std::string literal(const Column& column, std::string_view value) const override {
    using Class = TaggedValue::Class;
    if (const auto tagged = TaggedValue::of(value)) {
      if (tagged->storage == Class::Real) return sqlite_real(tagged->real());
      if (tagged->storage == Class::Blob) return "X" + enquote(tagged->payload, '\'');
      return tagged->storage == Class::Text ? sqlite_text(tagged->bytes())
                                            : std::string(tagged->payload);
    }
    const auto number = parse_double(value);
    switch (column.type.kind) {
      case TypeKind::Boolean: return value == "t" ? "1" : value == "f" ? "0" : sqlite_text(value);
      case TypeKind::Integer:
      case TypeKind::Decimal:
        return is_plain_number(value) ? std::string(value) : sqlite_text(value);
      case TypeKind::Float: return number ? sqlite_real(*number) : sqlite_text(value);
      case TypeKind::Binary: return "X" + enquote(value.substr(2), '\'');
      default: return sqlite_text(value);
    }
  }

  // Bytes may have been text. In a column without a type, digits may have been a number.
  bool is_ambiguous(const Column& column, std::string_view value) const override {
    const auto tagged = TaggedValue::of(value);
    if (tagged) return tagged->storage == TaggedValue::Class::Blob && is_utf8(tagged->bytes());
    if (column.type.kind == TypeKind::Binary)
      return is_utf8(TaggedValue{TaggedValue::Class::Blob, value.substr(2)}.bytes());
    const std::string declaration = sqlite::declaration_of(column.type);
    return (declaration.empty() || same_letters(declaration, "ANY")) && parse_double(value);
  }

  std::string has_exactly(const Column& column, std::string_view value) const override {
    return fmt::format("{} = {}{}", quote(column.name), literal(column, value),
                       column.compares_exactly ? "" : " COLLATE BINARY");
  }

  std::string only_if(const std::string& condition) const override {
    return one_row("", condition, true);
  }

  std::string one_row(const std::string& table, const std::string& condition,
                      bool is_unique) const override {
    const std::string row =
        is_unique ? condition
                  : fmt::format("_rowid_ = (SELECT _rowid_ FROM {} WHERE {})", table, condition);
    return fmt::format("WHERE {} AND {}", row, kNoComplaint);
  }
};

}  // namespace

std::unique_ptr<ScriptStyle> sqlite_script() { return std::make_unique<SqliteScript>(); }

}  // namespace synchpoint::apply
