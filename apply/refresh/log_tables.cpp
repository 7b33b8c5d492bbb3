#include "apply/refresh/log_tables.hpp"

#include "common/base/log.hpp"

namespace synchpoint::apply {
namespace {

// Its row goes last, since it is by that that it is found.
void drop(Connection& target, const std::string& log_table) {
  const ControlTables control(target);
  const TableName name{target.dialect().control_table("").schema, log_table};
  if (target.table_exists(name)) target.execute("DROP TABLE " + quote(name));
  control.update("subs_membr", {{"log_table", std::nullopt}}, {{"log_table", log_table}});
  control.remove("logtables", {{"log_table", log_table}});
}

}  // namespace

void drop_old_log_tables(Target& target, Timestamp cutoff) {
  const RowBatch old =
      ControlTables(*target.connection)
          .query(
              "SELECT set_name, log_table FROM {logtables} l WHERE create_time < ? AND NOT EXISTS "
              "(SELECT 1 FROM {subs_membr} m WHERE m.log_table = l.log_table AND "
              "m.refresh_result IS NULL)",
              {cutoff});
  for (const Row row : old) {
    Fields fields(row);
    const auto lock = target.try_lock_set(fields.text());
    if (!lock) continue;
    const std::string name = fields.text();
    drop(*target.connection, name);
    log::info("dropped {}, which had outlived log_table_limit", name);
  }
}

void drop_log_tables(Target& target, const std::string& set_name,
                     const std::optional<TableName>& table) {
  for (const Row row : ControlTables(*target.connection)
                           .select("logtables", "log_table, target_owner, target_table",
                                   {{"set_name", set_name}})) {
    if (!table || *table == Fields(row.from(1)).table_name())
      drop(*target.connection, Fields(row).text());
  }
}

}  // namespace synchpoint::apply
