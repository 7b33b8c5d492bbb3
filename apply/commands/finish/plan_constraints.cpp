// The part of Planner that looks at indexes, checks and foreign keys. What the target has already
// is known by what it does rather than by its name, which may have had to change.
#include "apply/commands/finish/planner.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

// A server may spell a definition anew when it reads it back, so there the name counts too.
bool serves_as(const TableSchema& table, const Index& held, const Index& wanted,
               const Strings& names) {
  if (wanted.unique && !held.unique) return false;
  if (!wanted.definition.empty()) {
    return !held.definition.empty() &&
           (held.definition == wanted.definition || contains(names, held.name));
  }
  if (!table.is_ordinary(held) || held.method != wanted.method) return false;
  const auto directions = [](const Index& index) {
    return map_to(index.parts, &IndexPart::descending);
  };
  return held.columns() == wanted.columns() &&
         (directions(held) == directions(wanted) || contains(names, held.name));
}

std::string why_not_parent(const Copy* parent, const Reference& key) {
  if (parent == nullptr) return "the set has no loaded, plain copy of that table";
  if (parent->member.filter) return "the copy of that table takes only some rows";
  return parent->why_not_copied(key.parent_columns);
}

}  // namespace

void Planner::plan_index(const Copy& copy, const Index& original, bool is_referred_to) {
  Addition addition{
      .kind = Addition::Kind::Index, .index = original, .is_referred_to = is_referred_to};
  Index& index = addition.index;
  if (!index.definition.empty()) {
    const std::string reason = why_not_portable(copy, index.definition);
    if (!reason.empty() && !index.obstacle.empty())
      return leave_out(copy, addition, alike_ ? reason : index.obstacle);
    (reason.empty() ? index.loss : index.definition).clear();
  }
  if (index.definition.empty()) {
    const std::string reason =
        index.obstacle.empty() ? copy.why_not_copied(index.columns()) : index.obstacle;
    if (!reason.empty()) return leave_out(copy, addition, reason);
  }
  for (IndexPart& part : index.parts) {
    part.column = copy.target_name(part.column).value_or("");
    if (index.definition.empty()) part.collation.reset();
  }

  const Strings names = names_for(copy, addition);
  const bool is_there = any_of(planned_.schema.indexes, [&](const Index& held) {
    return serves_as(planned_.schema, held, index, names);
  });
  propose(copy, addition, is_there, index.loss);
  // A foreign key needs one that compares as the columns do.
  if (is_referred_to && !index.definition.empty() && !planned_.schema.is_ordinary(index))
    plan_index(copy, {.unique = true, .parts = original.parts}, true);
}

void Planner::plan_check(const Copy& copy, const Check& original) {
  const Addition addition{.kind = Addition::Kind::Check, .check = original};
  std::string reason =
      original.obstacle.empty() ? why_not_portable(copy, original.expression) : original.obstacle;
  if (!reason.empty()) return leave_out(copy, addition, reason);
  // It could refuse what the source takes, and so stop the set.
  for (const ColumnSchema& column : copy.source.columns) {
    if (!column.collation.empty() && mentions(original.expression, column.name) &&
        copy.target.schema_of(*copy.target_name(column.name)).collation != column.collation) {
      return leave_out(copy, addition, spell(column.name) + " has another collation at the target");
    }
  }
  const Strings names = original.name.empty() ? Strings() : names_for(copy, addition);
  const auto is_same = [&](const Check& held) {
    return same_letters(held.expression, original.expression) || contains(names, held.name);
  };
  if (!any_of(planned_.schema.checks, is_same)) propose(copy, addition);
}

void Planner::plan_reference(const Copy& copy, const Reference& original, const Copy* parent) {
  Addition addition{.kind = Addition::Kind::Reference, .reference = original};
  for (const std::string& reason : {original.obstacle, copy.why_not_copied(original.columns),
                                    why_not_parent(parent, original)}) {
    if (!reason.empty()) return leave_out(copy, addition, reason);
  }
  Reference& key = addition.reference;
  key.columns = copy.target_names(original.columns);
  key.parent = parent->member.target;
  key.parent_columns = parent->target_names(original.parent_columns);
  const bool is_there = any_of(planned_.schema.references, [&key](const Reference& held) {
    return held.parent == key.parent && held.columns == key.columns &&
           held.parent_columns == key.parent_columns;
  });
  if (!is_there && !parent->target.schema.has_key_on(key.parent_columns)) {
    return leave_out(copy, addition,
                     fmt::format("that table has no unique key on ({}) at the target",
                                 join(key.parent_columns, ", ", spell)));
  }
  for (const std::string& name : key.parent_columns)
    addition.parent_types.push_back(parent->target.column(name).type);
  propose(copy, addition, is_there);
}

}  // namespace synchpoint::apply
