#include "apply/read/pending_changes.hpp"

#include "apply/read/source_state.hpp"

namespace synchpoint::apply {
namespace {

// A row of a condensed CCD moves on with each change, so it may be found at any later position.
ChangeRange widened(ChangeRange range, const Registration& registration) {
  if (registration.ccd && registration.ccd->condensed) range.through = Position{INT64_MAX};
  return range;
}

}  // namespace

ChangeRange pending_range(const Source& source, const SubscriptionSet& set, const Member& member,
                          Position through, const std::optional<std::string>& seen_by) {
  Strings conditions;
  if (member.load_snapshot) conditions.push_back(source.unseen_by(*member.load_snapshot));
  if (seen_by) conditions.push_back("NOT (" + source.unseen_by(*seen_by) + ")");
  ChangeRange range{resume_point(set, member), through};
  if (!conditions.empty()) range.uow_condition = join(conditions, " AND ");
  return range;
}

PendingChanges::PendingChanges(Source& source, const Registration& registration,
                               const BoundMember& member, const ChangeRange& range)
    : reader_(source, nullptr,
              {{std::make_shared<const BoundMember>(member), &registration,
                select_changes(source, registration, member, widened(range, registration))}},
              false) {}

}  // namespace synchpoint::apply
