#include "tests/support/programs.hpp"
#include <algorithm>

namespace harness {

Command capture_program(const Words& words) {
  return {Words{build_folder() / "bin/synchpoint-capture"} + words};
}

Command apply_program(const Words& words) {
  return {Words{build_folder() / "bin/synchpoint-apply"} + words};
}

Command capture_command(const Url& source, const Words& words) {
  return capture_program(words + source.as_source());
}

Command apply_command(const Url& target, const Words& words) {
  return apply_program(words + Words{"--target", target.text});
}

Command subscribe_command(const Url& source, const Url& target, const Words& words,
                          const std::string& set) {
  return apply_command(target,
                       Words{"subscribe"} + source.as_source() + Words{"--set", set} + words);
}

void register_tables(const Url& source, const Words& words) {
  capture_command(source, Words{"register"} + words).must();
}

void subscribe(const Url& source, const Url& target, const Words& words, const std::string& set) {
  subscribe_command(source, target, words, set).must();
}

void capture_once(const Url& source) {
  capture_command(source, {"run", "--once", "--no-prune"}).must();
}

Result try_replicate(const Url& source, const Url& target, const Words& flags) {
  constexpr int kRounds = 6;
  Result result{.code = kTryLater};
  // Waiting cannot bring an answer from Capture here; it only outlasts a writer at the source.
  for (int round = 0; round < kRounds && result.code == kTryLater; ++round) {
    capture_once(source);
    result = apply_command(target, Words{"run", "--once", "--wait", std::to_string(round)} + flags)
                 .run();
  }
  return result;
}

void replicate(const Url& source, const Url& target, const Words& flags) {
  require(exits(try_replicate(source, target, flags), 0));
}

void mirror(const Url& source, const Url& target) {
  register_tables(source);
  subscribe(source, target);
  replicate(source, target);
}

void catch_up(const Url& target) { apply_command(target, {"run", "--once", "--catch-up"}).must(); }

Command refresh_command(const Url& target, const Words& words) {
  return apply_command(target, Words{"refresh", "--set", "main"} + words);
}

Command validate_command(const Url& target, const Words& words) {
  return apply_command(target, Words{"validate", "--set", "main"} + words);
}

Command finish_command(const Url& target, const Words& words) {
  return apply_command(target, Words{"finish", "--set", "main"} + words);
}

Command cutover_command(const Url& target, const Words& words) {
  const bool is_told = std::find(words.begin(), words.end(), "--quiet") != words.end();
  return apply_command(target, Words{"cutover", "--set", "main"} + words +
                                   (is_told ? Words() : Words{"--quiet", "0"}));
}

std::string cd_table(Database& source, const std::string& table) {
  const bool has_schemas = source.engine() == Engine::Postgres;
  const std::string name = source.store().text(
      std::string("SELECT ") + (has_schemas ? "format('%I.%I', cd_owner, cd_table)" : "cd_table") +
      " FROM " + source.control("register") + " WHERE source_table = " + quote_text(table));
  require(Verdict(!name.empty()) << table << " is not registered");
  return has_schemas ? name : quote_name(name);
}

long send_signal(Database& source, const std::string& type, const std::string& subtype,
                 const std::string& input) {
  const Words values = {quote_text(type), quote_text(subtype),
                        input.empty() ? "NULL" : quote_text(input)};
  return source.store().number(
      "INSERT INTO " + source.control("signal") +
      " (signal_type, signal_subtype, signal_input_in) VALUES (" + join(values, ", ") + ")" +
      (source.engine() == Engine::MariaDb ? "; SELECT last_insert_id()" : " RETURNING signal_id"));
}

std::string signal_state(Database& source, long signal) {
  return source.store().text("SELECT signal_state FROM " + source.control("signal") +
                             " WHERE signal_id = " + std::to_string(signal));
}

long refresh_count(Database& target) {
  return target.control_store().count(target.control("applytrail") +
                                      " WHERE full_refresh = 'Y' AND status <> -1");
}

std::string refreshed_rows(Database& target) {
  const std::string refreshes = target.control("applytrail") + " WHERE full_refresh = 'Y'";
  return target.text("SELECT sum(set_inserted), sum(set_updated), sum(set_deleted) FROM " +
                     refreshes + " AND trail_id > (SELECT min(trail_id) FROM " + refreshes + ")");
}

std::string log_table(Database& target, const std::string& member) {
  const std::string name = target.text("SELECT log_table FROM " + target.control("subs_membr") +
                                       " WHERE target_table = " + quote_text(member));
  require(Verdict(name.starts_with("ibmsnap_log_")) << member << " has the log table " << name);
  return target.control(name.substr(name.find('_') + 1));
}

SourceLogins::SourceLogins(Database& source)
    : capture(source.create_user()), apply(source.create_user()) {
  if (source.engine() == Engine::MariaDb) {
    const std::string everything = " ON " + source.name() + ".* TO ";
    source.run("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + capture);
    source.run("GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX" + everything +
               capture);
    source.run("GRANT SELECT" + everything + apply);
    if (on_mysql()) {
      source.run("GRANT LOCK TABLES" + everything + apply);
      source.run("GRANT REPLICATION CLIENT ON *.* TO " + apply);
    }
    return;
  }
  const std::string by_default = "ALTER DEFAULT PRIVILEGES FOR ROLE " + capture;
  source.run("ALTER ROLE " + capture + " REPLICATION");
  source.run("GRANT CREATE ON DATABASE " + source.name() + " TO " + capture);
  source.run("GRANT CREATE ON SCHEMA public TO " + capture);  // to make the tables that it owns
  source.run(by_default + " GRANT USAGE ON SCHEMAS TO " + apply);
  source.run(by_default + " GRANT SELECT ON TABLES TO " + apply);
}

void SourceLogins::grant_control_tables(Database& source) const {
  source.run("GRANT INSERT ON " + source.control("signal") + " TO " + apply);
  for (const char* table : {"pruncntl", "prune_set"}) {
    source.run("GRANT INSERT, UPDATE, DELETE ON " + source.control(table) + " TO " + apply);
  }
}

}  // namespace harness
