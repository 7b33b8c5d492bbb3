#include "apply/store/cutovers.hpp"
#include "common/control/rule.hpp"

namespace synchpoint::apply {

std::optional<Cutover> read_cutover(Connection& target, const std::string& set_name) {
  const RowBatch rows = ControlTables(target).select(
      "cutovers",
      "source_server, way_back, endtime, outage_ms, synchpoint, source_tables, distribution_server",
      {{"set_name", set_name}});
  if (rows.empty()) return std::nullopt;
  Fields fields(rows[0]);
  return Cutover{set_name,
                 fields.text(),
                 fields.flag(),
                 fields.time(),
                 Duration(fields.integer()),
                 fields.position(),
                 tables_from_json(fields.optional(&Fields::text)),
                 fields.optional(&Fields::text)};
}

void save_cutover(Connection& target, const Cutover& cutover) {
  const ControlTables tables(target);
  tables.remove("cutovers", {{"set_name", cutover.set_name}});
  tables.insert("cutovers", {{"set_name", cutover.set_name},
                             {"source_server", cutover.source_address},
                             {"distribution_server", cutover.distribution_address},
                             {"way_back", cutover.has_way_back},
                             {"endtime", cutover.time},
                             {"outage_ms", cutover.outage.count()},
                             {"synchpoint", cutover.synchpoint},
                             {"source_tables", tables_to_json(cutover.tables)}});
}

}  // namespace synchpoint::apply
