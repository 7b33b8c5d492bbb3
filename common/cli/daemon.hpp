#pragma once

#include <functional>
#include <memory>

#include "common/db/dialect.hpp"

namespace synchpoint {

// Calls `work` until it returns or a stop is requested, backing off after each error that may pass
// by itself. Other errors end the daemon.
void keep_running(const std::function<void()>& work);

// Waits, for as long as it takes, for the lock that another instance of `program` holds.
std::unique_ptr<Lock> stand_by(std::string_view program,
                               const std::function<std::unique_ptr<Lock>()>& try_lock);

}  // namespace synchpoint
