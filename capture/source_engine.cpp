#include "capture/source_engine.hpp"

#include "capture/mariadb/engine.hpp"
#include "capture/postgresql/engine.hpp"
#include "capture/sqlite/engine.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::capture {

Source::Source(const Address& address) : connection(connect_source(address)) {
  switch (connection->dialect().engine()) {
    case Engine::Postgresql: engine = postgresql_engine(*connection); break;
    case Engine::Mariadb: engine = mariadb_engine(*connection); break;
    case Engine::Sqlite: engine = sqlite_engine(*connection); break;
  }
}

}  // namespace synchpoint::capture
