#include "tests/faults/ledger.hpp"

#include <atomic>

namespace harness {

void create_ledger(Database& source) {
  if (source.engine() != Engine::Postgres) {
    source.run(
        "CREATE TABLE account (id int PRIMARY KEY, balance bigint NOT NULL);"
        "CREATE TABLE entry (account int, amount int);"
        "INSERT INTO account VALUES (1, 0), (2, 0), (3, 0), (4, 0), (5, 0)");
    post(source);
    return;
  }
  source.run(R"(
    CREATE TABLE account (id int PRIMARY KEY, balance bigint NOT NULL);
    CREATE TABLE entry (account int, amount int);
    INSERT INTO account SELECT g, 0 FROM generate_series(1, 5) g;
    CREATE SEQUENCE posting;
    CREATE FUNCTION post() RETURNS void LANGUAGE sql AS $$
      WITH added AS (INSERT INTO entry SELECT n % 5 + 1, n % 3 + 1 FROM nextval('posting') n
                     RETURNING *)
      UPDATE account SET balance = balance + amount FROM added WHERE id = added.account $$)");
  post(source);
}

std::string posting(Engine engine) {
  if (engine == Engine::Postgres) return "SELECT post()";
  static std::atomic<int> serial = 0;
  const int n = ++serial;
  const std::string account = std::to_string(n % 5 + 1);
  const std::string amount = std::to_string(n % 3 + 1);
  return std::string(engine == Engine::Sqlite ? "BEGIN IMMEDIATE" : "BEGIN") +
         "; INSERT INTO entry (account, amount) VALUES (" + account + ", " + amount +
         "); UPDATE account SET balance = balance + " + amount + " WHERE id = " + account +
         "; COMMIT";
}

void post(Database& source, int count) {
  for (int i = 0; i < count; ++i) source.run(posting(source.engine()));
}

Verdict a_posting_arrives(Database& source, Database& target, Duration limit) {
  post(source, 1);
  return eventually([&] { return same_tables(source, target); }, limit);
}

std::string contents(Database& database) {
  return database.text("SELECT id, balance FROM account ORDER BY 1") + "\n\n" +
         database.text("SELECT account, amount FROM entry ORDER BY 1, 2");
}

Verdict balanced(Database& database) {
  const std::string torn = database.text(
      "SELECT id, balance FROM account LEFT JOIN (SELECT account AS owner, sum(amount) AS total "
      "FROM entry GROUP BY account) AS sums ON owner = id WHERE balance <> coalesce(total, 0)");
  return Verdict(torn.empty()) << "on " << database.engine() << " the entries do not explain\n"
                               << torn;
}

Verdict equal_after(long refreshes, Database& source, Database& target) {
  if (Verdict equal = same_tables(source, target); !equal) return equal;
  const long done = refresh_count(target);
  return Verdict(done == refreshes)
         << target.engine() << " was refreshed " << done << " times, not " << refreshes;
}

Verdict equal_without_reload(Database& source, Database& target) {
  return equal_after(1, source, target);
}

Verdict heals(Database& source, Database& target) {
  replicate(source, target);
  const long refreshes = refresh_count(target);
  if (Verdict equal = same_tables(source, target); !equal) return equal;
  post(source);
  replicate(source, target);
  return equal_after(refreshes, source, target);
}

void kill_at(const std::string& point, const Command& command) {
  require(exits(run_when_free(command.with_fault(point + ":kill")), kKilled));
}

Verdict has_lost_its_connection(const Process& daemon, const std::string& point) {
  return eventually([&] { return mentions(daemon.log(), {"connection lost at " + point}); });
}

void await_no_sessions(Database& database) {
  if (database.engine() == Engine::Sqlite) return;
  const std::string sessions =
      database.engine() == Engine::Postgres
          ? "pg_stat_activity WHERE datname = current_database() AND application_name <> 'harness'"
            " AND backend_type IN ('client backend', 'walsender')"
          : "information_schema.processlist WHERE db = database() AND id <> connection_id()";
  require(eventually([&] { return database.count(sessions) == 0; }));
}

std::unique_ptr<Database> distribute_if_asked(Database& source) {
  if (!distributed_run() || source.engine() == Engine::Sqlite) return nullptr;
  auto distribution = std::make_unique<Database>(source.engine());
  source.distribute_to(*distribution);
  return distribution;
}

MirroredLedger::MirroredLedger() {
  create_ledger(source);
  mirror(source, target);
}

Ledger::Ledger(Engine from, Engine to)
    : source(from),
      its_control(clickhouse_shards() > 0 ? std::make_unique<Database>(to) : nullptr),
      target(its_control ? Engine::Clickhouse : to) {
  create_ledger(source);
  register_tables(source);
  if (its_control) target.keep_control_in(*its_control);
  subscribe(source, target,
            its_control ? Words{"--all", "--control", its_control->url()} : Words{"--all"});
  replicate(source, target);
}

}  // namespace harness
