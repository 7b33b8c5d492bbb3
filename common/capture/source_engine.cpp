#include "common/capture/source_engine.hpp"

#include "common/capture/mariadb/engine.hpp"
#include "common/capture/postgresql/engine.hpp"
#include "common/capture/sqlite/engine.hpp"
#include "common/standard/dialect.hpp"

namespace synchpoint::capture {

Source::Source(const Address& address) : connection(connect_source(address)) {
  switch (connection->dialect().engine()) {
    case Engine::Postgresql: engine = std::make_unique<PostgresqlEngine>(*connection); break;
    case Engine::Mariadb: engine = std::make_unique<MariadbEngine>(*connection); break;
    case Engine::Sqlite: engine = sqlite_engine(*connection); break;
    case Engine::Standard: standard::refuse_as_source(*connection);
  }
}

}  // namespace synchpoint::capture
