#pragma once

#include "apply/model/subscription.hpp"
#include "common/db/address.hpp"

namespace synchpoint::apply {

// `given`, if that is the set's own source; otherwise the address that the set remembers. A
// target's sets may have several sources, and the environment may name any of them, or a copy of
// one.
Address address_of_source(const SubscriptionSet& set, const std::optional<Address>& given);

}  // namespace synchpoint::apply
