#pragma once

#include "common/capture/register_engine.hpp"

namespace synchpoint::capture {

// What a SQLite file's schema says of registered tables, as of when this was made.
class TriggerInspector {
 public:
  explicit TriggerInspector(Connection& source);

  // Changes with any DDL that concerns the table.
  std::string fingerprint(const TableName& table) const;
  bool has_changed(const Registration& registration) const;
  // Its own fingerprint is left empty, since the triggers are then made anew.
  Inspection inspect(const Registration& registration) const;
  // The table that has the registration's triggers, or else its name.
  TableName table_of(const Registration& registration) const;

 private:
  struct Entry {
    int64_t age = 0;  // later ones have a higher one
    std::string type;
    std::string name;
    std::string table;
    int64_t root_page = 0;
    std::string sql;
  };

  const Entry* find(const std::string& name) const;
  std::vector<const Entry*> entries_of(const TableName& table) const;
  // The table with its columns numbered so that they explain the triggers that it has, if any
  // numbering does.
  std::optional<TableShape> numbered_by_triggers(const Registration& registration,
                                                 const TableShape& table) const;
  bool was_rebuilt(const Registration& registration, const TableName& table) const;
  bool has_younger_trigger(const Registration& registration, const TableName& table) const;

  Connection& source_;
  std::vector<Entry> entries_;
  std::multimap<std::string, size_t> by_table_;  // in lower case
};

}  // namespace synchpoint::capture
