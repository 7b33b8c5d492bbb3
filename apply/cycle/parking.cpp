#include "apply/cycle/parking.hpp"

#include "apply/refresh/stage.hpp"
#include "apply/store/ccd_progress.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {

void park_member(Target& target, const std::string& set_name, Member& member) {
  life::park(member);
  suspend_ccd(target.store(), member);
  target.control.save_member(set_name, member);
}

void release_parked_members(Source& source, LockedSet& set, std::vector<MemberId>& released) {
  std::vector<MemberId> parked;
  for (Member& member : set.members) {
    if (member.state != MemberState::Parked || member.refresh_only) continue;
    if (!contains(released, member.id()) || (member.load_synchpoint && !member.recorded_synchpoint))
      park_member(set.target, set.name(), member);
    parked.push_back(member.id());
  }
  if (!parked.empty() && parked != released) {
    if (source.control->progress().source_id != set.row.source_id)
      return;  // another source, which the cycle's check of lineage reports
    drop_spent_stages(set);
    Transaction transaction(source.store());
    source.control->enrol(set.reader(), set.members);
    transaction.commit();
  }
  released = std::move(parked);
}

}  // namespace synchpoint::apply
