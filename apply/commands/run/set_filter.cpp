#include <set>

#include "apply/commands/run/run.hpp"
#include "apply/set/chosen_set.hpp"
#include "common/base/ranges.hpp"
#include "common/control/place.hpp"

namespace synchpoint::apply {

namespace {

// A source without Capture has no id by which a set could tell that --source means another.
void require_clear_source(const std::vector<SubscriptionSet>& sets,
                          const std::optional<Address>& given) {
  if (!given || given->is_ambient()) return;
  const auto database = [](const SubscriptionSet& set) {
    return Address(set.source_address).database();
  };
  for (const SubscriptionSet& set : sets) {
    if (set.has_captured_member || database(set) == given->database()) continue;
    if (!any_of(sets, [&](const auto& other) { return database(other) != database(set); })) return;
    throw UsageError(
        "the sets have several sources, and --source may not be that of set {}. Give --set too, or "
        "leave out --source.",
        set.name);
  }
}

}  // namespace

SetFilter::SetFilter(const Target& target, const RunRequest& request)
    : qualifier_(request.qualifier.value_or(kDefaultQualifier)), set_(request.set) {
  target.require_control_tables();
  require_own_place(target.store(), Side::Target);
  if (set_) {
    qualifier_ = target.control.require_set(*set_).qualifier;
    if (request.qualifier.value_or(qualifier_) == qualifier_) return;
    throw UsageError("set {} has the qualifier {}, not {}", *set_, qualifier_, *request.qualifier);
  }
  std::set<std::string> known;
  for (const SubscriptionSet& set : target.control.sets()) known.insert(set.qualifier);
  require_clear_source(read(target), request.source);
  if (known.contains(qualifier_)) return;
  throw UsageError("{} has no set with the qualifier {}. {}", request.target.label(), qualifier_,
                   known.empty() ? "'synchpoint-apply subscribe --help' tells how to make one."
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
