// All that a black-box test needs.
#pragma once

#include <gtest/gtest.h>

#include <tuple>

#include "tests/support/compare.hpp"
#include "tests/support/programs.hpp"
#include "tests/support/selection.hpp"

namespace harness {

// A PostgreSQL source and a SQLite target, the quickest pair.
struct OneTarget : testing::Test {
  Database source;
  Database target{Engine::Sqlite};
};

// A PostgreSQL source and a target of each engine in turn. Use TEST_P, and once ON_ANY_ENGINE, or
// ON_EVERY_ENGINE if the suite is about what sets the engines apart.
struct EveryTarget : testing::TestWithParam<Engine> {
  Database source;
  Database target{GetParam()};
};

#define ON_EVERY_ENGINE(suite)                                              \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(::harness::kEngines), \
                           testing::PrintToStringParamName())

#define ON_ANY_ENGINE(suite)    \
  ONE_PARAMETER_WILL_DO(suite); \
  ON_EVERY_ENGINE(suite)

// The sources beside PostgreSQL, for a suite whose parameter is its source's engine.
#define FROM_MARIADB_AND_SQLITE(suite)                                                             \
  INSTANTIATE_TEST_SUITE_P(, suite,                                                                \
                           testing::Values(::harness::Engine::MariaDb, ::harness::Engine::Sqlite), \
                           testing::PrintToStringParamName())

// Each of those sources with a target of each engine. Use TEST_P, and ON_ANY_PAIR once.
struct EveryPair : testing::TestWithParam<std::tuple<Engine, Engine>> {
  Database source{std::get<0>(GetParam())};
  Database target{std::get<1>(GetParam())};
};

inline std::string pair_name(const testing::TestParamInfo<std::tuple<Engine, Engine>>& info) {
  return engine_name(std::get<0>(info.param)) + "_to_" + engine_name(std::get<1>(info.param));
}

#define ON_ANY_PAIR(suite)                                                                     \
  ONE_PARAMETER_WILL_DO(suite);                                                                \
  INSTANTIATE_TEST_SUITE_P(                                                                    \
      , suite,                                                                                 \
      testing::Combine(testing::Values(::harness::Engine::MariaDb, ::harness::Engine::Sqlite), \
                       testing::ValuesIn(::harness::kEngines)),                                \
      ::harness::pair_name)

}  // namespace harness
