#include "common/status/old_validations.hpp"

#include "common/control/control_tables.hpp"

namespace synchpoint {

void carry_over_differences(Connection& target) {
  const ControlTables control(target);
  const RowBatch rows = control.query(
      "SELECT v.set_name, v.endtime, v.description, m.target_owner, m.target_table FROM "
      "{validations} v JOIN {subs_membr} m ON m.set_name = v.set_name WHERE v.outcome = "
      "'different' AND m.doubt IS NULL AND v.validation_id = (SELECT max(validation_id) FROM "
      "{validations} l WHERE l.set_name = v.set_name AND l.outcome <> 'failed') AND NOT EXISTS "
      "(SELECT 1 FROM {applytrail} t WHERE t.set_name = v.set_name AND t.full_refresh = 'Y' AND "
      "t.endtime > v.endtime)");
  for (const Row row : rows) {
    Fields fields(row);
    const std::string set_name = fields.text();
    const Timestamp time = fields.time();
    const std::string listed = ", " + fields.text() + ", ";
    const TableName table = fields.table_name();
    if (listed.find(", " + to_string(table) + ", ") == std::string::npos) continue;
    control.update(
        "subs_membr",
        {{"doubt", 'D'}, {"doubt_time", time}, {"doubt_reason", "as a validation found"}},
        {{"set_name", set_name}, {"target_owner", table.schema}, {"target_table", table.table}});
  }
}

}  // namespace synchpoint
