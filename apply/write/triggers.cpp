#include "apply/write/triggers.hpp"

#include "apply/model/member_error.hpp"

namespace synchpoint::apply {

void require_no_unasked_triggers(Target& target, const BoundMember& member) {
  TargetSession& session = target.session;
  session.prepare_for(member.table);
  Strings names;
  bool is_hidden = false;
  for (const Trigger& trigger : member.table.triggers) {
    if (!session.fires_unasked(trigger) ||
        (member.definition.kind->appends() && !trigger.on_insert))
      continue;
    names.push_back(spell(trigger.name));
    is_hidden = is_hidden || !trigger.text;
  }
  if (names.empty()) return;
  Strings ways{"Subscribe the set with --fire-triggers if they are meant to"};
  if (const std::string grant = session.how_to_suspend_constraints(); !grant.empty())
    ways.push_back("let Apply suspend them: " + grant);
  if (!session.unless_apply().empty())
    ways.push_back(
        fmt::format("have each act only when {}{}", session.unless_apply(),
                    is_hidden ? ", and grant Apply's user TRIGGER so that it can see that" : ""));
  throw MemberError(member.table.name,
                    fmt::format("its triggers ({}) would fire for replicated rows, and may repeat "
                                "what the source's have done. {}. Or drop them.",
                                join(names, ", "), join(ways, ". Or ")));
}

bool has_veto(const TargetSession& session, const TableShape& table) {
  return any_of(table.triggers, [&session](const Trigger& trigger) {
    return trigger.firing != Trigger::Firing::Ordinary && session.fires(trigger);
  });
}

}  // namespace synchpoint::apply
