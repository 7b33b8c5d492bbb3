// The fixture of the tests that scripts/test --clickhouse runs.
#pragma once

#include "tests/support/harness.hpp"

namespace harness {

// A PostgreSQL source, which also gets the control tables.
struct ClickhouseTest : testing::Test {
  void SetUp() override {
    if (clickhouse_shards() == 0) GTEST_SKIP() << "needs scripts/test --clickhouse";
    source.emplace();
    if (has_own_server()) server.emplace(Engine::Clickhouse);
    server ? target.emplace(*server) : target.emplace(Engine::Clickhouse);
    target->keep_control_in(*source);
  }
  virtual bool has_own_server() const { return false; }

  Result try_subscribe(const Words& words) {
    return subscribe_command(*source, *target, words).run();
  }
  Command once() { return apply_command(*target, {"run", "--once"}); }
  Verdict equal() { return same_tables(*source, *target); }
  Verdict replicates() {
    replicate(*source, *target);
    return equal();
  }
  // The table that takes rows for a member's.
  static std::string versions_of(const std::string& table) {
    return (clickhouse_shards() > 1 ? "ibmsnap_shards_" : "ibmsnap_rows_") + table;
  }

  std::optional<Server> server;
  std::optional<Database> source;
  std::optional<Database> target;
};

}  // namespace harness
