#include "apply/engines/sqlite/schema_objects.hpp"

#include "apply/engines/sqlite/table_rebuild.hpp"
#include "apply/ports/schema_engine.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

constexpr std::string_view kSetAside = " RENAME TO ibmsnap_rebuilt";

// The old table steps aside, since renaming the new one would change its text.
Strings remaking(Connection& file, const std::string& table, const std::string& create) {
  const Strings stored =
      file.query_column("SELECT name FROM pragma_table_xinfo(?) WHERE hidden = 0", {table});
  const auto of_old = [](const std::string& column) { return "old." + quote(column); };
  return {"ALTER TABLE " + quote(table) + std::string(kSetAside), create,
          fmt::format("INSERT OR ABORT INTO {} ({}) SELECT {} FROM ibmsnap_rebuilt AS old",
                      quote(table), quote_list(stored), join(stored, ", ", of_old)),
          "DROP TABLE ibmsnap_rebuilt"};
}

SchemaObject read_object(Connection& file, Fields fields) {
  using Role = SchemaObject::Role;
  SchemaObject object{.kind = fields.text()};
  object.bare_name = fields.text();
  object.name = spell(object.bare_name);
  object.text = fields.text();
  if (const auto table = fields.optional(&Fields::text)) object.home = {"", *table};
  object.create = {object.text};
  object.drop = {
      fmt::format("DROP {} IF EXISTS {}", to_upper(object.kind), quote(object.bare_name))};
  const std::vector<Token> tokens = sqlite_tokens(object.text);
  if (tokens.at(1).is("virtual")) {  // whose rows no trigger sees
    return {.kind = "virtual table",
            .name = object.name,
            .bare_name = object.bare_name,
            .role = Role::Computes};
  }
  if (object.kind == "table") {
    object.stage = SchemaObject::Stage::Table;
    object.role = Role::HoldsRows;
    object.is_planned = true;
    object.alter = remaking(file, object.bare_name, object.text);
    object.drop.clear();
  } else if (object.kind == "index") {
    const bool is_unique = tokens[1].is("unique");
    const bool may_be_key =
        is_unique && !file.query_flag("SELECT 1 FROM pragma_table_info(?) WHERE pk",
                                      {object.home.value().table});
    object.stage = may_be_key ? SchemaObject::Stage::Table : SchemaObject::Stage::Rest;
    object.role = is_unique && !may_be_key ? Role::Restricts : Role::None;
    object.is_planned = true;
    object.is_stand_in = is_our_own(object.bare_name);
  } else if (object.kind == "trigger") {
    object.role = Role::Acts;
    object.is_planned = object.text.find(kStampMark) != std::string::npos;
    object.is_suspendable = true;
    object.quiet_create = {"SELECT 1"};
    object.wake = {object.drop[0], object.text};
  } else {
    object.role = Role::ReadsTables;
  }
  return object;
}

}  // namespace

SchemaObjects read_sqlite_objects(Connection& file) {
  SchemaObjects objects;
  for (const Row row : file.query(
           "WITH t AS MATERIALIZED (SELECT name, type FROM pragma_table_list WHERE schema = "
           "'main') SELECT s.type, s.name, sql, CASE t.type WHEN 'table' THEN t.name END FROM "
           "sqlite_schema s JOIN t ON t.name = tbl_name COLLATE NOCASE "
           "WHERE sql IS NOT NULL AND t.type <> 'shadow' AND s.name NOT GLOB 'sqlite_*' AND "
           "tbl_name NOT GLOB 'ibmsnap_*' "
           "AND (s.name NOT GLOB 'ibmsnap_*' OR s.name GLOB 'ibmsnap_key_*') ORDER BY s.rowid"))
    objects.push_back(read_object(file, Fields(row)));
  // Applications keep the version of their schema there.
  for (const std::string name : {"user_version", "application_id"}) {
    const std::string value = file.query_value("PRAGMA " + name).value_or("0");
    const std::string setting = fmt::format("PRAGMA {} = {}", name, value);
    objects.push_back({.kind = "pragma",
                       .name = name,
                       .is_vacant = value == "0",
                       .text = setting,
                       .create = {setting},
                       .alter = {setting}});
  }
  return objects;
}

void run_keeping_companions(Connection& file, const Strings& statements) {
  Strings companions;
  if (statements.at(0).ends_with(kSetAside)) {
    companions = file.query_column(
        "SELECT sql FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND type <> 'table' AND "
        "sql IS NOT NULL",
        {sqlite_tokens(statements[0]).at(2).text});
  }
  // Otherwise the views and foreign keys would follow the old table. It holds until it is set
  // again.
  const auto set_legacy = [&file](bool is_on) {
    file.execute(fmt::format("PRAGMA legacy_alter_table = {}", is_on));
  };
  set_legacy(true);
  try {
    for (const std::string& statement : statements) file.execute(statement);
  } catch (const DatabaseError&) {
    set_legacy(false);
    throw;
  }
  set_legacy(false);
  for (const std::string& statement : companions) file.execute(statement);
}

}  // namespace synchpoint::apply
