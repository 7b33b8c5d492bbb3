#include "apply/refresh/recopy.hpp"

#include <list>
#include "apply/cycle/schema_follower.hpp"
#include "apply/member/unregistered.hpp"
#include "apply/refresh/mend.hpp"
#include "apply/refresh/reload.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

bool is_due(const Member& member, const CycleOptions& options) {
  return member.refresh_only && member.state != MemberState::Parked &&
         (options.recopy || member.state != MemberState::Loaded);
}

}  // namespace

bool has_recopy_to_do(const SetInHand& hand, const CycleOptions& options) {
  return any_of(hand.members, [&options](const Member& member) { return is_due(member, options); });
}

CycleResult recopy_members(SetInHand& hand, const CycleOptions& options) {
  if (!options.may_copy) return {CycleResult::Kind::Advanced};
  std::list<Registration> sources;
  Jobs reloads;
  for (Member& member : hand.members) {
    if (!is_due(member, options)) continue;
    Registration& source = sources.emplace_back(describe_unregistered(hand.source, member.source));
    follow_unregistered(hand, member, source);
    if (member.wants_mend()) {
      mend_uncaptured(hand, {&member, &source}, options);
      hand.trail = {.source_connected = hand.trail.source_connected};
    } else {
      reloads.push_back({&member, &source});
    }
  }
  if (!reloads.empty()) reload_uncaptured(hand, std::move(reloads), options);
  return {.kind = CycleResult::Kind::Advanced, .recopied = options.recopy};
}

}  // namespace synchpoint::apply
