#include "apply/set/chosen_set.hpp"

#include <algorithm>
#include <set>
#include "common/base/ranges.hpp"
#include "common/base/table_finder.hpp"

namespace synchpoint::apply {

ChosenSet::ChosenSet(const SetChoice& choice) : target(choice.target) {
  target.require_control_tables();
  target.control.require_set(choice.set);
  lock = target.await_set(choice.set);
  set = target.control.require_set(choice.set);
  target.session.ask_for_triggers(set.fire_triggers);
  (choice.tables.empty() ? chosen : others) = target.control.members(set.name);
  const std::vector<Member> all = others;
  for (const std::string& typed : choice.tables) choose(all, typed);
}

void ChosenSet::choose(const std::vector<Member>& all, const std::string& typed) {
  std::vector<TableName> sources = map_to(all, &Member::source);
  std::sort(sources.begin(), sources.end());
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
  const TableFinder by_source(sources, {"public"});
  auto side = &Member::source;
  std::optional<TableName> name = by_source.find(typed);
  if (!name) {
    side = &Member::target;
    name = TableFinder(map_to(all, side), {"public"}).find(typed);
  }
  if (!name)
    by_source.require(typed, "member of set " + set.name, "ibmsnap_subs_membr lists them.");
  std::erase_if(others, [&](const Member& member) {
    if (member.*side == name) chosen.push_back(member);
    return member.*side == name;
  });
}

QuietTarget::QuietTarget(const Address& address) : target(address) {
  target.require_control_tables();
  Connection& connection = target.store();
  if (!locks_.emplace_back(await_lock(connection, kDefinitionsLock, kDyingSessionWait)))
    throw TryLater("a subscribe is at work on {}. Try again when it ends.", address.label());
  sets = target.control.sets();
  // A daemon goes on after its last set has gone.
  const Strings reported = connection.query_column(
      ControlTables(connection).expand("SELECT apply_qual FROM {applyrun}"));
  std::set<std::string> qualifiers(reported.begin(), reported.end());
  for (const SubscriptionSet& set : sets) qualifiers.insert(set.qualifier);
  for (const std::string& qualifier : qualifiers) {
    if (!locks_.emplace_back(await_lock(connection, qualifier_lock(qualifier), kDyingSessionWait)))
      throw TryLater("Apply is running qualifier {} on {}. Stop it first.", qualifier,
                     address.label());
  }
}

}  // namespace synchpoint::apply
