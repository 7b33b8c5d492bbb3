#include "tests/support/compare.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>

namespace harness {
namespace {

// The types whose spelling depends on the engine.
enum class Kind { Boolean, Float, Clock, Instant, Other };

struct Table {
  std::string source;  // ready for FROM
  std::string target;
  Words columns;  // quoted
  std::vector<Kind> kinds;
};

Kind kind_of(const std::string& type) {
  if (type == "bool") return Kind::Boolean;
  if (type == "float4" || type == "float8") return Kind::Float;
  if (type == "time" || type == "timestamp") return Kind::Clock;
  return type == "timestamptz" ? Kind::Instant : Kind::Other;
}

// Each column's name and its type beneath any domains.
Rows read_columns(Database& source, const std::string& table) {
  return source.run(
      "WITH RECURSIVE typed AS (SELECT attnum, attname, atttypid FROM pg_attribute"
      "   WHERE attnum > 0 AND NOT attisdropped AND attrelid = " +
      quote_text(table) +
      "::regclass"
      "  UNION ALL SELECT attnum, attname, typbasetype FROM typed"
      "   JOIN pg_type t ON t.oid = atttypid AND typtype = 'd')"
      " SELECT attname, typname FROM typed JOIN pg_type t ON t.oid = atttypid AND typtype <> 'd'"
      " ORDER BY attnum");
}

Table describe(Database& source, Engine engine, const std::string& name, const Mapping& mapping) {
  const Rows found = source.run(
      "SELECT relnamespace::regnamespace, relname, CASE relkind WHEN 'p' THEN '' ELSE 'ONLY ' END"
      " FROM pg_class WHERE oid = " +
      quote_text(name) + "::regclass");
  const std::string bare = quote_name(*found[0][1]);
  Table table{.source = *found[0][2] + *found[0][0] + "." + bare, .target = mapping.target};
  if (table.target.empty()) table.target = engine == Engine::Postgres ? table.source : bare;
  for (const Row& column : read_columns(source, name)) {
    if (std::count(mapping.skipped.begin(), mapping.skipped.end(), *column[0]) > 0) continue;
    table.columns.push_back(quote_name(*column[0]));
    table.kinds.push_back(kind_of(*column[1]));
  }
  return table;
}

std::string float_text(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0') return text;
  return shortest_text(number == 0 ? 0.0 : number);
}

std::string without_zero_fraction(std::string text) {
  if (text.find('.') == std::string::npos) return text;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

// What MariaDB or SQLite should hold for a source's value.
std::string as_expected(const std::string& text, Kind kind, Engine engine) {
  if (kind == Kind::Boolean) return text == "t" ? "1" : "0";
  if (kind == Kind::Float) return float_text(text);
  if (kind == Kind::Instant && text.ends_with("+00")) {
    return engine == Engine::Sqlite ? text + ":00" : text.substr(0, text.size() - 3);
  }
  return text;
}

// A value from MariaDB or SQLite, less what is only that engine's way to print it.
std::string as_found(const std::string& text, Kind kind, Engine engine) {
  if (kind == Kind::Float) return float_text(text);
  const bool padded = engine == Engine::MariaDb && (kind == Kind::Clock || kind == Kind::Instant);
  return padded ? without_zero_fraction(text) : text;
}

// Each row as one line that tells NULL from 'NULL', in sorted order.
Words sorted_lines(const Rows& rows, const Table& table, Engine engine,
                   decltype(&as_found) convert) {
  Words lines;
  for (const Row& row : rows) {
    std::string& line = lines.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) {
      if (i > 0) line += ", ";
      if (!row[i]) {
        line += "NULL";
        continue;
      }
      const bool exact = engine == Engine::Postgres || table.kinds[i] == Kind::Other;
      const std::string text = exact ? *row[i] : convert(*row[i], table.kinds[i], engine);
      line += text.find('\'') == std::string::npos ? "'" + text + "'" : quote_text(text);
    }
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

std::string list_surplus(const Words& these, const Words& those, const std::string& heading) {
  constexpr size_t kShownRows = 8;
  constexpr size_t kShownBytes = 600;
  Words surplus;
  std::set_difference(these.begin(), these.end(), those.begin(), those.end(),
                      std::back_inserter(surplus));
  if (surplus.empty()) return "";
  std::string text = "\n  " + std::to_string(surplus.size()) + " " + heading;
  surplus.resize(std::min(surplus.size(), kShownRows));
  for (const std::string& line : surplus) {
    text += "\n    " + line.substr(0, kShownBytes) + (line.size() > kShownBytes ? "..." : "");
  }
  return text;
}

}  // namespace

Verdict same_rows(Database& source, Database& target, const std::string& table,
                  const Mapping& mapping) {
  const Engine engine = target.engine();
  const Table shape = describe(source, engine, table, mapping);
  const std::string select = "SELECT " + join(shape.columns, ", ") + " FROM ";
  const Words expected =
      sorted_lines(source.run(select + shape.source), shape, engine, as_expected);
  const Words found = sorted_lines(target.run(select + shape.target), shape, engine, as_found);
  if (expected == found) return testing::AssertionSuccess() << table << " is equal on " << engine;
  return testing::AssertionFailure()
         << table << " (" << join(shape.columns, ", ") << ") differs on " << engine
         << list_surplus(expected, found, "only in the source:")
         << list_surplus(found, expected, "only in the target:");
}

Words user_tables(Database& source) {
  Words tables;
  for (const Row& row : source.run(
           "SELECT c.oid::regclass FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
           " WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence = 'p'"
           " AND nspname !~ '^(pg_|information_schema$|asn$)' ORDER BY c.oid")) {
    tables.push_back(to_text(row));
  }
  return tables;
}

Verdict same_tables(Database& source, Database& target) {
  const Words tables = user_tables(source);
  if (tables.empty()) return testing::AssertionFailure() << "the source has no table to compare";
  for (const std::string& table : tables) {
    if (Verdict verdict = same_rows(source, target, table); !verdict) return verdict;
  }
  return testing::AssertionSuccess() << "all tables are equal on " << target.engine();
}

}  // namespace harness
