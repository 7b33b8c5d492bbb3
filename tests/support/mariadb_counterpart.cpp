// A value that PostgreSQL cannot hold is expected there as --coerce-values maps it. Without that
// flag the set stops, and nothing is compared.

#include <chrono>

#include "tests/support/counterparts.hpp"

namespace harness {
namespace {

struct Column {
  std::string name;
  std::string type;  // without its arguments
  std::string precision;
  std::string scale;
};

bool begins_with_a_real_day(const std::string& text) {
  const std::chrono::year_month_day date(std::chrono::year(std::stoi(text.substr(0, 4))),
                                         std::chrono::month(std::stoi(text.substr(5, 2))),
                                         std::chrono::day(std::stoi(text.substr(8, 2))));
  return date.ok() && !text.starts_with("0000");
}

Reading::Spelling dated(const Column& column, Engine target) {
  std::string zone;
  if (column.type == "timestamp" && target == Engine::Postgres) zone = "+00";
  return [zone, target](const std::string& text) -> Value {
    if (begins_with_a_real_day(text)) return without_zero_fraction(text) + zone;
    if (target != Engine::Postgres) return without_zero_fraction(text);
    return "-infinity";
  };
}

std::string without_zero_bytes(std::string text) {
  for (size_t at = 0; (at = text.find('\0', at)) != std::string::npos;)
    text.replace(at, 1, "\uFFFD");
  return text;
}

// The server prints a FLOAT with six digits, and pads numbers that are declared ZEROFILL.
Reading on_mariadb(const Column& column) {
  const std::string name = quote_name(column.name);
  const std::string& type = column.type;
  if (type == "float" || type == "double") return {"CAST(" + name + " AS DOUBLE)", float_text};
  if (type == "bit") return {"LPAD(BIN(" + name + " + 0), " + column.precision + ", '0')"};
  if (type == "decimal" || type == "year" || (type.ends_with("int") && !type.ends_with("point"))) {
    return {name + " + 0"};
  }
  if (type == "time") return {name, without_zero_fraction};
  return {name};
}

ColumnPair pair_of(const Column& column, Engine target) {
  const Reading own = on_mariadb(column);
  if (target == Engine::MariaDb) return {column.name, own, own};

  ColumnPair pair{column.name, own, {quote_name(column.name)}};
  for (const char* ending :
       {"blob", "binary", "geometry", "point", "linestring", "polygon", "collection", "vector"})
    pair.is_binary = pair.is_binary || column.type.ends_with(ending);
  if (column.type == "float" || column.type == "double") {
    pair.target.spell = float_text;
    if (target == Engine::Postgres) pair.target.expression += "::float8";
  } else if (column.type == "decimal" && target == Engine::Sqlite && column.scale != "0" &&
             std::stoi(column.precision) <= 15) {
    pair.source.spell = pair.target.spell = float_text;
  } else if (column.type == "date" || column.type == "datetime" || column.type == "timestamp") {
    pair.source.spell = dated(column, target);
    pair.target.spell = without_full_zone;
  } else if (target == Engine::Postgres && !own.spell) {
    pair.source.spell = without_zero_bytes;
  }
  return pair;
}

}  // namespace

TablePair mariadb_counterpart(Database& source, const std::string& table, Engine target) {
  const std::string name = unquoted(table);
  TablePair pair{.source = quote_name(name), .target = quote_name(name)};
  for (const Row& row :
       source.run("SELECT column_name, CAST(data_type AS CHAR), numeric_precision, numeric_scale"
                  " FROM information_schema.columns WHERE table_schema = " +
                  quote_text(source.name()) + " AND table_name = " + quote_text(name) +
                  " ORDER BY ordinal_position")) {
    pair.columns.push_back(
        pair_of({*row[0], *row[1], row[2].value_or(""), row[3].value_or("")}, target));
  }
  return pair;
}

}  // namespace harness
