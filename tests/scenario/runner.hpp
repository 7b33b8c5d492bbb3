#pragma once

#include <string>

#include "tests/scenario/script.hpp"

namespace harness::scenario {

// Plays a script as one of its runs. The first step that goes wrong fails the test, at its line.
void play(const Script& script, const std::string& run);

}  // namespace harness::scenario
