#include "common/control/layout.hpp"

#include <array>
#include <filesystem>
#include <span>
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/pack_views.hpp"
#include "common/control/place.hpp"
#include "common/control/views.hpp"
#include "common/db/connection.hpp"
#include "common/db/dialect.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint {
namespace {

// The steps that bring the control tables of earlier releases to today's layout.

// A step of a target's migration, safe to repeat. Before members had doubts, only a set's latest
// validation named the tables that differed. Unless a refresh has followed it, they get their
// doubt.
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

// Empty if there is no such table.
Strings columns_of_table(Connection& database, const TableName& table) {
  const Dialect& dialect = database.dialect();
  if (!dialect.table_exists(database, table)) return {};
  return map_to(dialect.describe(database, table).value_or(TableShape()).columns,
                [](const Column& column) { return to_lower(column.name); });
}

std::string first_word(std::string_view text) {
  return std::string(text.substr(0, text.find_first_of(" (")));
}

// The columns of a CREATE TABLE of our scripts. Each begins a line, and its name is in lower case.
Strings column_definitions(const std::string& statement) {
  const size_t start = statement.find("(\n") + 2;
  const std::string body = statement.substr(start, statement.rfind("\n)") - start);
  Strings definitions;
  for (const std::string& item : split(replace_all(body, ",\n", ";"), ';')) {
    const std::string_view definition = trim(item);
    const std::string name = first_word(definition);
    if (name == to_lower(name)) definitions.emplace_back(definition);
  }
  return definitions;
}

// The role that migrates may not be the one that runs, nor the one that watches.
void give_rights_of(Connection& database, const TableName& model, const TableName& added) {
  const auto query = database.dialect().own_sql("adopt_tables");
  if (!query) return;
  for (const std::string& statement : database.query_column(fmt::format(
           fmt::runtime(*query), fmt::arg("added", quote(added)), fmt::arg("model", quote(model)))))
    database.execute(statement);
}

// Adds the tables and columns of one of the scripts that the database lacks. A new table gets the
// rights of `model`.
void add_what_is_missing(Connection& database, std::string_view script, std::string_view model) {
  constexpr std::string_view kPrefix = "ibmsnap_";
  for (const std::string& statement : ControlTables(database).statements_of(script)) {
    const TableName table = database.control_table(
        first_word(std::string_view(statement).substr(statement.find(kPrefix) + kPrefix.size())));
    const Strings present = columns_of_table(database, table);
    if (present.empty()) {
      database.execute(statement);
      give_rights_of(database, database.control_table(model), table);
      continue;
    }
    for (const std::string& definition : column_definitions(statement)) {
      if (!contains(present, replace_all(first_word(definition), "\"", "")))
        database.execute(fmt::format("ALTER TABLE {} ADD {}", quote(table), definition));
    }
  }
}

// Runs the statements that a query of the engine's own gives, if it has that query.
void run_listed(Connection& database, std::string_view name) {
  const auto query = database.dialect().own_sql(name);
  for (const std::string& statement : query ? database.query_column(*query) : Strings())
    database.execute(statement);
}

void source_to_level_2(Connection& source) {
  add_what_is_missing(source, "register_tables.sql", "register");
  if (!ControlTables(source).exists("restart")) return;  // only CCDs make it a source
  add_what_is_missing(source, "capture_tables.sql", "register");
  add_what_is_missing(source, "uow_table.sql", "register");
  add_what_is_missing(source, "master_tables.sql", "register");
  run_listed(source, "to_level_2");
  if (source.dialect().packs_changes())
    pack_old_tables(source, std::bind_front(give_rights_of, std::ref(source)));
  for (const std::string& statement :
       split_script(source.dialect().own_sql("source_triggers").value_or("")))
    source.execute(statement);
  create_views(source, "source_views.sql");
  claim_place(source, Side::Source);
}

void target_to_level_2(Connection& target) {
  add_what_is_missing(target, "target_tables.sql", "subs_set");
  // The next cycle meets those tables again, and lists them in ibmsnap_subs_left_out.
  if (contains(columns_of_table(target, target.control_table("subs_rules")), "refusals"))
    ControlTables(target).execute("ALTER TABLE {subs_rules} DROP COLUMN refusals");
  carry_over_differences(target);
  create_views(target, "target_views.sql");
  claim_place(target, Side::Target);
}

constexpr std::array<Migration, 2> kMigrations{
    {{Side::Source, 2, source_to_level_2}, {Side::Target, 2, target_to_level_2}}};

std::span<const Migration> migrations() { return kMigrations; }

constexpr Duration kMigrationWait = std::chrono::minutes(1);

// The tables that have an arch_level. They count as missing until the first has a row.
Strings stamped_tables(Side side) {
  return side == Side::Source ? Strings{"register"} : Strings{"target", "subs_set"};
}

std::optional<int64_t> stored_level(Connection& connection, Side side) {
  std::optional<int64_t> highest;
  for (const std::string& table : stamped_tables(side)) {
    const RowBatch rows =
        connection.query("SELECT max(arch_level) FROM " + quote(connection.control_table(table)));
    highest = std::max(highest, Fields(rows[0]).optional(&Fields::integer));
  }
  return highest;
}

void migrate(Connection& connection, Side side, Layout layout) {
  // The second of two programs then finds nothing left to do.
  const auto lock = await_lock(connection, "migration", kMigrationWait);
  if (!lock) throw TryLater("another program is migrating {}", connection.address().label());
  Transaction transaction(connection);
  const auto stamp = [&](const std::string& level) {
    for (const std::string& table : stamped_tables(side)) {
      connection.execute(fmt::format("UPDATE {} SET arch_level = {}",
                                     quote(connection.control_table(table)), level));
    }
  };
  stamp("arch_level");  // waits for an older program's transaction
  const int64_t from = stored_level(connection, side).value_or(0);
  require_known_level(connection, from, layout);
  if (from == layout.level) return;
  for (const Migration& step : layout.migrations) {
    if (step.side == side && step.to_level > from) step.run(connection);
  }
  transaction.end_of_ddl();
  stamp(std::to_string(layout.level));
  transaction.commit();
  log::info("migrated the control tables of {} from level {} to {}", connection.address().label(),
            from, layout.level);
}

// Apply edits the register of a target that is a source too, amid transactions of its own. It may
// have no rights on one that is only Capture's.
void migrate_source_side(Connection& target, Layout layout) {
  try {
    open_control_tables(target, Side::Source, layout);
  } catch (const Error& error) {
    if (error.code() != ExitCode::Usage) throw;
    log::debug("{}", error.what());
  }
}

}  // namespace

