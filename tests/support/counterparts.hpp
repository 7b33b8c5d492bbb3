// What a copy must hold, by the engine of its source. It follows docs/types.md, and shares no code
// with the programs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/support/database.hpp"

namespace harness {

// How to read a column so that equal values give equal text at both ends.
struct Reading {
  using Spelling = std::function<Value(const std::string&)>;

  std::string expression;
  Spelling spell;  // of what is not NULL; without one, as the engine prints it
};

struct ColumnPair {
  std::string name;
  Reading source;
  Reading target;
  bool is_binary = false;
};

struct TablePair {
  std::string source;  // both ready for FROM
  std::string target;
  std::vector<ColumnPair> columns;
  bool has_text_dates = false;  // at the source
};

// `table` is spelt as in SQL.
TablePair postgres_counterpart(Database& source, const std::string& table, Engine target);
TablePair mariadb_counterpart(Database& source, const std::string& table, Engine target);
TablePair sqlite_counterpart(Database& source, const std::string& table, Engine target);

// Changes how both ends are read, by the types of the copy.
void fit_to_clickhouse(Database& source, Database& target, TablePair& pair);

std::string float_text(const std::string& text);
std::string without_zero_fraction(std::string text);
// A SQLite column that is not declared UTC TEXT has "+00:00" after each time.
std::string without_full_zone(const std::string& text);
// The name that `"it""s"` or `plain` stands for.
std::string unquoted(const std::string& name);

}  // namespace harness
