#pragma once

namespace synchpoint {

// Only for the places that pick an implementation. Everything else asks an interface.
enum class Engine {
  Postgresql,
  Mariadb,
  Sqlite,
  Clickhouse,  // only a target
  Standard,    // any other behind an ODBC driver; only a target
};

}  // namespace synchpoint
