#pragma once

#include "common/base/stop.hpp"
#include "common/control/control_tables.hpp"

namespace synchpoint::apply {

// A row of ibmsnap_cutovers: a set that `cutover` has ended.
struct Cutover {
  std::string set_name;
  std::string source_address;
  bool has_way_back = false;
  Timestamp time;
  Duration outage{};  // for which the source's writes had stood still by then
  Position synchpoint;
  std::vector<TableName> tables;  // of the source
  std::optional<std::string> distribution_address;
};

std::optional<Cutover> read_cutover(Connection& target, const std::string& set_name);
// In the caller's transaction.
void save_cutover(Connection& target, const Cutover& cutover);

}  // namespace synchpoint::apply
