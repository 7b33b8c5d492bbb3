// Which tests run by default.
//
// The quick run tries each behaviour once. The full run (scripts/test --full) also repeats each on
// every engine. A test runs in both, with all its parameters, unless a macro below says otherwise.
#pragma once

#include <string>
#include <vector>

#include "tests/support/server.hpp"

namespace harness {

bool full_run();

// For a test that loops over engines: all of them in the full run. In the quick run it is one,
// which follows from the test's name, so that the suite as a whole tries each engine equally often.
std::vector<Engine> engines_to_try();

// The names of the program's tests that the quick run has, or of those that it leaves out.
std::vector<std::string> test_names(bool quick);

// What the macros call. A name is "Suite", "Suite.Test" or "Suite.Test/parameter", and the longest
// one that fits a test decides.
enum class Quick { EveryParameter, OneParameter, Never };
bool in_quick_run(const std::string& name, Quick choice);

}  // namespace harness

// The suite's parameter does not change what its tests show, so one value will do for each test.
#define ONE_PARAMETER_WILL_DO(suite) \
  const bool kOne##suite = ::harness::in_quick_run(#suite, ::harness::Quick::OneParameter)

// An exception to that: here the programs do something different for each value.
#define EVERY_PARAMETER_MATTERS(suite, test) \
  const bool kEvery##suite##test =           \
      ::harness::in_quick_run(#suite "." #test, ::harness::Quick::EveryParameter)

// A costly test that repeats, at another size or by another road, what a cheaper one shows.
#define ONLY_IN_THE_FULL_RUN(suite, test) \
  const bool kFull##suite##test = ::harness::in_quick_run(#suite "." #test, ::harness::Quick::Never)
