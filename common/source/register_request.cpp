#include "common/source/register_request.hpp"

#include "common/base/ranges.hpp"
#include "common/control/layout.hpp"
#include "common/db/dialect.hpp"
#include "common/source/cd_layout.hpp"
#include "common/source/register_editor.hpp"
#include "common/source/register_store.hpp"

namespace synchpoint::capture {
namespace {

Registrations registered_ccds(Source& source) {
  try {
    if (open_control_tables(*source.connection, Side::Source))
      return read_ccd_register(*source.connection);
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;  // check_server() has reported it
  }
  return {};
}

std::vector<TableName> select_tables(Source& source, const TableSelection& selection,
                                     Findings& findings) {
  const std::vector<SourceTable> tables = source.engine->user_tables();
  const TableFinder finder(map_to(tables, &SourceTable::name), source.engine->search_path());
  const std::string remedy = "Views and other databases' tables cannot be registered.";
  std::vector<TableName> chosen = finder.select(selection, "table", remedy);
  const auto named = map_to(selection.tables, [&](auto& typed) { return finder.find(typed); });
  const Registrations ccds = registered_ccds(source);
  std::erase_if(chosen, [&](const TableName& name) {
    if (find_registration(ccds, name) != nullptr) {
      if (!contains(named, name)) return true;
      throw UsageError(
          "{} is a CCD, which needs no Capture. If it is complete, subscribe to it as it is.",
          to_string(name));
    }
    const SourceTable& table = *find_by(tables, &SourceTable::name, name);
    if (contains(named, name)) return false;
    if (table.implied && table.unfit)
      findings.push_back(
          {Finding::Severity::Warning, to_string(name) + " is left out: it " + *table.unfit});
    return !table.implied || table.unfit.has_value();
  });
  return chosen;
}

Strings resolve_columns(const TableShape& table, const std::string& typed_list) {
  const Strings known = map_to(table.columns, &Column::name);
  Strings columns;
  for (const TypedName& typed : parse_names(typed_list, ',')) {
    const std::string* name = resolve_name(typed, known);
    if (name == nullptr) {
      throw UsageError("{} has no column {}.{}", to_string(table.name), typed.text,
                       suggestion(typed.text, map_to(known, spell)));
    }
    columns.push_back(*name);
  }
  const UniqueKey* key = table.identifying_key();
  for (const std::string& part : key != nullptr ? key->columns : Strings()) {
    if (contains(columns, part)) continue;
    throw UsageError("--columns must include {}, which is in the key of {}", spell(part),
                     to_string(table.name));
  }
  return columns;
}

// Apply computes a generated column from the CD row, which must hold what it is made of.
void require_inputs_of_generated_columns(Connection& source, const Registration& planned) {
  Strings stored;
  for (const RegisteredColumn& column : planned.columns) {
    if (column.cd_column) stored.push_back(column.name);
  }
  for (const RegisteredColumn& column : planned.columns) {
    if (!column.generation || planned.options.all_columns) continue;
    try {
      source.query(fmt::format("SELECT {} FROM (SELECT {} FROM {} WHERE 1 = 0) t",
                               *column.generation, quote_list(stored), quote(planned.source)));
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Undefined) throw;
      throw UsageError("--columns must include what {} is generated from: {}", spell(column.name),
                       *column.generation);
    }
  }
}

Strings replicated_columns(const Registration& registration) {
  Strings names;
  for (const RegisteredColumn& column : registration.columns) {
    if (column.replicated() && !column.retired()) names.push_back(column.name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

// Registrations by the ids of their tables.
using TableIds = std::map<int64_t, int>;

// Whether the register has another name for the table, or another table under its name.
bool is_misnamed(Source& source, const TableName& name, const Registrations& existing,
                 const TableIds& by_table_id) {
  const auto same_table = by_table_id.find(source.engine->table_id(name).value_or(-1));
  if (same_table != by_table_id.end()) return existing.at(same_table->second).source != name;
  const Registration* holder = find_registration(existing, name);
  return holder != nullptr && holder->holds_name();
}

std::map<int, TableName> present_names(Source& source, const TableIds& by_table_id) {
  std::map<int, TableName> names;
  for (const SourceTable& table : source.engine->user_tables()) {
    const auto found = by_table_id.find(source.engine->table_id(table.name).value_or(-1));
    if (found != by_table_id.end()) names[found->second] = table.name;
  }
  return names;
}

PlannedTable plan_table(Source& source, const RegisterRequest& request, const TableName& name,
                        const Registrations& existing, const TableIds& by_table_id) {
  const auto table = source.connection->describe_source(name);
  const auto table_id = source.engine->table_id(name);
  if (!table || !table_id) throw TryLater("{} was dropped just now", to_string(name));
  PlannedTable plan{
      plan_registration(*source.engine, *table, request.options,
                        request.columns ? resolve_columns(*table, *request.columns) : Strings())};
  require_inputs_of_generated_columns(*source.connection, plan.registration);

  const auto same_table = by_table_id.find(*table_id);
  const Registration* old = same_table != by_table_id.end() ? &existing.at(same_table->second)
                                                            : find_predecessor(existing, name);
  if (old == nullptr) return plan;
  const bool asks_nothing = request.options == RegistrationOptions();
  if (same_table == by_table_id.end() || old->state == RegistrationState::Stopped) {
    if (asks_nothing) plan.registration = plan_again(source, *old, *table);
    plan.registration.keep_settings_of(*old);
    if (old->source != name) return plan;
    plan.registration.former_names = old->former_names;
    plan.replaces = *old;
    return plan;
  }
  const bool same_columns = request.options.all_columns ||
                            replicated_columns(*old) == replicated_columns(plan.registration);
  if (!asks_nothing && (old->options != request.options || !same_columns)) {
    throw UsageError(
        "{0} is registered with other options. To change them, run 'synchpoint-capture unregister "
        "--force {1}' and register it again; its targets are then refreshed. A member that needs "
        "before images gets them without that.",
        to_string(name), shell_word(to_string(name)));
  }
  return {.registration = plan_again(source, *old, *table), .already_registered = true};
}

}  // namespace

const Registration* find_predecessor(const Registrations& all, const TableName& name) {
  const Registration* found = find_registration(all, name);
  if (found != nullptr) return found;
  for (const auto& [id, registration] : all) {
    if (contains(registration.former_names, name)) found = &registration;
  }
  return found;
}

RegisterPlan plan_request(Source& source, const RegisterRequest& request) {
  require_no_own_capture(*source.connection);
  RegisterPlan plan{.findings = source.engine->check_server()};
  if (request.selection.empty()) return plan;

  Registrations existing;
  try {
    if (capture_is_installed(*source.connection)) {
      existing = read_whole_register(source.store());
    }
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;  // check_server() has reported it
  }
  TableIds by_table_id;
  for (const auto& [id, registration] : existing) {
    if (registration.state == RegistrationState::Dropped) continue;
    by_table_id[source.engine->table_id(registration)] = id;
  }
  const std::vector<TableName> names = select_tables(source, request.selection, plan.findings);
  if (any_of(names, [&](auto& name) { return is_misnamed(source, name, existing, by_table_id); })) {
    plan.renames = present_names(source, by_table_id);
    for (const auto& [id, name] : with_displaced(existing, plan.renames))
      existing.at(id).rename(name);
  }
  for (const TableName& name : names) {
    const PlannedTable& table =
        plan.tables.emplace_back(plan_table(source, request, name, existing, by_table_id));
    const Findings found = source.engine->check_table(table.registration);
    plan.findings.insert(plan.findings.end(), found.begin(), found.end());
    if (!table.registration.key().empty()) continue;
    plan.findings.push_back(
        {Finding::Severity::Warning,
         fmt::format("{0} has no key, so each update and delete searches its targets. To mend "
                     "that: ALTER TABLE {0} ADD PRIMARY KEY (...);",
                     to_string(name))});
  }
  return plan;
}

}  // namespace synchpoint::capture
