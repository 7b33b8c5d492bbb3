#pragma once

#include <map>

#include "common/source/register_engine.hpp"

namespace synchpoint::capture {

// What a SQLite file's schema says of registered tables, as of when this was made.
class TriggerInspector {
 public:
  // With `only_table` it knows that table's fingerprint, and no more.
  explicit TriggerInspector(Connection& source, const std::optional<std::string>& only_table = {});

  // Changes with any DDL that concerns the table.
  std::string fingerprint(const TableName& table) const;
  bool has_changed(const Registration& registration) const;
  // Its own fingerprint is left empty, since the triggers are then made anew.
  Inspection inspect(const Registration& registration) const;
  // The table that has the registration's name, unless another registration's table has taken that;
  // or else the one that has its triggers. Empty if it is left without one.
  std::optional<TableName> table_of(const Registration& registration) const;

 private:
  struct Entry {
    int64_t age = 0;  // later ones have a higher one
    std::string type;
    std::string name;
    std::string table;
    int64_t root_page = 0;
    std::string sql;
  };

  // A trigger or the view of a registration, by the end of its name. Null if there is none.
  const Entry* find_own(int registration_id, std::string_view suffix) const;
  std::vector<const Entry*> entries_of(const TableName& table) const;
  const Registrations& registrations() const;
  // The other registrations whose triggers the table has.
  std::vector<const Registration*> others_on(const TableName& table,
                                             const Registration& registration) const;
  bool has_triggers_under_name(const Registration& registration) const;
  bool keeps_name(const Registration& registration) const;
  // The table with its columns numbered as its triggers tell, if they do.
  std::optional<TableShape> numbered_by_triggers(const Registration& registration,
                                                 const TableShape& table) const;
  bool has_moved_column(const Registration& registration, const TableShape& table) const;
  bool was_rebuilt(const Registration& registration, const TableName& table) const;
  bool has_younger_trigger(const Registration& registration, const TableName& table) const;

  Connection& source_;
  std::vector<Entry> entries_;
  std::multimap<std::string, size_t> by_table_;  // in lower case
  std::map<std::string, size_t> by_name_;
  mutable std::optional<Registrations> registrations_;  // read when first needed
};

}  // namespace synchpoint::capture
