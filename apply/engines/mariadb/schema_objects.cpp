#include "apply/engines/mariadb/schema_objects.hpp"

#include "apply/engines/mariadb/table_objects.hpp"
#include "apply/ports/schema.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/mariadb/catalog.hpp"
#include "common/engines/mariadb/dialect.hpp"

namespace synchpoint::apply {
namespace {

// A view or a stored program, with the settings under which it was made and will run.
struct Shown {
  std::string settings;
  std::string statement;

  Strings with(std::string other_statement) const { return {settings, std::move(other_statement)}; }
};

// The columns of a SHOW CREATE. Its last two settings follow the statement.
struct ShownColumns {
  size_t statement;
  std::optional<size_t> sql_mode;
  std::optional<size_t> time_zone;
};

// The server spells the head of an event, and MySQL that of a trigger, under our sql_mode, though
// they are to run under their own.
std::string with_backticks(const std::string& program) {
  std::string spelt;
  size_t done = 0;
  for (const Token& token : tokenize(program, {.backslash_escapes = true})) {
    if (token.is("schedule") || token.is("row")) break;
    if (token.kind != Token::Kind::Name) continue;
    spelt += program.substr(done, token.begin - done) + enquote(token.text, '`');
    done = token.end;
  }
  return spelt + program.substr(done);
}

class ObjectLister {
  using Role = SchemaObject::Role;
  using Stage = SchemaObject::Stage;

 public:
  explicit ObjectLister(Connection& database) : database_(database) {}

  SchemaObjects run() {
    add_collation();
    const RowBatch tables = database_.query(
        "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = "
        "DATABASE() AND table_type <> 'TEMPORARY' ORDER BY 1");
    for (const Row row : tables) {
      const std::string name = Fields(row).text();
      if (is_our_own(name) || row[1] == "VIEW") continue;
      row[1] == "SEQUENCE" ? add_sequence(name) : add_table(name);
    }
    add_routines();
    for (const Row row : tables) {
      if (const std::string name = Fields(row).text(); row[1] == "VIEW" && !is_our_own(name))
        add_program("view", name, {1}).role = Role::ReadsTables;
    }
    add_triggers();
    add_events();
    add_grants();
    return std::move(objects_);
  }

 private:
  void add_collation() {
    const std::string change = "ALTER DATABASE COLLATE " +
                               database_
                                   .query_value(
                                       "SELECT default_collation_name FROM "
                                       "information_schema.schemata WHERE schema_name = DATABASE()")
                                   .value();
    objects_.push_back({.kind = "default collation",
                        .name = "of the database",
                        .stage = Stage::Ground,
                        .is_planned = true,
                        .text = change,
                        .create = {change},
                        .alter = {change}});
  }

  // A default names its sequence with the database.
  void add_table(const std::string& name) {
    const std::string shown = mariadb::table_definition(database_, {"", name});
    if (shown.empty()) {
      objects_.push_back({.kind = "table",
                          .name = spell(name),
                          .bare_name = name,
                          .home = TableName{"", name},
                          .stage = Stage::Table,
                          .role = Role::HoldsRows,
                          .is_planned = true});
      return;
    }
    for (SchemaObject& object : mariadb_table_objects(
             name, replace_all(shown, "nextval(" + quote(own_name_) + ".", "nextval(")))
      objects_.push_back(std::move(object));
  }

  void add_sequence(const std::string& name) {
    const std::string create =
        Fields(database_.query("SHOW CREATE SEQUENCE " + quote(name))[0].from(1)).text();
    objects_.push_back(
        {.kind = "sequence",
         .name = spell(name),
         .bare_name = name,
         .stage = Stage::Ground,
         .is_planned = true,
         .text = create,
         .create = {create},
         .alter = {"ALTER" +
                   create.substr(create.find(' '), create.rfind(" ENGINE=") - create.find(' '))},
         .drop = {"DROP SEQUENCE " + quote(name)}});
  }

  // Empty if this user may not read it. We send UTF-8, which another character set would misread.
  std::optional<Shown> show(const std::string& kind, const std::string& name,
                            ShownColumns columns) {
    RowBatch rows;
    try {
      rows = database_.query(fmt::format("SHOW CREATE {} {}", kind, quote(name)));
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
    }
    if (rows.empty() || !rows[0][columns.statement]) return std::nullopt;
    const auto field = [&rows](size_t index) { return std::string(rows[0][index].value_or("")); };
    Shown shown{"SET collation_connection = " + field(columns.statement + 2),
                field(columns.statement)};
    if (kind == "event" || (kind == "trigger" && !mariadb::is_mariadb(database_)))
      shown.statement = with_backticks(shown.statement);
    const std::string charset = field(columns.statement + 1);
    if (charset.starts_with("utf8") || character_count(shown.statement) == shown.statement.size())
      shown.settings += ", character_set_client = " + charset;
    if (columns.sql_mode)
      shown.settings += fmt::format(", sql_mode = '{}'", field(*columns.sql_mode));
    if (columns.time_zone)
      shown.settings += fmt::format(", time_zone = '{}'", field(*columns.time_zone));
    return shown;
  }

