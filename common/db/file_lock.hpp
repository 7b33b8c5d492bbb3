#pragma once

#include "common/db/dialect.hpp"

namespace synchpoint {

// Locks the byte of a file that `name` stands for. Null if someone else holds it.
std::unique_ptr<Lock> try_file_lock(const std::string& path, const std::string& name);

// An empty file that all users of this host can lock, at a path that no environment changes.
std::string host_lock_file();

}  // namespace synchpoint
