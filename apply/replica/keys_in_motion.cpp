#include "apply/replica/keys_in_motion.hpp"

#include "apply/replica/outbox.hpp"
#include "apply/replica/unsettled.hpp"

namespace synchpoint::apply {

KeysInMotion::KeysInMotion(Source& master, LockedSet set, SourceState& state, Duration wait)
    : link_(master.connection->address(), set.target.connection->address()) {
  std::erase_if(set.members, [](const Member& member) {
    return !member.kind->uploads() || member.is_set_aside();
  });
  for (const Member& member : set.members) {
    tables_[member.id()] = link_.bind(master, set, state, member);
    if (!tables_[member.id()]) throw_if_waiting(await_master(member));
  }
  try {
    await_replica_capture(link_.replica, set.members, wait);
  } catch (const TryLater& behind) {
    unknown_ = behind.what();
  }
  read_pending(set);
  const UnsettledRows unsettled(*link_.master.connection, set.reader());
  for (auto page = unsettled.page_after(-1); !page.empty();
       page = unsettled.page_after(page.back().key)) {
    for (const UnsettledRows::Entry& entry : page) keys_.insert(entry.key);
  }
}

void KeysInMotion::read_pending(const LockedSet& set) {
  const Transaction snapshot(*link_.replica.connection, Access::Snapshot);
  const Registrations registered = link_.replica.control->registrations();
  for (const Member& member : set.members) {
    const Registration* found = replica_registration(set.target, registered, member);
    const auto after =
        found != nullptr ? pending_after(member, *found, set.row.uploaded.value()) : std::nullopt;
    if (!after) continue;
    ReplicaTable& table = *tables_.at(member.id());
    Registration registration = *found;
    auto order =
        order_changes(link_.replica, set.reader(), table, registration, *after, {INT64_MAX});
    if (const Wait* wait = std::get_if<Wait>(&order)) throw_if_waiting(*wait);
    const ChangeReader reader(link_.replica, nullptr,
                              {std::get<ChangeReader::Order>(std::move(order))}, false);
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
