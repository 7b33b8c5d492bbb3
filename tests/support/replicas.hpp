// The steps that tests of replicas share.
#pragma once

#include <vector>

#include "tests/support/database.hpp"
#include "tests/support/process.hpp"

namespace harness {

// Registers the master's tables, subscribes them, and finishes the first load.
void make_replica(Database& master, Database& replica, const Words& words = {"--all"});

// One round of cron: Capture at both ends, and then Apply.
[[nodiscard]] Result try_exchange(Database& master, Database& replica);
void exchange(Database& master, Database& replica);

// Such rounds, until one writes nothing and leaves no row unsettled.
void converge(Database& master, const std::vector<Database*>& replicas);

// "update-update rejected" for each, in order, a line each.
std::string conflict_list(Database& master);

// Each of the statements, between semicolons, as a unit of its own.
void run_apart(Database& replica, const std::string& statements);
// The statements as one transaction, which a SQLite replica knows for one.
void run_transaction(Database& replica, const std::string& statements);

}  // namespace harness
