// A scenario file, parsed. README.md describes the format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/support/server.hpp"

namespace harness::scenario {

// A directive or a statement.
struct Step {
  int line = 0;
  std::string directive;            // empty for a statement
  std::string text;                 // the directive's arguments, or the SQL
  std::optional<std::string> rows;  // what the statement must return

  Words arguments() const;
};

struct Script {
  Path file;
  std::string flavour;  // of the source: its engine's name, or "mysql"
  std::vector<Step> steps;
  Words variants;  // all that the file names

  const Step* find(const std::string& directive) const;
  Words runs() const;
  // Whether the tests have the run without --full; and whether it then needs --slow.
  bool is_usual(const std::string& run) const;
  bool is_slow(const std::string& run) const;
  // The targets' engines. Only the full run always has all three; see README.md.
  std::vector<Engine> targets() const;
  Engine source() const;
  bool suits_its_source() const;
  bool suits_clickhouse() const;  // by @needs
};

// Reads the file as `variant` sees it; the plain form is the empty variant.
Script read_script(const Path& file, const std::string& flavour, const std::string& variant = "");

}  // namespace harness::scenario
