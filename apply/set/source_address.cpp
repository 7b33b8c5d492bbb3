#include "apply/set/source_address.hpp"

#include "apply/set/endpoints.hpp"
#include "common/control/layout.hpp"

namespace synchpoint::apply {
namespace {

// Empty unless the database has the id of the set's source, and is where that belongs. Throws if it
// cannot be asked.
std::optional<SourceProgress> progress_at(const Address& address, const SubscriptionSet& set) {
  Source source(address, SourceUse::rows());
  const SourceUse use = source_use(set);
  if (use.feed.empty() && !capture_is_installed(*source.connection)) return std::nullopt;
  source.put_to(use);
  const SourceProgress progress = source.control->progress();
  if (progress.source_id != set.source_id || source.place_problem()) return std::nullopt;
  return progress;
}

std::optional<SourceProgress> progress_if_up(const Address& address, const SubscriptionSet& set) {
  try {
    return progress_at(address, set);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Address address_of_source(const SubscriptionSet& set, const std::optional<Address>& given) {
  Address remembered(set.source_address);
  if (!given) return remembered;
  if (given->database() == remembered.database()) return *given;
  // Nothing but its address tells such a source from another.
  if (!set.has_captured_member) return remembered;
  try {
    const auto there = progress_at(*given, set);
    if (!there) return remembered;
    if (there->epoch == set.source_epoch) return *given;
    // A cold start makes a copy take the source's place, even if the original still runs.
    const auto original = progress_if_up(remembered, set);
    return original && original->epoch != there->epoch ? remembered : *given;
  } catch (const Error&) {
    if (progress_if_up(remembered, set)) return remembered;
    throw;
  }
}

}  // namespace synchpoint::apply
