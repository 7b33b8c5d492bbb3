#include "apply/cycle/parking.hpp"

#include "apply/refresh/stages.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {

void park_member(Target& target, const std::string& set_name, Member& member) {
  member.end_refresh(MemberState::Parked);
  member.load_synchpoint.reset();
  member.load_snapshot.reset();
  target.control.save_member(set_name, member);
}

void release_parked_members(SetInHand& hand, std::vector<TableName>& released) {
  std::vector<TableName> parked;
  for (Member& member : hand.members) {
    if (member.state != MemberState::Parked || member.refresh_only) continue;
    if (member.load_synchpoint) park_member(hand.target, hand.set.name, member);
    parked.push_back(member.target);
  }
  if (!parked.empty() && parked != released) {
    if (hand.source.control.progress().source_id != hand.set.source_id)
      return;  // the cycle says so
    drop_spent_stages(hand);
    Transaction transaction(*hand.source.connection);
    hand.source.control.enrol(hand.target.reader(hand.set), hand.members);
    transaction.commit();
  }
  released = std::move(parked);
}

}  // namespace synchpoint::apply
