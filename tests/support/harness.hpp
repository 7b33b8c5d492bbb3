// All that a black-box test needs.
#pragma once

#include <gtest/gtest.h>

#include "tests/support/compare.hpp"
#include "tests/support/programs.hpp"

namespace harness {

// A PostgreSQL source and a SQLite target, the quickest pair.
struct OneTarget : testing::Test {
  Database source;
  Database target{Engine::Sqlite};
};

// A PostgreSQL source and a target of each engine in turn. Use TEST_P, and ON_EVERY_ENGINE once.
struct EveryTarget : testing::TestWithParam<Engine> {
  Database source;
  Database target{GetParam()};
};

#define ON_EVERY_ENGINE(suite)                                              \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(::harness::kEngines), \
                           testing::PrintToStringParamName())

}  // namespace harness
