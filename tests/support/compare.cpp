#include "tests/support/compare.hpp"

#include <algorithm>
#include <iterator>

#include "tests/support/counterparts.hpp"

namespace harness {
namespace {

// A column may have a type that holds its source's values in another spelling; see docs/types.md.
void read_familiar_types(Database& target, TablePair& pair) {
  if (target.engine() == Engine::Sqlite) return;
  const Rows types = target.run(
      target.engine() == Engine::Postgres
          ? "SELECT attname, atttypid::regtype FROM pg_attribute WHERE attrelid = to_regclass(" +
                quote_text(pair.target) + ")"
          : "SHOW COLUMNS FROM " + pair.target);
  const auto as_moment = [](const std::string& text) -> Value {
    const std::string whole = without_zero_fraction(text);
    return whole.ends_with(" 00:00:00") ? whole.substr(0, 10) : whole;
  };
  for (ColumnPair& column : pair.columns) {
    for (const Row& row : types) {
      if (row[0] != column.name) continue;
      if (row[1] == "boolean" && !column.target.expression.ends_with("::int"))
        column.target.expression += "::int";
      if (pair.has_text_dates &&
          (row[1] == "timestamp without time zone" || row[1] == "datetime(6)"))
        column.source.spell = column.target.spell = as_moment;
    }
  }
}

TablePair describe(Database& source, Database& target, const std::string& table,
                   const Mapping& mapping) {
  constexpr std::array kByEngine = {postgres_counterpart, mariadb_counterpart, sqlite_counterpart};
  TablePair pair =
      kByEngine.at(static_cast<size_t>(source.engine()))(source, table, target.engine());
  if (!mapping.target.empty()) pair.target = mapping.target;
  if (target.engine() == Engine::Clickhouse) {
    fit_to_clickhouse(source, target, pair);
  } else if (source.engine() != target.engine()) {
    read_familiar_types(target, pair);
  }
  std::erase_if(pair.columns, [&](const ColumnPair& column) {
    return std::count(mapping.skipped.begin(), mapping.skipped.end(), column.name) > 0;
  });
  return pair;
}

// Each row as one line that tells NULL from 'NULL', in sorted order.
Words sorted_lines(Database& database, const std::string& table,
                   const std::vector<ColumnPair>& columns, Reading ColumnPair::*end) {
  Words expressions;
  for (const ColumnPair& column : columns) expressions.push_back((column.*end).expression);
  Words lines;
  for (Row& row : database.run("SELECT " + join(expressions, ", ") + " FROM " + table)) {
    std::string& line = lines.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) {
      Value& value = row[i];
      if (const auto& spell = (columns[i].*end).spell; value && spell) value = spell(*value);
      if (i > 0) line += ", ";
      if (!value) {
        line += "NULL";
      } else {
        line += value->find('\'') == std::string::npos ? "'" + *value + "'" : quote_text(*value);
      }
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

Words postgres_tables(Database& source) {
  Words tables;
  for (const Row& row : source.run(
           "SELECT c.oid::regclass FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
           " WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence = 'p'"
           " AND nspname !~ '^(pg_|information_schema$|asn$|ibmsnap_[0-9])' ORDER BY c.oid")) {
    tables.push_back(to_text(row));
  }
  return tables;
}

}  // namespace

Verdict same_rows(Database& source, Database& target, const std::string& table,
                  const Mapping& mapping) {
  const Engine engine = target.engine();
  const TablePair pair = describe(source, target, table, mapping);
  const Words expected = sorted_lines(source, pair.source, pair.columns, &ColumnPair::source);
  const Words found = sorted_lines(target, pair.target, pair.columns, &ColumnPair::target);
  if (expected == found) return testing::AssertionSuccess() << table << " is equal on " << engine;
  Words names;
  for (const ColumnPair& column : pair.columns) names.push_back(quote_name(column.name));
  return testing::AssertionFailure()
         << table << " (" << join(names, ", ") << ") differs on " << engine
         << list_surplus(expected, found, "only in the source:")
         << list_surplus(found, expected, "only in the target:");
}

Words user_tables(Database& source) {
  if (source.engine() == Engine::Postgres) return postgres_tables(source);
  Words tables;
  for (const Row& row :
       source.run(source.engine() == Engine::MariaDb ? "SHOW FULL TABLES WHERE table_type <> 'VIEW'"
                                                     : "SELECT name FROM sqlite_schema WHERE type "
                                                       "= 'table' AND name NOT GLOB 'sqlite_*'")) {
    const std::string& name = *row[0];
    const bool plain =
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos;
    if (!name.starts_with("ibmsnap_")) tables.push_back(plain ? name : quote_name(name));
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
