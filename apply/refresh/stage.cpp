#include "apply/refresh/stage.hpp"

#include <set>
#include "apply/mapping/target_tables.hpp"
#include "apply/model/facts.hpp"

namespace synchpoint::apply {

TableName Stage::table(std::string_view suffix) const {
  const uint64_t hash =
      hash_bytes(fmt::format("{}{}{}", quote(set_name_), quote(member_.target), member_.number));
  return target_->connection->control_table(fmt::format("stage_{:x}{}", hash, suffix));
}

bool Stage::exists() const { return target_->connection->table_exists(rows()); }

void Stage::create(const TableName& name, const BoundMember& bound, const Strings& columns) const {
  // The table may have yet to get these columns, and Apply need not have the right to read a
  // history. NULL keeps MariaDB from giving a TIMESTAMP the present time.
  const bool is_ahead = bound.definition.pending_change.has_value();
  if (is_ahead || bound.definition.kind->appends() || !target_->types.can(Ability::CloneTables)) {
    const std::string definitions = join(columns, ", ", [&](const std::string& each) {
      return fmt::format("{} {}{}", quote(each), full_declaration(bound.table.column(each)->type),
                         is_ahead ? " NULL" : "");
    });
    return target_->ddl.create_keyless(name, definitions);
  }
  target_->ddl.create_keyless_as(
      quote(name),
      fmt::format("SELECT {} FROM {} WHERE 1 = 0", quote_list(columns), quote(bound.table.name)));
}

// rows() is dropped last, because drop_spent_stages() finds leftovers by that table.
void Stage::drop() const {
  parts().remove();
  for (const TableName& name : {scratch(), gone(), rows()}) drop_if_exists(*target_, name);
}

Strings Stage::values_of(const BoundMember& bound, std::optional<Position> position) {
  return map_to(bound.column_names(), [position](const std::string& name) {
    return position && to_lower(name) == kCommitSeq ? std::to_string(position->value)
                                                    : "s." + quote(name);
  });
}

std::string Stage::move_into(const BoundMember& bound, std::optional<Position> position) const {
  return fmt::format("INSERT INTO {0} ({1}){2} SELECT {3} FROM {4} AS s", quote(bound.table.name),
                     quote_list(bound.column_names()),
                     target_->connection->dialect().insert_clause(),
                     join(values_of(bound, position), ", "), quote(rows()));
}

std::string Stage::has_key_of(const BoundMember& bound) const {
  return has_listed_key(bound.table, bound.key_names(), quote(rows()));
}

void drop_spent_stages(const LockedSet& set) {
  Connection& target = *set.target.connection;
  const Strings names = target.tables_beside_control();
  const std::set<std::string> present(names.begin(), names.end());
  for (const Member& member : set.members) {
    const Stage stage(set, member);
    if (member.has_stage() || !present.contains(stage.rows().table)) continue;
    const bool resumable = member.wants_reload() && stage.parts().read();
    if (!resumable) stage.drop();
  }
}

}  // namespace synchpoint::apply
