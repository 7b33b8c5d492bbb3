#include <sstream>

#include "tests/support/counterparts.hpp"

namespace harness {
namespace {

// ClickHouse shows no zero at the end of a decimal, and all six of a time's.
Reading::Spelling spelling_of(const std::string& type) {
  const auto has = [&type](const char* part) { return type.find(part) != std::string::npos; };
  if (has("Float")) return float_text;
  if (has("Bool"))
    return [](const std::string& text) { return text[0] == 't' || text == "1" ? "1" : "0"; };
  if (!has("Decimal") && !has("DateTime")) return {};
  return [](const std::string& text) {
    return without_zero_fraction(text.ends_with("+00") ? text.substr(0, text.size() - 3) : text);
  };
}

// Both ends end each element with \x1F, and have \x1E for NULL.
void read_as_array(const std::string& type, ColumnPair& column) {
  const auto each = [spell = spelling_of(type)](const std::string& text) {
    std::istringstream elements(text);
    std::string spelt;
    for (std::string element; std::getline(elements, element, '\x1F');)
      spelt += (spell && element != "\x1E" ? spell(element).value() : element) + "\x1F";
    return spelt;
  };
  const std::string own = column.source.expression;
  column.source = {"array_to_string(" + own +
                       ", chr(31), chr(30)) || repeat(chr(31), least(cardinality(" + own + "), 1))",
                   each};
  const std::string name = column.target.expression;
  const std::string array =
      type.starts_with("Variant")
          ? "variantElement(" + name + ", " + quote_text(type.substr(8, type.size() - 9)) + ")"
          : name;
  column.target = {"if(isNull(" + name +
                       "), NULL, arrayStringConcat(arrayMap(e -> concat(ifNull(toString(e), "
                       "'\\x1E'), '\\x1F'), " +
                       array + ")))",
                   each};
}

std::string with_escapes(const std::string& name) {
  std::string escaped;
  for (const char c : name) escaped.append(c == '\\' ? 2 : 1, c);
  return escaped;
}

}  // namespace

void fit_to_clickhouse(Database& source, Database& target, TablePair& pair) {
  pair.target = with_escapes(pair.target);
  const Rows described = target.run("DESCRIBE " + pair.target);
  for (ColumnPair& column : pair.columns) {
    std::string& value = column.target.expression = with_escapes(column.target.expression);
    for (const Row& row : described) {
      if (row[0] != column.name) continue;
      const std::string& type = *row[1];
      if (type.find("Array") != std::string::npos) {
        read_as_array(type, column);
      } else if (column.is_binary) {
        value = "concat('\\\\x', lower(hex(" + value + ")))";
      } else if (const auto spell = spelling_of(type);
                 spell && (!column.target.spell || type.find("DateTime") != std::string::npos)) {
        column.source.spell = column.target.spell = spell;
      } else if (type.find("Float") != std::string::npos && source.engine() == Engine::MariaDb) {
        value = "toFloat64(" + value + ")";
      }
    }
  }
}

}  // namespace harness
