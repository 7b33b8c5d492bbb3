#pragma once

#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// The lock that makes an Apply the only one of its qualifier.
inline std::string qualifier_lock(const std::string& qualifier) { return "qualifier " + qualifier; }

// A target on which no Apply runs and no other command works, for as long as this lives.
struct QuietTarget {
  // Throws TryLater if one does, and UsageError if it has no control tables.
  explicit QuietTarget(const Address& address);

  Target target;
  std::vector<SubscriptionSet> sets;

 private:
  std::vector<std::unique_ptr<Lock>> locks_;
};

}  // namespace synchpoint::apply
