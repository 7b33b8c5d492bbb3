#include "common/control/registration.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "common/control/control_tables.hpp"
#include "common/control/rule.hpp"
#include "common/db/dialect.hpp"
#include "common/ranges.hpp"

namespace synchpoint {
namespace {

constexpr std::string_view kColumnFields =
    "colno, column_id, column_name, former_name, column_type, generation, key_position, "
    "cd_column, before_column, last_synchpoint, registration_id";

RegisteredColumn read_column(Fields& fields) {
  return {.number = fields.small_integer(),
          .id = fields.small_integer(),
          .name = fields.text(),
          .former_name = fields.optional(&Fields::text),
          .type = column_type_from_json(fields.text()),
          .generation = fields.optional(&Fields::text),
          .key_position = fields.small_integer(),
          .cd_column = fields.optional(&Fields::text),
          .before_column = fields.optional(&Fields::text),
          .last_synchpoint = fields.optional(&Fields::position)};
}

constexpr std::string_view kRegisterFields =
    "registration_id, source_owner, source_table, cd_owner, cd_table, cd_old_synchpoint, "
    "cd_new_synchpoint, disable_refresh, conflict_level, recapture, before_img_prefix, "
    "chg_upd_to_del_ins, chgonly, "
    "all_columns, deferrable_key, state, state_info, shape_level, reload_synchpoint, "
    "reload_reason, reload_level, gap_synchpoint, gap_reason, writer_horizon, former_names";

Registration read_registration(Fields& fields) {
  return {.id = fields.small_integer(),
          .source = fields.table_name(),
          .cd = fields.table_name(),
          .cd_old_synchpoint = fields.optional(&Fields::position),
          .cd_new_synchpoint = fields.optional(&Fields::position),
          .disable_refresh = fields.flag(),
          .detects_conflicts = fields.flag(),
          .recapture = fields.flag(),
          .options = {!fields.text().empty(), fields.flag(), fields.flag(), fields.flag()},
          .deferrable_key = fields.flag(),
          .state = fields.code<RegistrationState>(),
          .state_info = fields.optional(&Fields::text),
          .shape_level = fields.small_integer(),
          .reload_synchpoint = fields.optional(&Fields::position),
          .reload_reason = fields.optional(&Fields::text),
          .reload_level = fields.small_integer(),
          .gap_synchpoint = fields.optional(&Fields::position),
          .gap_reason = fields.optional(&Fields::text),
          .writer_horizon = fields.optional(&Fields::text),
          .former_names = tables_from_json(fields.optional(&Fields::text))};
}

Registrations read_rows(Connection& source, std::string_view fingerprint) {
  Registrations all;
  for (const Row row : ControlTables(source).select(
           "register", fmt::format("{}, {}, ccd_owner, ccd_table", kRegisterFields, fingerprint),
           {{"global_record", false}, {"source_structure", 1}})) {
    Fields fields(row);
    Registration registration = read_registration(fields);
    registration.fingerprint = fields.text();
    if (TableName ccd = fields.table_name(); !ccd.table.empty())
      registration.internal_ccd = std::move(ccd);
    const int id = registration.id;
    all.emplace(id, std::move(registration));
  }
  return all;
}

std::string displacement_mark(int id) { return fmt::format(" (former {})", id); }

}  // namespace

TableName Registration::displaced_name() const {
  return {source.schema, source.table + displacement_mark(id)};
}

bool Registration::is_displaced() const { return source.table.ends_with(displacement_mark(id)); }

void Registration::rename(const TableName& name) {
  if (!is_displaced() && !contains(former_names, source)) former_names.push_back(source);
  std::erase(former_names, name);
  source = name;
  ++shape_level;
}

Strings Registration::key() const {
  Strings names;
  for (const RegisteredColumn& column : columns) {
    if (column.retired() || column.key_position == 0) continue;
    names.resize(std::max<size_t>(names.size(), column.key_position));
    names[column.key_position - 1] = column.name;
  }
  return names;
}

const RegisteredColumn* Registration::live_column(int column_id) const {
  for (const RegisteredColumn& column : columns) {
    if (column.id == column_id && !column.retired()) return &column;
  }
  return nullptr;
}

Registrations read_register(Connection& source) { return read_rows(source, "''"); }

std::vector<RegisteredColumn> read_columns(Connection& source, int registration_id) {
  std::vector<RegisteredColumn> columns;
  for (const Row row : ControlTables(source).select(
           "regcols", kColumnFields, {{"registration_id", registration_id}}, "ORDER BY colno")) {
    Fields fields(row);
    columns.push_back(read_column(fields));
  }
  return columns;
}

void save_columns(Connection& source, const Registration& registration) {
  const Strings names{"registration_id", "colno",         "column_id",      "column_name",
                      "former_name",     "column_type",   "generation",     "key_position",
                      "cd_column",       "before_column", "last_synchpoint"};
  RowBatch rows(names.size());
  for (const RegisteredColumn& column : registration.columns) {
    add_row(rows, {registration.id, column.number, column.id, column.name, column.former_name,
                   to_json(column.type), column.generation, column.key_position, column.cd_column,
                   column.before_column, column.last_synchpoint});
  }
  ControlTables(source).remove("regcols", {{"registration_id", registration.id}});
  source.insert({quote(source.dialect().control_table("regcols")), names}, rows);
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
                                {"former_names", tables_to_json(registration.former_names)},
                                {"fingerprint", registration.fingerprint}},
                               {{"registration_id", registration.id}});
}

Registrations read_ccd_register(Connection& source) {
  Registrations all;
  for (const Row row : ControlTables(source).select(
           "register",
           fmt::format(
               "{}, ccd_old_synchpoint, feed_id, source_condensed, source_complete, all_rows, "
               "uow_columns, synchpoint, synchtime",
               kRegisterFields),
           {{"source_structure", 3}})) {
    Fields fields(row);
    Registration registration = read_registration(fields);
    registration.cd = registration.source;
    registration.cd_old_synchpoint = fields.optional(&Fields::position);
    registration.ccd = {fields.text(),
                        fields.flag(),
                        fields.flag(),
                        fields.flag(),
                        fields.flag(),
                        fields.optional(&Fields::position),
                        fields.optional(&Fields::time)};
    if (!registration.cd_new_synchpoint)
      registration.cd_new_synchpoint = registration.ccd->synchpoint;
    const int id = registration.id;
    all.emplace(id, std::move(registration));
  }
  return all;
}

Registrations read_whole_register(Connection& source) {
  Registrations all = read_rows(source, "fingerprint");
  for (const Row row :
       ControlTables(source).select("regcols", kColumnFields, {}, "ORDER BY colno")) {
    Fields fields(row);
    RegisteredColumn column = read_column(fields);
    const auto owner = all.find(fields.small_integer());
    if (owner != all.end()) owner->second.columns.push_back(std::move(column));
  }
  return all;
}

const Registration* find_registration(const Registrations& all, const TableName& source) {
  for (const auto& [id, registration] : all) {
    if (registration.source == source) return &registration;
  }
  return nullptr;
}

std::vector<TableName> source_names(const Registrations& all) {
  std::vector<TableName> names;
  for (const auto& [id, registration] : all) names.push_back(registration.source);
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace synchpoint
