#include "capture/log_engine.hpp"

#include "capture/mariadb/log_engine.hpp"
#include "capture/postgresql/log_engine.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::capture {

std::unique_ptr<LogEngine> log_engine(Connection& source) {
  switch (source.dialect().engine()) {
    case Engine::Postgresql: return postgresql_log_engine(source);
    case Engine::Mariadb: return mariadb_log_engine(source);
    case Engine::Sqlite:
    case Engine::Standard: break;
  }
  return nullptr;
}

}  // namespace synchpoint::capture
