#pragma once

#include "common/control/registration.hpp"

namespace synchpoint {

// What a view is made of. In its Registration, a column that is not simply a table's has its
// expression as `generation`.
struct ViewBasis {
  struct Table {
    Registration registration;
    std::string alias;
  };

  // The row of one table names the one row of another that it is joined with.
  struct Link {
    size_t from = 0;
    size_t to = 0;
    Strings columns;  // of `from`, in the order of the key of `to`
  };

  std::vector<Table> tables;
  std::string select_list;
  Strings expressions;  // of its columns, in their order
  std::string from;
  std::optional<std::string> filter;
  // Of a join: the table whose key is the view's, and whose links lead to all others.
  std::optional<size_t> root;
  std::vector<Link> links;

  bool is_join() const { return tables.size() > 1; }
  const Registration& only_table() const { return tables.front().registration; }
};

// The registered tables that it reads: those of a view, or else itself.
inline std::vector<const Registration*> base_tables(const Registration& registration) {
  if (!registration.view) return {&registration};
  std::vector<const Registration*> bases;
  for (const ViewBasis::Table& table : registration.view->tables)
    bases.push_back(&table.registration);
  return bases;
}

}  // namespace synchpoint
