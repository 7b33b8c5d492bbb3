#include "apply/cycle/parking.hpp"

#include "apply/ccd/publication.hpp"
#include "apply/refresh/stages.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {

void park_member(Target& target, const std::string& set_name, Member& member) {
  if (!member.recorded_synchpoint || member.state == MemberState::NeedsRefresh || member.stage_kind)
    member.flag_for_reload();
  member.end_refresh(MemberState::Parked);
  suspend_ccd(*target.connection, member);
  target.control.save_member(set_name, member);
}

void release_parked_members(SetInHand& hand, std::vector<MemberId>& released) {
  std::vector<MemberId> parked;
  for (Member& member : hand.members) {
    if (member.state != MemberState::Parked || member.refresh_only) continue;
    if (!contains(released, member.id()) || (member.load_synchpoint && !member.recorded_synchpoint))
      park_member(hand.target, hand.set.name, member);
    parked.push_back(member.id());
  }
  if (!parked.empty() && parked != released) {
    if (hand.source.control->progress().source_id != hand.set.source_id)
      return;  // the cycle says so
    drop_spent_stages(hand);
    Transaction transaction(*hand.source.connection);
    hand.source.control->enrol(hand.target.reader(hand.set), hand.members);
    transaction.commit();
  }
  released = std::move(parked);
}

}  // namespace synchpoint::apply
