#pragma once

#include "common/db/address.hpp"

namespace synchpoint::apply {

struct UninstallConsent {
  bool force = false;         // as for `unsubscribe`
  bool drop_records = false;  // of histories and skips
};

// Unsubscribes every set, and drops all of Apply's own tables.
void uninstall(const Address& address, const std::optional<Address>& source,
               UninstallConsent consent);

// After `unsubscribe`: does the same if no set is left and nothing stands in the way, and otherwise
// says what does.
void uninstall_if_unused(const Address& address);

}  // namespace synchpoint::apply
