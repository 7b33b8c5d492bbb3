#pragma once

#include "common/base/table_finder.hpp"

namespace synchpoint {

// A --match pattern, or --all, that also stands for tables that are created later.
struct Rule {
  std::string pattern;
  Strings excluded;  // patterns too

  bool covers(const TableName& table) const;
  void exclude(const TableName& table);
};

// As control tables store a list. Throws Failure for text that is none.
std::string list_to_json(const Strings& items);
Strings list_from_json(const std::string& json);
// An empty list of tables is stored as NULL.
std::optional<std::string> tables_to_json(const std::vector<TableName>& tables);
std::vector<TableName> tables_from_json(const std::optional<std::string>& json);

}  // namespace synchpoint
