// The directives that run the programs in some special way. README.md describes each.
#pragma once

#include <future>

#include "tests/scenario/stage.hpp"

namespace harness::scenario {

// `words` are the program's arguments, then optionally "=>", an exit code and words to be printed.
void run_capture(Stage& stage, const Words& words);
void run_apply(Target& target, const Words& words);

void overlap_applies(Target& target);
void kill_capture(Stage& stage, const Words& points);
void kill_apply(Target& target, const Words& points);
void sever_source(Stage& stage, Target& target, const std::string& point);

// Returns once the work is done or is waiting for something; the future ends with the work.
std::future<void> load_in_background(Stage& stage, const std::string& table);

void require_quiet(Database& source);

}  // namespace harness::scenario
