// Validations that a set asks for by its validate_minutes.
#pragma once

#include "apply/set/chosen_set.hpp"
#include "common/base/error.hpp"

namespace synchpoint::apply {

// 0 minutes ends them.
void schedule_validation(const SetChoice& choice, int64_t minutes, bool repair);

// Before a validation that is due. One that then does not finish is due again in a tenth of the
// period.
void claim_validation(const Target& target, const SubscriptionSet& set);

// Validates the set, and tells the log and the trail. With auto_repair it flags the members that
// differ. Returns Differences if there are any, and an error's code if it could not finish.
ExitCode validate_as_scheduled(const SetChoice& choice, Duration wait);

}  // namespace synchpoint::apply
