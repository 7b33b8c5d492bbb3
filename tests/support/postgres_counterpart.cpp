#include "tests/support/counterparts.hpp"

namespace harness {
namespace {

// Each column's name, its type beneath any domains, and whether that is a decimal with a fraction
// and at most 15 digits.
Rows read_columns(Database& source, const std::string& table) {
  return source.run(
      "WITH RECURSIVE typed AS (SELECT attnum, attname, atttypid, atttypmod FROM pg_attribute"
      "   WHERE attnum > 0 AND NOT attisdropped AND attrelid = " +
      quote_text(table) +
      "::regclass"
      "  UNION ALL SELECT attnum, attname, typbasetype, typtypmod FROM typed"
      "   JOIN pg_type t ON t.oid = atttypid AND typtype = 'd')"
      " SELECT attname, typname, typname = 'numeric' AND (atttypmod - 4) >> 16 BETWEEN 1 AND 15"
      "   AND (atttypmod - 4) & 65535 BETWEEN 1 AND 15"
      " FROM typed JOIN pg_type t ON t.oid = atttypid AND typtype <> 'd'"
      " ORDER BY attnum");
}

ColumnPair pair_of(const std::string& name, const std::string& type, bool fits_double,
                   Engine target) {
  ColumnPair pair{name, {quote_name(name)}, {quote_name(name)}, type == "bytea"};
  if (target == Engine::Postgres) return pair;
  if (type == "bool") {
    pair.source.spell = [](const std::string& text) { return text == "t" ? "1" : "0"; };
  } else if (type == "float4" || type == "float8" || (fits_double && target == Engine::Sqlite)) {
    pair.source.spell = pair.target.spell = float_text;
  } else if (type == "timestamptz") {
    pair.source.spell = [](const std::string& text) {
      return text.ends_with("+00") ? text.substr(0, text.size() - 3) : text;
    };
    pair.target.spell = without_full_zone;
  }
  const bool has_fraction = type == "time" || type == "timestamp" || type == "timestamptz";
  if (target == Engine::MariaDb && has_fraction) pair.target.spell = without_zero_fraction;
  return pair;
}

}  // namespace

TablePair postgres_counterpart(Database& source, const std::string& table, Engine target) {
  const Rows found = source.run(
      "SELECT relnamespace::regnamespace, relname, CASE relkind WHEN 'p' THEN '' ELSE 'ONLY ' END"
      " FROM pg_class WHERE oid = " +
      quote_text(table) + "::regclass");
  const std::string bare = quote_name(*found[0][1]);
  TablePair pair{.source = *found[0][2] + *found[0][0] + "." + bare};
  pair.target = target == Engine::Postgres ? pair.source : bare;
  for (const Row& column : read_columns(source, table)) {
    pair.columns.push_back(pair_of(*column[0], *column[1], column[2] == "t", target));
  }
  return pair;
}

}  // namespace harness
