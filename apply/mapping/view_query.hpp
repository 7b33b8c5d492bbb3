#pragma once

#include <optional>
#include <vector>
#include "common/base/text.hpp"

namespace synchpoint::apply {

// A view's query taken apart, if it is a plain SELECT over tables and their inner joins.
struct ViewQuery {
  struct Table {
    std::string spelt;
    std::string alias;
    bool only = false;
  };

  struct ColumnName {
    std::string table;  // its alias; empty if the query does not say
    std::string name;
  };

  struct Item {
    std::string expression;
    std::optional<ColumnName> column;  // if it is no more than that
  };

  // Takes the query as PostgreSQL spells it. Throws UsageError, with what it has that is not plain.
  explicit ViewQuery(std::string_view sql);

  std::string select_list;
  std::vector<Item> items;
  std::string from;
  std::vector<Table> tables;
  Strings conditions;  // of the joins
  std::optional<std::string> where;
  std::vector<std::pair<ColumnName, ColumnName>> equalities;  // that hold for every row
};

}  // namespace synchpoint::apply
