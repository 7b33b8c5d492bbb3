#include "common/source/register_store.hpp"

#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/layout.hpp"
#include "common/control/views.hpp"
#include "common/db/dialect.hpp"
#include "common/source/cd_layout.hpp"
#include "common/source/change_store.hpp"
#include "common/source/restart.hpp"

namespace synchpoint::capture {
namespace {

std::string cd_prefix(const Connection& store) {
  const TableName start = store.control_table("cd_");
  // Without a schema of their own they stand among the user's tables.
  return start.schema.empty() ? start.table : "cd_";
}

TableName unused_cd_name(Source& source, const TableName& table) {
  Connection& store = source.store();
  TableName name = store.control_table("register");
  // Room is left for the engine to name the key and the row's array type after it.
  const size_t longest = source.engine->max_name_bytes() - 8;
  Strings taken;
  do {
    name.table = taken.emplace_back(unused_name(cd_prefix(store) + table.table, longest, taken));
  } while (store.name_is_taken(name));
  return name;
}

}  // namespace

void create_capture_tables(Connection& source) {
  for (const char* script : {"register_tables.sql", "capture_tables.sql", "master_tables.sql"})
    ControlTables(source).run_script(script);
  change_store(source)->install();
}

void drop_capture_tables(Connection& source) {
  const ControlTables control(source);
  drop_views(source, "source_views.sql");
  change_store(source)->uninstall();
  for (const char* table :
       {"restart", "cascades", "capcommit", "regrules", "reg_left_out", "capparms", "capmon",
        "captrace", "uploads", "conflicts", "unsettled", "row_times"})
    control.execute(fmt::format("DROP TABLE IF EXISTS {{{}}}", table));
  if (control.exists("register")) control.remove("register", {{"global_record", true}});
  drop_unused_register(source);
}

void make_cd_table(Source& source, Registration& planned) {
  planned.cd = unused_cd_name(source, planned.source);
  change_store(source.store())->add_table(*source.engine, planned);
}

void drop_stray_cd_tables(Connection& source) {
  if (source.dialect().ddl_is_transactional()) return;
  const Registrations all = capture_is_installed(source) ? read_register(source) : Registrations();
  for (const std::string& name : source.tables_beside_control()) {
    if (name.starts_with(cd_prefix(source)) && !any_of(all, [&name](const auto& entry) {
          return to_lower(entry.second.cd.table) == to_lower(name);
        })) {
      source.execute("DROP TABLE IF EXISTS " + quote(name));
    }
  }
}

Strings create_registration(Source& source, Registration& planned) {
  Connection& connection = source.store();
  planned.id = static_cast<int>(raise_register_level(connection));
  if (connection.dialect().ddl_is_transactional()) make_cd_table(source, planned);

  const auto prefix = planned.options.before_images ? std::optional(kBeforePrefix) : std::nullopt;
  ControlTables(connection)
      .insert("register", {{"registration_id", planned.id},
                           {"source_owner", planned.source.schema},
                           {"source_table", planned.source.table},
                           {"cd_owner", planned.cd.schema},
                           {"cd_table", planned.cd.table},
                           {"disable_refresh", planned.disable_refresh ? 1 : 0},
                           {"conflict_level", planned.detects_conflicts ? 1 : 0},
                           {"recapture", planned.recapture},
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
  change_store(source)->drop_table(registration);
  const ControlTables control(source);
  control.remove("regcols", {{"registration_id", registration.id}});
  control.remove("register", {{"registration_id", registration.id}});
}

Registration plan_again(Source& source, const Registration& old, const TableShape& table) {
  Strings columns;
  for (const RegisteredColumn& column : old.columns) {
    if (column.replicated() && !column.retired()) columns.push_back(column.name);
  }
  Registration planned = plan_registration(*source.engine, table, old.options, columns);
  planned.keep_settings_of(old);
  planned.row_detail = old.row_detail;
  if (planned.has_before_images()) add_before_images(*source.engine, planned);
  return planned;
}

}  // namespace synchpoint::capture
