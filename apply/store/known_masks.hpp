// ibmsnap_subs_masks: each column that a set masks, or has masked. A row outlives its column and
// its member, so that no later command shows the values by oversight.
#pragma once

#include "apply/model/mapped_column.hpp"
#include "common/base/table_name.hpp"
#include "common/control/control_tables.hpp"

namespace synchpoint::apply {

struct KnownMask {
  TableName target;
  std::string source_column;
  std::string rule;
};

std::vector<KnownMask> known_masks(const ControlTables& tables, const std::string& set_name);

// These two in the caller's transaction.
void remember_masks(const ControlTables& tables, const std::string& set_name,
                    const TableName& target, const Mapping& mapping);
void forget_mask(const ControlTables& tables, const std::string& set_name, const TableName& target,
                 const std::string& source_column);

}  // namespace synchpoint::apply
