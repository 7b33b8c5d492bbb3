#include "tests/support/lingering.hpp"

#include "tests/support/harness.hpp"

namespace harness {

Result run_when_free(const Command& command) {
  Result result;
  require(eventually([&] {
    result = command.run();
    return Verdict(result.code != kTryLater) << result.err;
  }));
  return result;
}

void stop_writers(Process& pgbench, Database& source) {
  require(Verdict(pgbench.running()) << "the application's writes failed");
  pgbench.stop();
  require(eventually([&] {
    return source.count(
               "pg_stat_activity WHERE datname = current_database()"
               " AND application_name = 'pgbench'") == 0;
  }));
}

}  // namespace harness
