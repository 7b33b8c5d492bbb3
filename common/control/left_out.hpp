#pragma once

#include <map>

#include "common/base/table_name.hpp"
#include "common/control/control_tables.hpp"

namespace synchpoint {

// The tables that were asked for, by a rule or by name, and could not be taken in; each with why.
using LeftOut = std::map<TableName, std::string>;

// Where such a list is kept, so that `status` can show it.
class LeftOutRows {
 public:
  static LeftOutRows of_source(Connection& source) { return {source, "reg_left_out", {}}; }
  static LeftOutRows of_set(Connection& target, const std::string& set_name) {
    return {target, "subs_left_out", {{"set_name", set_name}}};
  }

  // Those that a set which withholds columns takes only when it is told to.
  static LeftOutRows waiting_for(Connection& target, const std::string& set_name) {
    return {target, "subs_waiting", {{"set_name", set_name}}};
  }

  LeftOut read() const;
  // In the caller's transaction.
  void replace(const LeftOut& tables) const;
  void remove(const TableName& table) const;

 private:
  LeftOutRows(Connection& database, const char* table, ControlTables::Assignments key)
      : control_(database), table_(table), key_(std::move(key)) {}
  ControlTables::Assignments key_of(const TableName& table) const;

  ControlTables control_;
  const char* table_;
  ControlTables::Assignments key_;
};

}  // namespace synchpoint
