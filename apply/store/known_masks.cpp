#include "apply/store/known_masks.hpp"

#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

ControlTables::Assignments mask_row(const std::string& set_name, const TableName& target,
                                    const std::string& source_column) {
  return {{"set_name", set_name},
          {"target_owner", target.schema},
          {"target_table", target.table},
          {"source_column", source_column}};
}

}  // namespace

std::vector<KnownMask> known_masks(const ControlTables& tables, const std::string& set_name) {
  return map_to(tables.select("subs_masks", "target_owner, target_table, source_column, mask",
                              {{"set_name", set_name}}, "ORDER BY 1, 2, 3"),
                [](Row row) {
                  Fields fields(row);
                  return KnownMask{{fields.text(), fields.text()}, fields.text(), fields.text()};
                });
}

void remember_masks(const ControlTables& tables, const std::string& set_name,
                    const TableName& target, const Mapping& mapping) {
  for (const MappedColumn& mapped : mapping) {
    if (!mapped.mask || !mapped.source_name || mapped.dropped) continue;
    ControlTables::Assignments row = mask_row(set_name, target, *mapped.source_name);
    tables.remove("subs_masks", row);
    row.push_back({"mask", *mapped.mask});
    tables.insert("subs_masks", row);
  }
}

void forget_mask(const ControlTables& tables, const std::string& set_name, const TableName& target,
                 const std::string& source_column) {
  tables.remove("subs_masks", mask_row(set_name, target, source_column));
}

}  // namespace synchpoint::apply