Layout current_layout() { return {kLayoutLevel, migrations()}; }

void require_known_level(const Connection& connection, int64_t level, Layout layout) {
  if (level <= layout.level) return;
  throw UsageError(
      "the control tables of {} have layout level {}, which is newer than this program's {}. "
      "Upgrade Synchpoint on this host.",
      connection.address().label(), level, layout.level);
}

bool open_control_tables(Connection& connection, Side side, Layout layout) {
  const Dialect& dialect = connection.dialect();
  if (!dialect.table_exists(connection, connection.control_table(stamped_tables(side).front()))) {
    return false;
  }
  const auto level = stored_level(connection, side);
  if (!level) return false;
  require_known_level(connection, *level, layout);
  if (*level == layout.level) return true;
  if (side == Side::Target) migrate_source_side(connection, layout);
  try {
    migrate(connection, side, layout);
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;
    throw UsageError(
        "the control tables of {} are of an earlier release, and this login may not alter them: "
        "{}. Run this release's 'synchpoint-{} status' once as their owner.",
        connection.address().label(), error.what(), side == Side::Source ? "capture" : "apply");
  }
  return true;
}

Tenant tenant_of(Connection& database) {
  const ControlTables control(database);
  if (!control.exists("restart")) {
    open_control_tables(database, Side::Source);  // those of CCDs
    return Tenant::None;
  }
  if (!open_control_tables(database, Side::Source)) return Tenant::None;
  const RowBatch rows = control.select("register", "is_distributed", {{"registration_id", 0}});
  return rows.empty() ? Tenant::None : Fields(rows[0]).flag() ? Tenant::Guest : Tenant::Own;
}

bool capture_is_installed(Connection& source) {
  const Tenant tenant = tenant_of(source.store());
  if (tenant == Tenant::Guest && !source.store().is_remote_store()) {
    throw UsageError(
        "{} is a distribution database, and its control tables are another source's. Give that "
        "source with --source, and this with --distribution. To be a source itself, it needs a "
        "distribution database of its own.",
        source.address().label());
  }
  return tenant != Tenant::None;
}

void require_no_own_capture(Connection& source) {
  if (!source.is_distributed() || !ControlTables(source).exists("restart") ||
      tenant_of(source) != Tenant::Own)
    return;
  throw UsageError(
      "{} has control tables of its own. Leave out --distribution, or move them there with "
      "'synchpoint-capture distribute'.",
      source.address().label());
}

void require_source_tables(Connection& source) {
  if (capture_is_installed(source)) return;
  const std::string& label = source.address().label();
  const auto distribution = distribution_label(source.address());
  if (!distribution) {
    throw UsageError(
        "no table of {0} is registered. If it has a distribution database, give that with "
        "--distribution. To register all its tables, run: synchpoint-capture register --source {1} "
        "--all",
        label, shell_word(label));
  }
  require_no_own_capture(source);
  throw UsageError(
      "{1} has no control tables for {0} that this login may read. If it lacks the rights, grant "
      "it SELECT on them, and on PostgreSQL USAGE on their schema. If the source has a new "
      "address, run 'synchpoint-capture moved'. If they were lost, there is a gap. To begin anew, "
      "run: synchpoint-capture register --source {2} --distribution {3} --all",
      label, *distribution, shell_word(label), shell_word(*distribution));
}

void drop_unused_register(Connection& connection) {
  const ControlTables control(connection);
  if (control.exists("restart")) return;
  if (control.exists("register") &&
      !control.select("register", "1", {{"source_structure", 3}, {"source_complete", true}})
           .empty())
    return;
  for (const char* table : {"register", "regcols", "pruncntl", "prune_set"}) {
    if (control.exists(table)) control.execute(fmt::format("DROP TABLE {{{}}}", table));
  }
}

void remove_leftovers(Connection& connection) {
  const Dialect& dialect = connection.dialect();
  const std::string schema = connection.control_table("").schema;
  if (any_of(dialect.tables_beside_control(connection), [&schema](const std::string& name) {
        return !schema.empty() || name.starts_with("ibmsnap_");
      }))
    return;
  if (connection.address().scheme() == Address::Scheme::Sqlite) {
    std::error_code ignored;
    std::filesystem::remove(connection.address().location() + "-synchpoint.lock", ignored);
  }
  if (schema.empty()) return;
  const std::string statement = "DROP SCHEMA IF EXISTS " + schema;
  try {
    connection.execute(statement);
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    log::warning("the schema {} stays: {}. Its owner can still run: {};", schema, error.what(),
                 statement);
  }
}

}  // namespace synchpoint
