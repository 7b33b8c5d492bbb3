#include "apply/commands/sets/commands.hpp"
#include "apply/read/source_snapshot.hpp"
#include "apply/read/source_state.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {

// The member keeps a snapshot of this moment, with which the dump's is compared in the end.
void await_capture_of(const SubscribeRequest& request, const std::vector<TableName>& targets) {
  ChosenSet found({.target = request.target, .set = request.set});
  Source source(request.source);
  SourceState state = read_source_state(source, found.set);
  std::vector<Member*> waiting;
  for (Member& member : found.chosen) {
    if (contains(targets, member.target) && member.state == MemberState::AwaitsLoad &&
        !member.load_snapshot && state.registration_of(member) != nullptr)
      waiting.push_back(&member);
  }
  if (!waiting.empty()) {
    const auto snapshot = await_snapshot(
        source, found.target.reader(found.set), found.chosen,
        map_to(waiting, [&state](Member* member) { return state.registration_of(*member); }),
        request.wait);
    Transaction transaction(*found.target.connection);
    for (Member* member : waiting) {
      member->load_synchpoint = snapshot->position();
      member->load_snapshot = snapshot->id();
      found.target.control.save_member(found.set.name, *member);
    }
    transaction.commit();
  }
  fmt::print(
      "set {}: its changes are kept from here on. Dump and load the tables, then repeat this "
      "command with "
      "--already-loaded --as-of SNAPSHOT in place of --await-load\n",
      request.set);
}

}  // namespace synchpoint::apply
