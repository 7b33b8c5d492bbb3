// The part of Planner that looks at indexes, checks and foreign keys. What the target has already
// is known by what it does rather than by its name, which may have had to change.
#include "apply/schema/origin.hpp"
#include "apply/schema/planner.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

constexpr int64_t kShortText = 255;  // characters, which fit any engine's index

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

// MariaDB's JSON is a check, ORMs repeat UNSIGNED as one, and a way back meets those of
// plan_limits.
bool is_implied_by_types(const Copy& copy, const Check& check) {
  const std::vector<Token> tokens = tokenize(check.expression);
  const std::string words = join(tokens, " ", &Token::text);
  return any_of(copy.source.columns, [&](const ColumnSchema& column) {
    const auto name = copy.target_name(column.name);
    if (!name) return false;
    const ColumnSchema& held = copy.target.schema_of(*name);
    const auto is_named = [&](const char* suffix) {
      return check.name.ends_with(column.name + suffix);
    };
    return (held.is_json && words == "json_valid ( " + column.name + " )") ||
           (column.is_unsigned && !held.is_unsigned && words == column.name + " > = 0") ||
           (copy.member.is_way_back &&
            (is_named("_unsigned") || is_named("_length") || is_named("_labels")));
  });
}

Strings masks_of(const Copy& copy, const Strings& columns) {
  return map_to(columns, [&copy](const std::string& column) {
    return copy.masks.contains(column) ? copy.masks.at(column) : "";
  });
}

std::string why_not_parent(const Copy* parent, const Reference& key) {
  if (parent == nullptr) return "the set has no loaded, plain copy of that table";
  if (parent->member.filter) return "the copy of that table takes only some rows";
  return parent->why_not_copied(key.parent_columns);
}

}  // namespace

void Planner::plan_index(const Copy& copy, const Index& original, bool is_referred_to) {
  Addition addition{.kind = Addition::Kind::Index,
                    .index = original,
                    .is_referred_to = is_referred_to,
                    .origin = origin_of(original)};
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
    // The target's type may not tell that every value is short.
    const ColumnSchema* column = find_by(copy.source.columns, &ColumnSchema::name, part.column);
    if (part.prefix && !alike_ && !index.unique && column != nullptr &&
        column->max_characters.value_or(INT64_MAX) <= kShortText)
      part.prefix.reset();
    part.column = copy.target_name(part.column).value_or("");
    if (index.definition.empty()) part.collation.reset();
  }

  const Strings names = names_for(copy, addition);
  const Index* held = find_by(
      planned_.schema.indexes,
      [&](const Index& each) { return serves_as(planned_.schema, each, index, names); }, true);
  // ON CONFLICT may name it.
  const bool is_misnamed = held != nullptr && held->is_primary && index.is_primary &&
                           !index.name.empty() && copy.target.created &&
                           copy.member.target.table == copy.member.source.table && alike_ &&
                           held->name != index.name;
  if (is_misnamed) addition.old_name = held->name;
  propose(copy, addition, held == nullptr || is_misnamed ? nullptr : &held->name, index.loss);
  // A foreign key needs one that compares as the columns do.
  if (is_referred_to && !index.definition.empty() && !planned_.schema.is_ordinary(index))
    plan_index(copy, {.unique = true, .parts = original.parts}, true);
}

void Planner::plan_check(const Copy& copy, const Check& original) {
  if (is_implied_by_types(copy, original)) return;
  const Addition addition{
      .kind = Addition::Kind::Check, .check = original, .origin = origin_of(original)};
  std::string reason =
      original.obstacle.empty() ? why_not_portable(copy, original.expression) : original.obstacle;
  if (!reason.empty()) return leave_out(copy, addition, reason);
  // It could refuse what the source takes, and so stop the set.
  for (const auto& [column, rule] : copy.masks) {
    if (mentions(original.expression, column))
      return leave_out(copy, addition, spell(column) + " is masked");
  }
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
  const Check* held = find_by(planned_.schema.checks, is_same, true);
  if (held == nullptr) return propose(copy, addition);
  found_.push_back({.kind = Addition::Kind::Check, .check = *held, .origin = addition.origin});
}

void Planner::plan_reference(const Copy& copy, const Reference& original, const Copy* parent) {
  Addition addition{
      .kind = Addition::Kind::Reference, .reference = original, .origin = origin_of(original)};
  for (const std::string& reason : {original.obstacle, copy.why_not_copied(original.columns),
                                    why_not_parent(parent, original)}) {
    if (!reason.empty()) return leave_out(copy, addition, reason);
  }
  if (masks_of(copy, original.columns) != masks_of(*parent, original.parent_columns))
    return leave_out(copy, addition, "its two ends are not masked alike");
  Reference& key = addition.reference;
  key.columns = copy.target_names(original.columns);
  key.parent = parent->member.target;
  key.parent_columns = parent->target_names(original.parent_columns);
  const auto is_same = [&key](const Reference& each) {
    return each.parent == key.parent && each.columns == key.columns &&
           each.parent_columns == key.parent_columns;
  };
  const Reference* held = find_by(planned_.schema.references, is_same, true);
  if (held == nullptr && !parent->target.schema.has_key_on(key.parent_columns)) {
    return leave_out(copy, addition,
                     fmt::format("that table has no unique key on ({}) at the target",
                                 join(key.parent_columns, ", ", spell)));
  }
  for (const std::string& name : key.parent_columns)
    addition.parent_types.push_back(parent->target.column(name).type);
  propose(copy, addition, held == nullptr ? nullptr : &held->name);
}

}  // namespace synchpoint::apply
