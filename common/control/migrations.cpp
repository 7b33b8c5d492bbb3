#include "common/control/migrations.hpp"

#include <array>

#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/place.hpp"
#include "common/control/views.hpp"
#include "common/db/connection.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint {
namespace {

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
  const Dialect& dialect = database.dialect();
  for (const std::string& statement : ControlTables(database).statements_of(script)) {
    const TableName table = dialect.control_table(
        first_word(std::string_view(statement).substr(statement.find(kPrefix) + kPrefix.size())));
    const Strings present = columns_of_table(database, table);
    if (present.empty()) {
      database.execute(statement);
      give_rights_of(database, dialect.control_table(model), table);
      continue;
    }
    for (const std::string& definition : column_definitions(statement)) {
      if (!contains(present, replace_all(first_word(definition), "\"", "")))
        database.execute(fmt::format("ALTER TABLE {} ADD {}", quote(table), definition));
    }
  }
}

void source_to_level_2(Connection& source) {
  add_what_is_missing(source, "register_tables.sql", "register");
  if (!ControlTables(source).exists("restart")) return;  // only CCDs make it a source
  add_what_is_missing(source, "capture_tables.sql", "register");
  create_views(source, "source_views.sql");
  claim_place(source, Side::Source);
}

void target_to_level_2(Connection& target) {
  add_what_is_missing(target, "target_tables.sql", "subs_set");
  // The next cycle meets those tables again, and lists them in ibmsnap_subs_left_out.
  if (contains(columns_of_table(target, target.dialect().control_table("subs_rules")), "refusals"))
    ControlTables(target).execute("ALTER TABLE {subs_rules} DROP COLUMN refusals");
  carry_over_differences(target);
  create_views(target, "target_views.sql");
  claim_place(target, Side::Target);
}

constexpr std::array<Migration, 2> kMigrations{
    {{Side::Source, 2, source_to_level_2}, {Side::Target, 2, target_to_level_2}}};

}  // namespace

std::span<const Migration> migrations() { return kMigrations; }

}  // namespace synchpoint
