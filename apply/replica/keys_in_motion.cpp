#include "apply/replica/keys_in_motion.hpp"

#include "apply/replica/outbox.hpp"
#include "apply/replica/unsettled.hpp"

namespace synchpoint::apply {

KeysInMotion::KeysInMotion(SetInHand hand, Survey& survey, Duration wait)
    : link_(hand.source.connection->address(), hand.target.connection->address()) {
  hand.link = &link_;
  std::erase_if(hand.members, [](const Member& member) {
    return !member.form.is_replica() || member.is_set_aside();
  });
  for (const Member& member : hand.members) tables_[member.id()] = link_.bind(hand, survey, member);
  try {
    await_replica_capture(link_.replica, hand.members, wait);
  } catch (const TryLater& behind) {
    unknown_ = behind.what();
  }
  read_pending(hand);
  const UnsettledRows unsettled(*link_.master.connection, hand.target.reader(hand.set));
  for (auto page = unsettled.page_after(-1); !page.empty();
       page = unsettled.page_after(page.back().key)) {
    for (const UnsettledRows::Entry& entry : page) keys_.insert(entry.key);
  }
}

void KeysInMotion::read_pending(const SetInHand& hand) {
  const Transaction snapshot(*link_.replica.connection, Access::Snapshot);
  const Registrations registered = link_.replica.control->registrations();
  for (const Member& member : hand.members) {
    const Registration* found = replica_registration(hand.target, registered, member);
    const auto after =
        found != nullptr ? pending_after(member, *found, hand.set.uploaded.value()) : std::nullopt;
    if (!after) continue;
    ReplicaTable& table = *tables_.at(member.id());
    Registration registration = *found;
    const ChangeReader reader(link_.replica, nullptr,
                              {order_changes(hand, table, registration, *after, {INT64_MAX})},
                              false);
    for (const MemberChanges& pending : reader.changes()) {
      for_each_change(pending.changes, table.width(), [&](const Change& change) {
        const Edit edit = table.edit_of_replica(change, pending.member->mapping);
        keys_.insert({edit.before.key(), edit.after.key()});
      });
    }
  }
}

bool KeysInMotion::hold(const Member& member, Row row) const {
  const auto table = tables_.find(member.id());
  if (table == tables_.end()) return false;
  if (keys_.contains(table->second->key_of(row))) return true;
  if (unknown_) throw TryLater("{}", *unknown_);
  return false;
}

}  // namespace synchpoint::apply
