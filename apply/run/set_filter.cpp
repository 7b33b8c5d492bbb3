#include <set>

#include "apply/housekeeping/quiet_target.hpp"
#include "apply/run/run.hpp"

namespace synchpoint::apply {

SetFilter::SetFilter(const Target& target, const RunRequest& request)
    : qualifier_(request.qualifier.value_or(kDefaultQualifier)), set_(request.set) {
  target.require_control_tables();
  if (set_) {
    qualifier_ = target.control.require_set(*set_).qualifier;
    if (request.qualifier.value_or(qualifier_) == qualifier_) return;
    throw UsageError("set {} has the qualifier {}, not {}", *set_, qualifier_, *request.qualifier);
  }
  std::set<std::string> known;
  for (const SubscriptionSet& set : target.control.sets()) known.insert(set.qualifier);
  if (known.contains(qualifier_)) return;
  throw UsageError("{} has no set with the qualifier {}. {}", request.target.label(), qualifier_,
                   known.empty() ? "Make one with 'synchpoint-apply subscribe'."
                                 : "Give --qualifier with one of: " + join(known, ", "));
}

std::string SetFilter::lock_name() const { return qualifier_lock(qualifier_); }

std::vector<SubscriptionSet> SetFilter::read(const Target& target) const {
  std::vector<SubscriptionSet> sets = target.control.sets();
  std::erase_if(sets, [this](const SubscriptionSet& set) {
    return set.qualifier != qualifier_ || set.name != set_.value_or(set.name);
  });
  return sets;
}

}  // namespace synchpoint::apply
