#include "capture/register_store.hpp"

#include "capture/cd_layout.hpp"
#include "capture/restart.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/layout.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::capture {
namespace {

TableName unused_cd_name(Source& source, const TableName& table) {
  const Dialect& dialect = source.connection->dialect();
  TableName name = dialect.control_table("register");
  // Room is left for the engine to name the key and the row's array type after it.
  const size_t longest = source.engine->max_name_bytes() - 8;
  Strings taken;
  do {
    name.table = taken.emplace_back(unused_name("cd_" + table.table, longest, taken));
  } while (dialect.name_is_taken(*source.connection, name));
  return name;
}

}  // namespace

Strings create_registration(Source& source, Registration& planned) {
  Connection& connection = *source.connection;
  planned.id = static_cast<int>(raise_register_level(connection));
  planned.cd = unused_cd_name(source, planned.source);
  connection.execute(create_cd_table(*source.engine, planned));
  const auto prefix = planned.options.before_images ? std::optional(kBeforePrefix) : std::nullopt;
  ControlTables(connection)
      .insert("register", {{"registration_id", planned.id},
                           {"source_owner", planned.source.schema},
                           {"source_table", planned.source.table},
                           {"cd_owner", planned.cd.schema},
                           {"cd_table", planned.cd.table},
                           {"disable_refresh", planned.disable_refresh ? 1 : 0},
                           {"before_img_prefix", prefix},
                           {"chg_upd_to_del_ins", planned.options.update_as_delete_insert},
                           {"chgonly", planned.options.skip_unchanged_rows},
                           {"all_columns", planned.options.all_columns},
                           {"arch_level", kLayoutLevel}});
  save_columns(connection, planned);
  // Last, because it may lock the user's table until the commit.
  Strings notes;
  planned.fingerprint = source.engine->start_logging(planned, notes);
  save_registration(connection, planned);
  return notes;
}

void erase_registration(Connection& source, const Registration& registration) {
  raise_register_level(source);
  source.execute("DROP TABLE IF EXISTS " + quote(registration.cd));
  const ControlTables control(source);
  control.remove("regcols", {{"registration_id", registration.id}});
  control.remove("register", {{"registration_id", registration.id}});
}

void save_registration(Connection& source, const Registration& registration) {
  ControlTables(source).update("register",
                               {{"source_owner", registration.source.schema},
                                {"source_table", registration.source.table},
                                {"cd_new_synchpoint", registration.cd_new_synchpoint},
                                {"deferrable_key", registration.deferrable_key},
                                {"state", static_cast<char>(registration.state)},
                                {"state_info", registration.state_info},
                                {"shape_level", registration.shape_level},
                                {"reload_synchpoint", registration.reload_synchpoint},
                                {"reload_reason", registration.reload_reason},
                                {"gap_synchpoint", registration.gap_synchpoint},
                                {"gap_reason", registration.gap_reason},
                                {"writer_horizon", registration.writer_horizon},
                                {"fingerprint", registration.fingerprint}},
                               {{"registration_id", registration.id}});
}

Registration plan_again(Source& source, const Registration& old, const TableShape& table) {
  Strings columns;
  for (const RegisteredColumn& column : old.columns) {
    if (column.replicated() && !column.retired()) columns.push_back(column.name);
  }
  Registration planned = plan_registration(*source.engine, table, old.options, columns);
  planned.disable_refresh = old.disable_refresh;
  return planned;
}

}  // namespace synchpoint::capture
