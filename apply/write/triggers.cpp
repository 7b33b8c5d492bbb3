#include "apply/write/triggers.hpp"

#include "apply/model/member_error.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

// Unless its text shows that it does not: it writes none of the tables, or with none given nothing,
// calls no routine, and computes no value of its row from an earlier one.
bool may_write(const Trigger& trigger, const Strings& tables) {
  if (!trigger.text) return true;
  const std::vector<Token> all = tokenize(*trigger.text, {.bracketed_names = true});
  const Token* begin = find_by(
      all, [](const Token& token) { return token.is("begin"); }, true);
  const Tokens body = Tokens(all).subspan(begin == nullptr ? 0 : begin - all.data());
  const auto has = [&body](const Strings& words) {
    return any_of(body, [&words](const Token& token) {
      return token.kind != Token::Kind::Literal && contains(words, to_lower(token.text));
    });
  };
  const auto counts = [](Tokens statement) {
    for (size_t at = 0; at + 4 < statement.size(); ++at) {
      const Tokens rest = statement.subspan(at + 3);
      const bool is_assigned = statement[at].is("new") && statement[at + 1].is(".") &&
                               (rest[0].is("=") || rest[0].text.starts_with(":"));
      if (is_assigned && any_of(rest, [&](const Token& token) {
            return token.is_name() && token.text == statement[at + 2].text;
          }))
        return true;
    }
    return false;
  };
  return (has({"insert", "update", "delete", "replace", "merge"}) &&
          (tables.empty() || has(map_to(tables, to_lower)))) ||
         has({"perform", "call", "execute"}) || any_of(split_at(body, ";"), counts);
}

}  // namespace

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

void require_triggers_at_one_end(Target& replica, const TableShape& at_replica,
                                 const TargetSession& master, const TableShape& at_master,
                                 const std::vector<Member>& members) {
  if (at_replica.triggers.empty() || at_master.triggers.empty()) return;
  Strings tables = map_to(members, [](const Member& member) { return member.target.table; });
  for (const SubscriptionSet& set : ControlTables(*replica.connection).exists("subs_set")
                                        ? replica.control.sets()
                                        : std::vector<SubscriptionSet>()) {
    for (const Member& member : replica.control.members(set.name))
      tables.push_back(member.target.table);
  }
  Strings own;
  Strings masters;
  for (const Trigger& trigger : at_replica.triggers) {
    if (trigger.firing != Trigger::Firing::Replica && may_write(trigger, tables))
      own.push_back(trigger.name);
  }
  for (const Trigger& trigger : at_master.triggers) {
    if (master.fires(trigger) && !master.tests_for_apply(trigger) && may_write(trigger, {}))
      masters.push_back(trigger.name);
  }
  if (own.empty() || masters.empty()) return;
  throw MemberError(
      at_replica.name,
      fmt::format("what its triggers ({}) write is uploaded, and the master's ({}) would do that a "
                  "second time. Have the master's act only when {}, or drop them.",
                  join(own, ", ", spell), join(masters, ", ", spell), master.unless_apply()));
}

bool has_veto(const TargetSession& session, const TableShape& table) {
  return any_of(table.triggers, [&session](const Trigger& trigger) {
    return trigger.firing != Trigger::Firing::Ordinary && session.fires(trigger);
  });
}

}  // namespace synchpoint::apply