  SchemaObject& add_program(const std::string& kind, const std::string& name,
                            ShownColumns columns) {
    SchemaObject& object = objects_.emplace_back(
        SchemaObject{.kind = kind,
                     .name = spell(name),
                     .bare_name = name,
                     .drop = {fmt::format("DROP {} IF EXISTS {}", to_upper(kind), quote(name))}});
    if (const auto shown = show(kind, name, columns)) object.create = shown->with(shown->statement);
    object.text = join(object.create, "; ");
    return object;
  }

  void add_routines() {
    for (const Row row : database_.query(
             "SELECT LOWER(routine_type), routine_name FROM information_schema.routines WHERE "
             "routine_schema = DATABASE() ORDER BY 1, 2")) {
      Fields fields(row);
      const std::string kind = fields.text();
      add_program(kind, fields.text(), {2, 1});
    }
  }

  // No session can suspend a trigger, so until the set ends its code is made to test for Apply's.
  void add_triggers() {
    for (const Row row :
         database_.query("SELECT trigger_name, event_object_table, action_timing, "
                         "event_manipulation FROM information_schema.triggers WHERE trigger_schema "
                         "= DATABASE() ORDER BY 2, 3, 4, action_order")) {
      Fields fields(row);
      const std::string name = fields.text();
      if (is_our_own(name)) continue;
      SchemaObject& trigger = add_program("trigger", name, {2, 1});
      trigger.home = {"", fields.text()};
      trigger.role = Role::Acts;
      if (trigger.create.empty()) continue;
      const Shown shown{trigger.create[0], trigger.create[1]};
      const std::vector<Token> tokens = tokenize(shown.statement, {.mariadb_comments = true});
      const auto word = [](std::string_view text) {
        return [text](const Token& token) { return token.is(text); };
      };
      const auto first = std::find_if(tokens.begin(), tokens.end(), word("trigger"));
      const auto last = std::find_if(first, tokens.end(), word("row"));
      if (last == tokens.end()) continue;
      const std::string timing = fields.text();
      const std::string head =
          fmt::format("{} {} {} {} ON {} FOR EACH ROW", shown.statement.substr(0, first->end),
                      enquote(name, '`'), timing, fields.text(), enquote(trigger.home->table, '`'));
      const size_t end = tokens.back().is(";") ? tokens.back().begin : shown.statement.size();
      const std::string code = shown.statement.substr(last->end, end - last->end);
      // Its own words may name the database.
      if (std::any_of(first, last, word("."))) trigger.create = shown.with(head + code);
      trigger.text = shown.settings + head + code;
      if (to_lower(code).find("@synchpoint_apply") != std::string::npos) continue;
      trigger.quiet_create =
          shown.with(head + " IF @synchpoint_apply IS NULL THEN" + code + "\n; END IF");
      trigger.wake = {trigger.drop[0], trigger.create[0], trigger.create[1]};
      trigger.trial = {"CREATE TABLE IF NOT EXISTS ibmsnap_trial (n INT PRIMARY KEY)",
                       shown.settings,
                       shown.statement.substr(0, first->end) +
                           " ibmsnap_trial BEFORE INSERT ON ibmsnap_trial FOR EACH ROW DO NULL",
                       "DROP TABLE IF EXISTS ibmsnap_trial"};
    }
  }

  void add_events() {
    for (const std::string& name :
         database_.query_column("SELECT event_name FROM information_schema.events WHERE "
                                "event_schema = DATABASE() ORDER BY 1")) {
      SchemaObject& event = add_program("event", name, {3, 1, 2});
      event.role = Role::Acts;
      if (event.create.empty()) continue;
      event.quiet_create = {"DO NULL"};
      event.wake = {event.drop[0], event.create[0], event.create[1]};
    }
  }

