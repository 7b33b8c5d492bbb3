#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "common/base/table_name.hpp"

namespace synchpoint {

// Which tables a command line names: TABLE..., --all or --match, less --exclude.
struct TableSelection {
  Strings tables;
  bool all = false;
  Strings match;
  Strings exclude;
  bool is_fixed = false;  // otherwise its patterns stand for later tables too

  bool empty() const { return tables.empty() && !all && match.empty(); }
  Strings patterns() const { return all ? Strings{"*"} : match; }
};

// The same without the database's own name before its patterns, for an engine whose tables have no
// schema.
TableSelection without_database(TableSelection selection, const std::string& database);

// Looks up typed names and patterns among a list of tables.
class TableFinder {
 public:
  // `search_path` settles a bare name that several schemas hold.
  TableFinder(std::vector<TableName> tables, Strings search_path);

  std::optional<TableName> find(std::string_view typed) const;
  // Throws UsageError, "there is no <what> named ...", with the near name and `remedy`.
  TableName require(std::string_view typed, std::string_view what, std::string_view remedy) const;
  // Never empty: a selection of nothing throws UsageError.
  std::vector<TableName> select(const TableSelection& selection, std::string_view what,
                                std::string_view remedy) const;

 private:
  // The tables of that name, in any schema and letter case.
  std::vector<TableName> namesakes(const std::string& table) const;
  std::optional<TableName> find_exact(const std::optional<std::string>& schema,
                                      const std::string& table) const;

  std::vector<TableName> tables_;
  std::map<std::string, std::vector<TableName>> by_lowered_name_;
  Strings schemas_;
  Strings search_path_;
};

// Whether 'sales.*' or 'tmp_*' covers the table. Letter case counts only within quotes.
bool matches_pattern(const TableName& name, std::string_view pattern);

}  // namespace synchpoint
