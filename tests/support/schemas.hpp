// Whole schemas, as the engines' own programs show them.
#pragma once

#include "tests/support/database.hpp"

namespace harness {

// Runs a script with the engine's own client.
void run_script(Database& database, const Path& script, const std::string& login = "");
// Creates tests/acceptance/schemas/ENGINE.sql. Returns the login that it grants some rights.
std::string create_sample_schema(Database& database, const std::string& owner = "");

// Succeeds if the dumps of their schemas are equal, but for Synchpoint's own objects.
[[nodiscard]] Verdict same_schema(Database& one, Database& other);

// One for each engine, in the order of kEngines.
inline std::string in_words_of(Engine engine, const Words& by_engine) {
  return by_engine.at(static_cast<size_t>(engine));
}

// Whether the statement fails.
[[nodiscard]] Verdict refuses(Database& database, const std::string& sql);

}  // namespace harness
