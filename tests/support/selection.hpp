// Which tests run when.
//
//   quick   scripts/test          all but the slow tests, most of them on one engine
//   slow    scripts/test --slow   also those that take longer; CI runs these too
//   full    scripts/test --full   also every repeat on another engine, and longer random runs
//
// A test is quick, with all its parameters, unless a macro below says otherwise.
#pragma once

#include <string>
#include <vector>

#include "tests/support/server.hpp"

namespace harness {

bool full_run();
// Under scripts/test --distribution.
bool distributed_run();

// For a test that loops over target engines: all of them in the full run, and otherwise one.
std::vector<Engine> engines_to_try();
// For a test that repeats random steps: that many in the full run, and otherwise a third.
inline int rounds(int in_full_run) { return full_run() ? in_full_run : (in_full_run + 2) / 3; }

// The names of the program's tests that are "quick" or "slow", or of the "rest".
std::vector<std::string> test_names(const std::string& tier);

// What the macros call. A name is "Suite", "Suite.Test" or "Suite.Test/parameter". Of the first
// three marks, the one on the longest name that fits a test counts.
enum class Mark { EveryParameter, OneParameter, OnlyFull, Slow };
bool mark(const std::string& name, Mark how);

}  // namespace harness

// The suite's parameter does not change what its tests show, so one value will do for each test.
#define ONE_PARAMETER_WILL_DO(suite) \
  const bool kOne##suite = ::harness::mark(#suite, ::harness::Mark::OneParameter)

// An exception to that: with this value the programs run code that no other test reaches. It is run
// with the slow tests.
#define PARAMETER_MATTERS(suite, test, value)                                          \
  const bool kMatters##suite##test##value =                                            \
      ::harness::mark(#suite "." #test "/" #value, ::harness::Mark::EveryParameter) && \
      ::harness::mark(#suite "." #test "/" #value, ::harness::Mark::Slow)

// It takes more than about four seconds beside other tests, on two cores.
#define SLOW_SUITE(suite) const bool kSlow##suite = ::harness::mark(#suite, ::harness::Mark::Slow)
#define SLOW(suite, test) \
  const bool kSlow##suite##test = ::harness::mark(#suite "." #test, ::harness::Mark::Slow)
