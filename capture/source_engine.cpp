#include "capture/source_engine.hpp"

#include "capture/postgresql/engine.hpp"

namespace synchpoint::capture {

Source::Source(const Address& address) : connection(connect_source(address)) {
  engine = postgresql_engine(*connection);
}

}  // namespace synchpoint::capture