  // Without that mode MariaDB would create a missing user, with no password.
  void add_grants() {
    const std::string mode =
        fmt::format("SET sql_mode = 'ANSI_QUOTES{}'",
                    mariadb::is_mariadb(database_) ? ",NO_AUTO_CREATE_USER" : "");
    for (const Row row : database_.query(
             "SELECT * FROM (SELECT grantee, privilege_type, '' AS t, '' AS c FROM "
             "information_schema.schema_privileges WHERE DATABASE() LIKE table_schema "
             "UNION SELECT grantee, privilege_type, table_name, '' FROM "
             "information_schema.table_privileges WHERE table_schema = DATABASE() "
             "UNION SELECT grantee, privilege_type, table_name, column_name FROM "
             "information_schema.column_privileges WHERE table_schema = DATABASE()"
             ") g WHERE REPLACE(grantee, '''', '') <> CURRENT_USER() ORDER BY 1, 3, 4, 2")) {
      Fields fields(row);
      const std::string grantee = replace_all(fields.text(), "@''", "");
      const std::string right = fields.text();
      const std::string table = fields.text();
      const std::string column = fields.text();
      if (is_our_own(table)) continue;
      const std::string what =
          fmt::format("{}{} ON {}", right, column.empty() ? "" : " (" + quote(column) + ")",
                      table.empty() ? "*" : quote(table));
      objects_.push_back({.kind = "grant of",
                          .name = what + " to " + grantee,
                          .role = Role::Opens,
                          .create = {mode, fmt::format("GRANT {} TO {}", what, grantee)},
                          .drop = {fmt::format("REVOKE {} FROM {}", what, grantee)}});
    }
  }

  Connection& database_;
  std::string own_name_ = database_.query_value("SELECT DATABASE()").value_or("");
  SchemaObjects objects_;
};

// Whether SHOW GRANTS has one of them for the whole database, by a role or not.
bool has_any_right(Connection& database, const Strings& rights) {
  return any_of(database.query_column("SHOW GRANTS"), [&](const std::string& grant) {
    const std::vector<Token> tokens = tokenize(grant);
    const std::vector<Tokens> halves = split_at(tokens, "on");
    if (halves.size() < 2 || halves[1].size() < 3 || !halves[1][2].is("*")) return false;
    const Token& scope = halves[1][0];
    const auto is_wanted = [&](Tokens right) {
      const std::string words = join(right, " ", &Token::text);
      return words == "all privileges" || contains(rights, words);
    };
    return any_of(split_at(halves[0].subspan(1), ","), is_wanted) &&
           (scope.is("*") || database.query_flag("SELECT DATABASE() LIKE ?", {scope.text}));
  });
}

}  // namespace

SchemaObjects read_mariadb_objects(Connection& database) { return ObjectLister(database).run(); }

Strings hidden_mariadb_objects(Connection& database) {
  Strings hidden;
  if (!has_any_right(database, {"execute", "alter routine", "create routine", "show_routine"}))
    hidden.emplace_back("routines: this user needs EXECUTE to see them");
  if (!has_any_right(database, {"trigger"}))
    hidden.emplace_back("triggers: this user needs TRIGGER to read them, and on MySQL to see them");
  if (!has_any_right(database, {"event"}))
    hidden.emplace_back("events: this user needs EVENT to see them");
  try {
    database.query("SELECT 1 FROM mysql.db LIMIT 0");
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    hidden.emplace_back("other users' grants: this user needs SELECT ON mysql.* to see them");
  }
  return hidden;
}

std::vector<Sequence> read_mariadb_sequences(Connection& database) {
  const Strings names = database.query_column(
      "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND "
      "table_type = 'SEQUENCE' ORDER BY 1");
  return map_to(names, [&database](const std::string& name) {
    const RowBatch row = database.query(
        "SELECT IF(increment = 0, 1, increment), minimum_value, maximum_value, cycle_option, "
        "next_not_cached_value FROM " +
        quote(name));
    Fields fields(row[0]);
    return Sequence{{"", name},
                    true,
                    fields.integer(),
                    fields.integer(),
                    fields.integer(),
                    fields.flag(),
                    Sequence::State{fields.integer()}};
  });
}

void run_as_shown(Connection& database, const Strings& statements) {
  const std::string restore =
      database
          .query_value(
              "SELECT CONCAT('SET character_set_client = ', @@character_set_client, ', "
              "collation_connection = ', @@collation_connection, ', sql_mode = ', "
              "QUOTE(@@sql_mode), ', time_zone = ', QUOTE(@@time_zone))")
          .value();
  const auto put_back = [&] {
    database.set_verbatim(false);
    database.execute(restore);
  };
  database.set_verbatim(true);
  try {
    for (const std::string& statement : statements) database.execute(statement);
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::ConnectionLost) put_back();
    throw;
  }
  put_back();
}

}  // namespace synchpoint::apply
