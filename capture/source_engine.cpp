#include "capture/source_engine.hpp"

#include "capture/postgresql/engine.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::capture {

Source::Source(const Address& address) : connection(connect(address)) {
  if (connection->dialect().engine() != Engine::Postgresql) {
    throw UsageError("{} is a {} database, and only PostgreSQL can be a source", address.label(),
                     connection->dialect().name());
  }
  engine = postgresql_engine(*connection);
}

}  // namespace synchpoint::capture
