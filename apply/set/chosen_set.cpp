#include "apply/set/chosen_set.hpp"

#include <algorithm>
#include "common/base/ranges.hpp"
#include "common/base/table_finder.hpp"

namespace synchpoint::apply {

ChosenSet::ChosenSet(const SetChoice& choice) : target(choice.target) {
  target.require_control_tables();
  target.control.require_set(choice.set);
  lock = target.await_set(choice.set);
  set = target.control.require_set(choice.set);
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

}  // namespace synchpoint::apply
