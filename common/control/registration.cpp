#include "common/control/registration.hpp"

#include <fmt/core.h>
#include <algorithm>

#include <array>
#include "common/base/error.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/row_mapper.hpp"
#include "common/control/rule.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint {
namespace {

// A row of ibmsnap_regcols.
struct ColumnRow {
  int registration_id = 0;
  RegisteredColumn column;
};

void regcols_columns(RowMapper& column, ColumnRow& row) {
  RegisteredColumn& each = row.column;
  column("registration_id", row.registration_id);
  column("colno", each.number);
  column("column_id", each.id);
  column("column_name", each.name);
  column("former_name", each.former_name);
  column(
      "column_type", each.type, [](const ColumnType& type) { return to_json(type); },
      column_type_from_json);
  column("generation", each.generation);
  column("key_position", each.key_position);
  column("cd_column", each.cd_column);
  column("before_column", each.before_column);
  column("last_synchpoint", each.last_synchpoint);
  column("initial_value", each.initial_value);
  column("initial_commitseq", each.initial_commitseq);
  column("initial_intentseq", each.initial_intentseq);
  column("cd_field", each.cd_field);
  column("before_field", each.before_field);
}

// Those of ibmsnap_register that tables and CCDs both have.
void register_columns(RowMapper& column, Registration& each) {
  column("registration_id", each.id);
  column("source_owner", each.source.schema);
  column("source_table", each.source.table);
  column("cd_owner", each.cd.schema);
  column("cd_table", each.cd.table);
  column("cd_old_synchpoint", each.cd_old_synchpoint);
  column("cd_new_synchpoint", each.cd_new_synchpoint);
  column("disable_refresh", each.disable_refresh);
  column("conflict_level", each.detects_conflicts);
  column("recapture", each.recapture);
  std::string before_prefix;
  column("before_img_prefix", before_prefix);
  each.options.before_images = !before_prefix.empty();
  column("chg_upd_to_del_ins", each.options.update_as_delete_insert);
  column("chgonly", each.options.skip_unchanged_rows);
  column("all_columns", each.options.all_columns);
  column("row_detail", each.row_detail, code_of, row_detail_coded);
  column("detail_obstacle", each.detail_obstacle);
  column("detail_refused", each.detail_is_refused);
  column("no_values_synchpoint", each.omissions.large_values);
  column("no_deleted_synchpoint", each.omissions.deleted_rows);
  column("no_images_synchpoint", each.omissions.before_images);
  column("deferrable_key", each.deferrable_key);
  column("state", each.state);
  column("state_info", each.state_info);
  column("shape_level", each.shape_level);
  column("reload_synchpoint", each.reload_synchpoint);
  column("reload_reason", each.reload_reason);
  column(
      "reload_scopes", each.reload_scopes, [](const ReloadScopes& scopes) { return scopes.json(); },
      [](const std::optional<std::string>& json) { return ReloadScopes(json); });
  column("cascade_synchpoint", each.cascade_synchpoint);
  column("reload_level", each.reload_level);
  column("gap_synchpoint", each.gap_synchpoint);
  column("gap_reason", each.gap_reason);
  column("writer_horizon", each.writer_horizon);
  column("former_names", each.former_names, tables_to_json, tables_from_json);
}

// A row for a table, or the global one.
struct TableRow : Registration {
  Position synchpoint;
  std::string recent_positions;
};

void table_columns(RowMapper& column, TableRow& each) {
  register_columns(column, each);
  column("synchpoint", each.synchpoint);
  column("recent_positions", each.recent_positions);
  TableName ccd;
  column("ccd_owner", ccd.schema);
  column("ccd_table", ccd.table);
  if (!ccd.table.empty()) each.internal_ccd = ccd;
}

// The fingerprint is long, and only Capture needs it.
void whole_table_columns(RowMapper& column, TableRow& each) {
  table_columns(column, each);
  column("fingerprint", each.fingerprint);
}

void ccd_columns(RowMapper& column, Registration& each) {
  register_columns(column, each);
  CcdFacts& ccd = each.ccd.emplace();
  column("ccd_old_synchpoint", each.cd_old_synchpoint);
  column("feed_id", ccd.feed);
  column("source_condensed", ccd.condensed);
  column("source_complete", ccd.complete);
  column("all_rows", ccd.all_rows);
  column("uow_columns", ccd.uow_columns);
  column("login_column", ccd.login_column);
  column("synchpoint", ccd.synchpoint);
  column("synchtime", ccd.synchtime);
  each.cd = each.source;
  if (!each.cd_new_synchpoint) each.cd_new_synchpoint = ccd.synchpoint;
}

// In the order in which recent_positions has them.
auto moving_positions(auto& each) {
  return std::array{&each.cd_new_synchpoint, &each.omissions.deleted_rows,
                    &each.omissions.large_values, &each.omissions.before_images,
                    &each.cascade_synchpoint};
}

// An entry is an id, and after colons the distance of each position that has moved: "7:0::3".
int id_in_entry(std::string_view entry) {
  return static_cast<int>(parse_integer(entry.substr(0, entry.find(':'))).value_or(0));
}

void take_recent_positions(const TableRow& global, Registrations& all) {
  for (const std::string& entry : split(global.recent_positions, ',')) {
    const Strings parts = split(entry, ':');
    const auto found = all.find(id_in_entry(entry));
    if (found == all.end()) continue;
    const auto positions = moving_positions(found->second);
    for (size_t index = 0; index < positions.size() && index + 1 < parts.size(); ++index) {
      if (const auto distance = parse_integer(parts[index + 1]))
        *positions.at(index) = Position{global.synchpoint.value - *distance};
    }
  }
}

Registrations read_tables(Connection& source, RowColumns<TableRow> columns) {
  constexpr int kTableStructure = 1;
  Registrations all;
  TableRow global;
  for (TableRow& row : read_records(ControlTables(source), "register", columns,
                                    {{"source_structure", kTableStructure}})) {
    if (row.id == 0) {
      global = std::move(row);
    } else {
      all[row.id] = std::move(static_cast<Registration&>(row));
    }
  }
  take_recent_positions(global, all);
  return all;
}

constexpr std::string_view kDetailCodes = "KVDB";

std::string displacement_mark(int id) { return fmt::format(" (former {})", id); }

}  // namespace

