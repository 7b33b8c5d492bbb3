// For the tests that ask a history.
#pragma once

#include "tests/support/harness.hpp"

namespace harness {

// The engine itself; or ClickHouse, under scripts/test --clickhouse.
inline Engine or_clickhouse(Engine engine) {
  return clickhouse_shards() > 0 ? Engine::Clickhouse : engine;
}

// A full history of each table, called h_ and its name, in the set "main".
void keep_histories(Database& source, Database& target, const Words& flags = {});
// A time after all that has been committed, and before all that will be.
std::string moment(Database& source);
Command question(const Url& target, const std::string& command, const Words& words);
// Of the last transaction that the histories have.
std::string last_position(const Url& target);

enum class AtError { Stop, GoOn };
// With the engine's own client.
[[nodiscard]] Result run_script(Database& database, const std::string& script,
                                AtError at_error = AtError::Stop);

// Every row of every table, as the engine prints it.
std::string all_rows(Database& database);

}  // namespace harness
