// The source that the fault tests share. Each posting changes an account and adds a row to a table
// without a key, where a change that was applied twice would show.
#pragma once

#include "tests/support/harness.hpp"
#include "tests/support/lingering.hpp"

namespace harness {

void create_ledger(Database& source);
// The SQL that commits the next posting.
std::string posting(Engine engine);
// Commits `count` postings, each by itself.
void post(Database& source, int count = 3);
// Posts once, and succeeds when that has gone through whichever daemons are running.
[[nodiscard]] Verdict a_posting_arrives(Database& source, Database& target,
                                        Duration limit = kPatience);

// Both tables, whole and in order.
std::string contents(Database& database);
// Succeeds if the database shows whole postings only.
[[nodiscard]] Verdict balanced(Database& database);
// Succeeds if the copies are equal, and were refreshed just so often.
[[nodiscard]] Verdict equal_after(long refreshes, Database& source, Database& target);
[[nodiscard]] Verdict equal_without_reload(Database& source, Database& target);
// Succeeds if one refresh makes the target equal, and the log keeps it so from there.
[[nodiscard]] Verdict heals(Database& source, Database& target);

// Runs the command until it dies at a fault point.
void kill_at(const std::string& point, const Command& command);
[[nodiscard]] Verdict has_lost_its_connection(const Process& daemon, const std::string& point);
// Returns once the server has no session of the programs left in this database.
void await_no_sessions(Database& database);

// Gives a server a distribution database, under scripts/test --distribution.
std::unique_ptr<Database> distribute_if_asked(Database& source);

// The ledger, mirrored to SQLite.
struct MirroredLedger : OneTarget {
  MirroredLedger();
  const std::unique_ptr<Database> its_distribution = distribute_if_asked(source);
};

// The ledger, mirrored to a target of that engine. Under scripts/test --clickhouse, ClickHouse
// takes the rows, and that engine has the control tables.
struct Ledger {
  Ledger(Engine from, Engine to);

  // ClickHouse cannot take back the rows of a cycle that is killed once it has written some.
  bool has_transactions() const { return !its_control; }

  Database source;
  const std::unique_ptr<Database> its_control;
  Database target;
  const std::unique_ptr<Database> its_distribution = distribute_if_asked(source);
};

// From PostgreSQL to each engine in turn.
struct LedgerOnEveryTarget : testing::TestWithParam<Engine>, Ledger {
  LedgerOnEveryTarget() : Ledger(Engine::Postgres, GetParam()) {}
};

// From MariaDB and from SQLite to each engine in turn.
struct LedgerOnEveryPair : testing::TestWithParam<std::tuple<Engine, Engine>>, Ledger {
  LedgerOnEveryPair() : Ledger(std::get<0>(GetParam()), std::get<1>(GetParam())) {}
};

}  // namespace harness
