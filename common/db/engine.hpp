#pragma once

namespace synchpoint {

// Only for the places that pick an implementation. Everything else asks an interface.
enum class Engine { Postgresql, Mariadb, Sqlite };

}  // namespace synchpoint
