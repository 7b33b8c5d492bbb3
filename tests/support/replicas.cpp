#include "tests/support/replicas.hpp"

#include <sstream>
#include "tests/support/programs.hpp"
#include "tests/support/wait.hpp"

namespace harness {
namespace {

void capture_unless_sqlite(Database& source) {
  if (source.engine() != Engine::Sqlite) capture_once(source);
}

}  // namespace

void make_replica(Database& master, Database& replica, const Words& words) {
  register_tables(master, {"--all"});
  subscribe(master, replica, Words{"--as", "replica"} + words);
  exchange(master, replica);
}

Result try_exchange(Database& master, Database& replica) {
  capture_unless_sqlite(replica);
  return try_replicate(master, replica);
}

void exchange(Database& master, Database& replica) {
  require(exits(try_exchange(master, replica), 0));
}

void converge(Database& master, const std::vector<Database*>& replicas) {
  constexpr int kRounds = 8;
  for (int round = 0; round < kRounds; ++round) {
    bool is_quiet = true;
    for (Database* replica : replicas) {
      const std::string work =
          replica->control("applytrail") +
          " WHERE set_inserted + set_updated + set_deleted + set_rejected_trxs > 0";
      const long before = replica->count(work);
      exchange(master, *replica);
      is_quiet = is_quiet && replica->count(work) == before;
    }
    if (is_quiet && master.count(master.control("unsettled")) == 0) return;
  }
  require(Verdict(false) << "the replicas do not come to rest:\n"
                         << master.text("SELECT * FROM " + master.control("unsettled")));
}

std::string conflict_list(Database& master) {
  Words lines;
  for (const Row& row : master.run("SELECT conflict_type, outcome FROM " +
                                   master.control("conflicts") + " ORDER BY conflict_id"))
    lines.push_back(row[0].value() + " " + row[1].value());
  return join(lines, "\n");
}

void run_transaction(Database& replica, const std::string& statements) {
  const auto signal = [&replica](const std::string& subtype) -> std::string {
    if (replica.engine() != Engine::Sqlite) return "";
    return "INSERT INTO ibmsnap_signal (signal_type, signal_subtype) VALUES ('USER', '" + subtype +
           "'); ";
  };
  replica.run("BEGIN; " + signal("BEGIN") + statements + "; " + signal("END") + "COMMIT");
}

void run_apart(Database& replica, const std::string& statements) {
  std::istringstream text(statements);
  for (std::string statement; std::getline(text, statement, ';');)
    run_transaction(replica, statement);
}

}  // namespace harness
