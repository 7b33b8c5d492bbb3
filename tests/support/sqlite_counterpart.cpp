#include <charconv>
#include <cstdint>

#include "tests/support/counterparts.hpp"

namespace harness {
namespace {

// An integer keeps all its digits; any other number was a double at the source.
std::string number_text(const std::string& text) {
  int64_t integer = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, integer);
  return parsed.ec == std::errc() && parsed.ptr == end ? text : float_text(text);
}

// The storage class counts, and so do the bytes of text that is no UTF-8. quote() is exact for the
// rest.
Reading with_its_class(const std::string& name) {
  return {"CASE typeof(" + name + ") WHEN 'text' THEN 'text ' || " + name + " ELSE typeof(" + name +
          ") || ' ' || quote(" + name + ") END"};
}

ColumnPair pair_of(const std::string& name, const std::string& declared, Engine target) {
  const std::string quoted = quote_name(name);
  if (target == Engine::Sqlite) return {name, with_its_class(quoted), with_its_class(quoted)};

  ColumnPair pair{name, {quoted}, {quoted}};
  const auto has = [&](const char* part) { return declared.find(part) != std::string::npos; };
  if (has("INT")) return pair;
  pair.is_binary = has("BLOB");
  if (has("REAL") || has("FLOA") || has("DOUB")) {
    pair.source.spell = pair.target.spell = float_text;
  } else if (has("NUMERIC") || has("DECIMAL")) {
    pair.source.spell = pair.target.spell = number_text;
  } else if (has("BOOL") && target == Engine::Postgres) {
    pair.target.expression += "::int";
  }
  return pair;
}

}  // namespace

TablePair sqlite_counterpart(Database& source, const std::string& table, Engine target) {
  const std::string name = unquoted(table);
  TablePair pair{.source = quote_name(name), .target = quote_name(name), .has_text_dates = true};
  for (const Row& row :
       source.run("SELECT name, upper(type) FROM pragma_table_xinfo(" + quote_text(name) + ")")) {
    pair.columns.push_back(pair_of(*row[0], *row[1], target));
  }
  return pair;
}

}  // namespace harness
