// A scenario file, parsed. README.md describes the format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/support/process.hpp"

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
  std::vector<Step> steps;
  Words variants;  // all that the file names

  const Step* find(const std::string& directive) const;
  Words runs() const;
};

// Reads the file as `variant` sees it; the plain form is the empty variant.
Script read_script(const Path& file, const std::string& variant = "");

}  // namespace harness::scenario
