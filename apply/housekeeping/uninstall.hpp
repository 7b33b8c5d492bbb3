#pragma once

#include "common/db/address.hpp"

namespace synchpoint::apply {

// Unsubscribes every set, and drops all of Apply's own tables. With `force` it passes over what
// `unsubscribe --force` does, and drops the records of histories and skips too.
void uninstall(const Address& target, const std::optional<Address>& source, bool force);

// After `unsubscribe`: does the same if no set is left and nothing stands in the way, and otherwise
// says what does.
void uninstall_if_unused(const Address& target);

}  // namespace synchpoint::apply