char code_of(RowDetail detail) { return kDetailCodes[static_cast<size_t>(detail)]; }

RowDetail row_detail_coded(char code) {
  if (const size_t at = kDetailCodes.find(code); at != std::string_view::npos)
    return static_cast<RowDetail>(at);
  throw Failure("a control table has the row_detail '{}', which is none of K, V, D and B", code);
}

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

void Registration::miss_cascades() {
  if (cascade_synchpoint > reload_synchpoint) {
    reload_synchpoint = cascade_synchpoint;
    reload_reason = kCascadeReason;
    reload_scopes = {};
  }
  if (cascade_synchpoint > gap_synchpoint) {
    gap_synchpoint = cascade_synchpoint;
    gap_reason = kCascadeReason;
  }
  cascade_synchpoint.reset();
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

Registrations read_register(Connection& source) { return read_tables(source, table_columns); }

Registrations read_ccd_register(Connection& source) {
  constexpr int kCcdStructure = 3;
  Registrations all;
  for (Registration& each : read_records(ControlTables(source), "register", ccd_columns,
                                         {{"source_structure", kCcdStructure}}))
    all[each.id] = std::move(each);
  return all;
}

Registrations read_whole_register(Connection& source) {
  Registrations all = read_tables(source, whole_table_columns);
  for (ColumnRow& row :
       read_records(ControlTables(source), "regcols", regcols_columns, {}, "ORDER BY colno")) {
    const auto owner = all.find(row.registration_id);
    if (owner != all.end()) owner->second.columns.push_back(std::move(row.column));
  }
  return all;
}

std::vector<RegisteredColumn> read_columns(Connection& source, int registration_id) {
  return map_to(read_records(ControlTables(source), "regcols", regcols_columns,
                             {{"registration_id", registration_id}}, "ORDER BY colno"),
                &ColumnRow::column);
}

void save_columns(Connection& source, const Registration& registration) {
  const ControlTables tables(source);
  tables.remove("regcols", {{"registration_id", registration.id}});
  tables.insert_all("regcols", map_to(registration.columns, [&](const RegisteredColumn& column) {
                      return values_of(regcols_columns, {registration.id, column});
                    }));
}

void save_registration(Connection& source, const Registration& registration) {
  using Its = Registration;
  ControlTables(source).update(
      "register",
      values_of(register_columns, registration, &Its::source, &Its::cd_new_synchpoint,
                &Its::row_detail, &Its::detail_obstacle, &Its::detail_is_refused, &Its::omissions,
                &Its::deferrable_key, &Its::state, &Its::state_info, &Its::shape_level,
                &Its::reload_synchpoint, &Its::reload_reason, &Its::reload_scopes,
                &Its::cascade_synchpoint, &Its::gap_synchpoint, &Its::gap_reason,
                &Its::writer_horizon, &Its::former_names) +
          ControlTables::Assignments{{"fingerprint", registration.fingerprint}},
      {{"registration_id", registration.id}});
}

std::string spell_recent_positions(const Registration& registration, Position since, Position now) {
  std::string entry = std::to_string(registration.id);
  for (const std::optional<Position>* position : moving_positions(registration)) {
    entry += ':';
    if (*position > since) entry += std::to_string(now.value - position->value().value);
  }
  return entry.substr(0, entry.find_last_not_of(':') + 1);
}

std::vector<int> recent_registrations(Connection& source) {
  std::vector<int> ids;
  for (const Row row :
       ControlTables(source).select("register", "recent_positions", {{"registration_id", 0}})) {
    for (const std::string& entry : split(row[0].value_or(""), ',')) {
      if (const int id = id_in_entry(entry); id != 0) ids.push_back(id);
    }
  }
  return ids;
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
