#include "apply/refresh/stages.hpp"

#include <set>
#include "apply/control/load_parts.hpp"
#include "apply/member/facts.hpp"
#include "apply/member/target_ddl.hpp"

namespace synchpoint::apply {

TableName stage_table(const Target& target, const std::string& set_name, const MemberId& member) {
  return target.connection->dialect().control_table(fmt::format(
      "stage_{:x}",
      hash_bytes(fmt::format("{}{}{}", quote(set_name), quote(member.target), member.number))));
}

TableName gone_table(const Target& target, const std::string& set_name, const MemberId& member) {
  TableName name = stage_table(target, set_name, member);
  name.table += "_gone";
  return name;
}

TableName scratch_table(const Target& target, const std::string& set_name, const MemberId& member) {
  TableName name = stage_table(target, set_name, member);
  name.table += "_types";
  return name;
}

void create_stage(Target& target, const TableName& name, const BoundMember& bound,
                  const Strings& columns) {
  // The table may have yet to get these columns, and Apply need not have the right to read a
  // history. NULL keeps MariaDB from giving a TIMESTAMP the present time.
  const bool is_ahead = bound.definition.pending_change.has_value();
  if (is_ahead || bound.definition.form.appends() || !target.engine->can(Ability::CloneTables)) {
    const std::string definitions = join(columns, ", ", [&](const std::string& each) {
      return fmt::format("{} {}{}", quote(each), full_declaration(bound.table.column(each)->type),
                         is_ahead ? " NULL" : "");
    });
    target.connection->execute(fmt::format("CREATE TABLE {} ({}){}", quote(name), definitions,
                                           target.engine->table_options()));
    return;
  }
  target.connection->execute(fmt::format("CREATE TABLE {}{} AS SELECT {} FROM {} WHERE 1 = 0",
                                         quote(name), target.engine->table_options(),
                                         quote_list(columns), quote(bound.table.name)));
}

// The stage goes last, since it is by that that the rest is found.
void drop_stage(Target& target, const std::string& set_name, const MemberId& member) {
  LoadParts(*target.connection, set_name, member).remove();
  for (const auto name_of : {scratch_table, gone_table, stage_table})
    drop_if_exists(target, name_of(target, set_name, member));
}

void drop_spent_stages(SetInHand& hand) {
  Connection& target = *hand.target.connection;
  const Strings names = target.dialect().tables_beside_control(target);
  const std::set<std::string> present(names.begin(), names.end());
  for (const Member& member : hand.members) {
    if (member.has_stage() ||
        !present.contains(stage_table(hand.target, hand.set.name, member.id()).table))
      continue;
    const bool resumable =
        member.wants_reload() && LoadParts(target, hand.set.name, member.id()).read();
    if (!resumable) drop_stage(hand.target, hand.set.name, member.id());
  }
}

std::string move_from_stage(const SetInHand& hand, const BoundMember& bound,
                            std::optional<Position> position) {
  const auto value_of = [position](const std::string& name) {
    return position && to_lower(name) == kCommitSeq ? std::to_string(position->value)
                                                    : "s." + quote(name);
  };
  return fmt::format("INSERT INTO {0} ({1}){2} SELECT {3} FROM {4} AS s", quote(bound.table.name),
                     quote_list(bound.column_names()),
                     hand.target.connection->dialect().insert_clause(),
                     join(bound.column_names(), ", ", value_of),
                     quote(stage_table(hand.target, hand.set.name, bound.definition.id())));
}

std::string has_staged_key(const SetInHand& hand, const BoundMember& bound) {
  return fmt::format("({0}) IN (SELECT {0} FROM {1})", quote_list(bound.key_names()),
                     quote(stage_table(hand.target, hand.set.name, bound.definition.id())));
}

}  // namespace synchpoint::apply
