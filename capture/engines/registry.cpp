#include "capture/engines/registry.hpp"

#include "capture/engines/mariadb/log_engine.hpp"
#include "capture/engines/postgresql/log_engine.hpp"
#include "capture/engines/sqlite/trigger_loop.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::capture {

std::unique_ptr<LogEngine> log_engine(Connection& source) {
  switch (source.dialect().engine()) {
    case Engine::Postgresql: return postgresql_log_engine(source);
    case Engine::Mariadb: return mariadb_log_engine(source);
    case Engine::Sqlite:
    case Engine::Clickhouse:
    case Engine::Standard: break;
  }
  return nullptr;
}

void run_without_log(Source& source, RunOptions& options) { run_triggers(source, options); }

}  // namespace synchpoint::capture
