#include "apply/engines/postgresql/schema_objects.hpp"

#include <map>

#include "common/base/embedded_sql.hpp"
#include "common/base/json.hpp"
#include "common/base/ranges.hpp"
#include "common/base/stop.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/postgresql/session.hpp"

namespace synchpoint::apply {
namespace {

constexpr const char* kBarePath = "pg_catalog, pg_temp";

// One row of those queries, as JSON. A field that it lacks is like one that is NULL.
class ObjectRow {
 public:
  explicit ObjectRow(const std::string& json) : row_(parse_json(json)) {}

  SchemaObject object(SchemaObject::Stage stage) const {
    using Role = SchemaObject::Role;
    static const std::map<std::string, Role> kRoles{{"", Role::None},
                                                    {"holds rows", Role::HoldsRows},
                                                    {"restricts", Role::Restricts},
                                                    {"refers", Role::Refers},
                                                    {"computes", Role::Computes},
                                                    {"acts", Role::Acts},
                                                    {"reads tables", Role::ReadsTables},
                                                    {"guards", Role::Guards},
                                                    {"opens", Role::Opens}};
    const Strings home = list("home");
    SchemaObject object{
        .kind = text("kind"),
        .name = text("name"),
        .bare_name = text("bare_name"),
        .home = home.empty() ? std::nullopt : std::optional(TableName{home[0], home[1]}),
        .subject = text("subject"),
        .stage = flag("is_of_table")    ? SchemaObject::Stage::Table
                 : flag("is_of_ground") ? SchemaObject::Stage::Ground
                                        : stage,
        .role = kRoles.at(text("role")),
        .is_planned = flag("is_planned"),
        .is_vacant = flag("is_vacant"),
        .is_stand_in = flag("is_stand_in"),
        .is_part_of_table = text("kind") == "generation of" || text("kind").starts_with("parent "),
        .text = text("text"),
        .create = list("create"),
        .alter = list("alter"),
        .drop = list("drop"),
        .may_cascade = flag("may_cascade"),
        .quiet_create = list("quiet_create"),
        .wake = list("wake"),
        .is_suspendable = flag("is_suspendable"),
        .quieten = list("quieten")};
    if (object.text.empty()) object.text = join(object.create, "; ");
    return object;
  }

 private:
  Strings list(const char* name) const {
    const auto field = row_.find(name);
    if (field == row_.end() || field->is_null()) return {};
    return field->is_array() ? field->get<Strings>() : Strings{field->get<std::string>()};
  }
  std::string text(const char* name) const { return join(list(name), ""); }
  bool flag(const char* name) const { return row_.contains(name) && row_.at(name) == true; }

  nlohmann::json row_;
};

// A JSON object: by the OID of a table, the replica identity that Capture has replaced.
std::string former_identities(Connection& database) {
  Connection& store = database.store();
  if (!store.query_flag(
          "SELECT has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(c.oid, "
          "'SELECT') FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = "
          "? AND relname = 'ibmsnap_register'",
          {store.control_table("").schema}))
    return "{}";
  return store
      .query_value(ControlTables(store).expand(
                       "SELECT jsonb_object_agg(part ->> 0, part -> 1 -> 'former_identity') FROM "
                       "{register}, jsonb_array_elements(CAST(nullif(fingerprint, '') AS jsonb) -> "
                       "'parts') AS part WHERE source_structure = 1 AND (SELECT is_distributed "
                       "FROM {register} WHERE registration_id = 0) = ?"),
                   {database.is_distributed()})
      .value_or("{}");
}

// Spelling a definition locks its table. A migration that takes those locks in another order must
// not be the one that fails, so this waits for less than the server takes to look for a deadlock,
// and keeps no lock.
Strings query_briefly(Connection& database, const std::string& query, const Params& params) {
  for (const Deadline patience(std::chrono::seconds(3));; pause_for(Duration(100))) {
    try {
      const Savepoint undone(database);
      database.query(
          "SELECT set_config('lock_timeout', '20ms', true), set_config('jit', 'off', true)");
      return database.query_column(query, params);
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Contention || patience.passed()) throw;
    }
  }
}

void read_objects(Connection& database, SchemaObjects& objects) {
  using Stage = SchemaObject::Stage;
  const std::string& common = embedded_sql("postgresql/objects/common.sql");
  for (const auto& [file, stage] : {std::pair{"ground", Stage::Ground},
                                    {"tables", Stage::Table},
                                    {"parts", Stage::Rest},
                                    {"database", Stage::Rest}}) {
    for (const std::string& query :
         split_script(embedded_sql(fmt::format("postgresql/objects/{}.sql", file)))) {
      const Params params = contains(query, '?') ? Params{former_identities(database)} : Params();
      for (const std::string& row : query_briefly(
               database, fmt::format("SELECT row_to_json(o) FROM ({}{}) AS o", common, query),
               params))
        objects.push_back(ObjectRow(row).object(stage));
    }
  }
}

}  // namespace

// The server's functions read the catalogue as it is now, so an object may go while it is read.
SchemaObjects read_postgresql_objects(Connection& database) {
  constexpr std::string_view kInternalError = "XX000";
  std::optional<Transaction> scope;
  if (!database.in_transaction()) scope.emplace(database, Access::Snapshot);
  SchemaObjects objects;
  try {
    postgresql::with_path(database, kBarePath, [&] { read_objects(database, objects); });
  } catch (const DatabaseError& error) {
    if (error.sqlstate() != kInternalError && error.sqlstate() != "42P01") throw;
    throw TryLater("the schema of {} changed while it was read: {}", database.address().label(),
                   error.what());
  }
  return objects;
}

std::vector<Sequence> read_postgresql_sequences(Connection& database) {
  const RowBatch rows = database.query(
      embedded_sql("postgresql/objects/common.sql") +
      "SELECT nspname, relname, deptype IS NULL, seqincrement, seqmin, seqmax, seqcycle, "
      "has_schema_privilege(relnamespace, 'USAGE') AND has_sequence_privilege(seqrelid, 'SELECT') "
      "FROM rel JOIN space ON space.oid = relnamespace JOIN sequence_options ON seqrelid = rel.oid "
      "JOIN pg_sequence USING (seqrelid) ORDER BY 1, 2");
  return map_to(rows, [&database](Row row) {
    Fields fields(row);
    Sequence sequence{fields.table_name(), fields.flag(),    fields.integer(),
                      fields.integer(),    fields.integer(), fields.flag()};
    if (!fields.flag()) return sequence;
    const RowBatch state =
        database.query("SELECT last_value, is_called FROM " + quote(sequence.name));
    Fields of_state(state[0]);
    sequence.state = {of_state.integer(), of_state.flag()};
    return sequence;
  });
}

std::string for_version_18(const std::string& statement) {
  return replace_all(replace_all(statement, "/*18 ", ""), " 18*/", "");
}

void run_as_dumped(Connection& database, const Strings& statements) {
  database.execute("SET LOCAL check_function_bodies = off");
  const bool is_18 =
      parse_integer(database.query_value("SHOW server_version_num").value()) >= 180000;
  // A materialized view's functions look for names as they would for its user.
  const bool fills_view = any_of(statements, [](const std::string& statement) {
    return statement.starts_with("CREATE MATERIALIZED") || statement.starts_with("REFRESH");
  });
  postgresql::with_path(
      database, fills_view ? database.query_value("SHOW search_path").value_or("") : kBarePath,
      [&] {
        for (const std::string& statement : statements)
          database.execute(is_18 ? for_version_18(statement) : statement);
      });
}

}  // namespace synchpoint::apply
