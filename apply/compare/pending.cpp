#include "apply/compare/pending.hpp"

#include "apply/cycle/survey.hpp"

namespace synchpoint::apply {

ChangeRange pending_range(const Source& source, const SubscriptionSet& set, const Member& member,
                          Position through, const std::optional<std::string>& seen_by) {
  Strings conditions;
  if (member.load_snapshot) conditions.push_back(source.engine->unseen_by(*member.load_snapshot));
  if (seen_by) conditions.push_back("NOT (" + source.engine->unseen_by(*seen_by) + ")");
  ChangeRange range{resume_point(set, member), through};
  if (!conditions.empty()) range.uow_condition = join(conditions, " AND ");
  return range;
}

PendingChanges::PendingChanges(Source& source, const Registration& registration,
                               const BoundMember& member, const ChangeRange& range)
    : reader_(source, nullptr,
              {{TargetStructure::UserCopy,
                std::make_shared<const BoundMember>(member),
                &registration,
                {select_changes(*source.connection, registration, member, range)}}},
              false) {}

}  // namespace synchpoint::apply
