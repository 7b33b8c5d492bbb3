#include "tests/support/schemas.hpp"

#include <regex>

namespace harness {
namespace {

Words mariadb_login(const Database& database, const std::string& user) {
  return {"--no-defaults", "--host=127.0.0.1", "--port=" + std::to_string(database.port()),
          "--user=" + (user.empty() ? "root" : user), "--default-character-set=utf8mb4"};
}

std::string without(const std::string& text, const std::string& pattern) {
  return std::regex_replace(text, std::regex(pattern), "");
}

std::string postgres_dump(Database& database) {
  const std::string dump = Command{{postgres_program("pg_dump"), "--schema-only",
                                    "--exclude-schema=asn", "--no-publications", database.url()}}
                               .must()
                               .out;
  return without(without(dump, R"((CREATE|ALTER) EVENT TRIGGER synchpoint_[^;]*;)"),
                 R"(\n(--.*|\\.*|(?=\n)))");
}

std::string mariadb_dump(Database& database) {
  Words words = Words{"mariadb-dump"} + mariadb_login(database, "") +
                Words{"--no-data", "--routines", "--events", "--skip-comments", database.name()};
  for (const std::string& table : database.tables()) {
    if (table.starts_with("ibmsnap_"))
      words.push_back("--ignore-table=" + database.name() + "." + table);
  }
  const std::string grants = database.text(
      "SELECT grantee, table_name, column_name, privilege_type FROM "
      "information_schema.column_privileges "
      "WHERE table_schema = DATABASE() ORDER BY 1, 2, 3, 4");
  return without(Command{words}.must().out, database.name()) + grants;
}

std::string dump_of(Database& database) {
  if (database.engine() == Engine::Postgres) return postgres_dump(database);
  if (database.engine() == Engine::MariaDb) return mariadb_dump(database);
  return database.text(
             "SELECT sql FROM sqlite_schema WHERE name NOT LIKE '%ibmsnap%' AND sql NOT LIKE "
             "'%sqlite_sequence%' ORDER BY name") +
         database.text("PRAGMA user_version");
}

}  // namespace

void run_script(Database& database, const Path& script, const std::string& login) {
  if (database.engine() == Engine::Postgres) {
    Command{{postgres_program("psql"), "-X", "-v", "ON_ERROR_STOP=1", "-f", script,
             database.url(login)}}
        .must();
    return;
  }
  const Words client =
      database.engine() == Engine::Sqlite
          ? Words{"sqlite3", "-bail", database.name()}
          : Words{"mariadb"} + mariadb_login(database, login) + Words{database.name()};
  Command{Words{"sh", "-c", R"("$@" < "$0")", script} + client}.must();
}

std::string create_sample_schema(Database& database, const std::string& owner) {
  std::string reader = database.engine() == Engine::Sqlite ? "" : database.create_user();
  const Path sample =
      source_folder() / "tests/acceptance/schemas" / (engine_name(database.engine()) + ".sql");
  const Scratch folder;
  write_file(folder / "sample.sql",
             std::regex_replace(read_file(sample), std::regex(R"(\{reader\})"), reader));
  run_script(database, folder / "sample.sql", owner);
  return reader;
}

Verdict same_schema(Database& one, Database& other) {
  const Scratch folder;
  write_file(folder / "one", dump_of(one));
  write_file(folder / "other", dump_of(other));
  const Result difference = Command{{"diff", "-U1", folder / "one", folder / "other"}}.run();
  return Verdict(difference.code == 0) << difference.out;
}

Verdict refuses(Database& database, const std::string& sql) {
  try {
    database.run(sql);
  } catch (const SqlError&) {
    return Verdict(true);
  }
  return Verdict(false) << "it took: " << sql;
}

}  // namespace harness
