#pragma once

#include "apply/ports/versioned_rows.hpp"

namespace synchpoint::apply {

// The database that has the control tables of a target that keeps versions. Null for any other
// target; and for one that names none yet, unless they are to be created.
std::unique_ptr<Connection> open_control_store(const Address& target, VersionedRows* versions,
                                               IfMissing if_missing);

}  // namespace synchpoint::apply
