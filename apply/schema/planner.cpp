#include "apply/schema/planner.hpp"

#include "apply/engines/registry.hpp"
#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/masks.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/schema/origin.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

template <typename SomeAddition>
auto& name_of(SomeAddition& addition) {
  if (addition.kind == Addition::Kind::Index) return addition.index.name;
  return addition.kind == Addition::Kind::Check ? addition.check.name : addition.reference.name;
}

// As PostgreSQL would call it, but for the table's name.
std::string made_up_name(const Addition& addition) {
  if (addition.kind == Addition::Kind::Check) return "check";
  if (addition.kind == Addition::Kind::Reference)
    return join(addition.reference.columns, "_") + "_fkey";
  return join(addition.index.columns(), "_") + (addition.index.unique ? "_key" : "_idx");
}

// Of several copies of the parent, the child itself or else one that was named like it.
const Copy* parent_of(const Copy& child, const Reference& key, const std::vector<Copy>& copies) {
  if (key.parent == child.member.source) return &child;
  const Copy* found = nullptr;
  for (const Copy& copy : copies) {
    const bool is_sibling = copy.member.target.schema == child.member.target.schema &&
                            copy.member.target_prefix == child.member.target_prefix;
    if (copy.member.source == key.parent && (found == nullptr || is_sibling)) found = &copy;
  }
  return found;
}

bool is_referred_to(const Copy& parent, const Index& index, const std::vector<Copy>& copies) {
  const Strings own = parent.target_names(index.columns());
  const auto refers = [&](const Reference& key) {
    if (key.parent != parent.member.source) return false;
    const Strings theirs = parent.target_names(key.parent_columns);
    return std::is_permutation(own.begin(), own.end(), theirs.begin(), theirs.end());
  };
  return index.unique && index.obstacle.empty() &&
         any_of(copies, [&](const Copy& child) { return any_of(child.source.references, refers); });
}

// The source's column of that name; an engine's catalogue may differ from itself in letter case.
const ColumnSchema* column_named(const TableSchema& table, const std::string& name) {
  const ColumnSchema* exact = find_by(table.columns, &ColumnSchema::name, name);
  if (exact != nullptr) return exact;
  return find_by(
      table.columns, [](const ColumnSchema& column) { return to_lower(column.name); },
      to_lower(name));
}

// --column 'NEW=OLD' is how a column is renamed.
const ColumnSchema* copied_column(const TableSchema& source, const MappedColumn& mapped) {
  if (mapped.is_plain()) return find_by(source.columns, &ColumnSchema::name, *mapped.source_name);
  if (!keeps_values_apart(mapped)) return nullptr;
  const std::vector<Token> tokens = tokenize(mapped.expression);
  return tokens.size() == 1 && tokens[0].is_name() ? column_named(source, tokens[0].text) : nullptr;
}

void pair_columns(const TargetTypes& engine, const Mapping& mapping, Copy& copy) {
  for (const MappedColumn& mapped : mapping) {
    const Column* held = find_column(engine, copy.target.shape, mapped.target_name);
    const ColumnSchema* original = copied_column(copy.source, mapped);
    if (held != nullptr && mapped.is_key) copy.target.key.push_back(held->name);
    if (held == nullptr || original == nullptr) {
      if (mapped.source_name)
        (mapped.mask ? copy.hidden : copy.computed).push_back(*mapped.source_name);
    } else if (mapped.is_plain() || !copy.names.contains(original->name)) {
      copy.names[original->name] = held->name;
    }
    if (mapped.mask && original != nullptr) {
      copy.masks[original->name] = *mapped.mask;
      // Masked values do not keep to the column's limits.
      ColumnSchema& column = *find_by(copy.source.columns, &ColumnSchema::name, original->name);
      column = {.name = column.name, .not_null = column.not_null, .numbering = column.numbering};
    }
  }
}

}  // namespace

Additions Planner::plan_table(const Copy& copy, const std::vector<Copy>& copies) {
  planned_ = copy.target;
  // A unique key serves as an index too.
  for (const bool unique : {true, false}) {
    for (const Index& index : copy.source.indexes) {
      if (index.unique == unique && !is_our_own(index.name))
        plan_index(copy, index, is_referred_to(copy, index, copies));
    }
  }
  for (const ColumnSchema& column : copy.source.columns) plan_column(copy, column);
  note_collations(copy);
  for (const Check& check : copy.source.checks) plan_check(copy, check);
  for (const std::string& clause : copy.source.unlike_clauses)
    report_.left_out(copy.member.target, clause,
                     "only --whole-schema between two SQLite files carries it");
  return std::exchange(plan_, {});
}

Additions Planner::plan_references(const Copy& copy, const std::vector<Copy>& copies) {
  planned_ = copy.target;
  for (const Reference& key : copy.source.references)
    plan_reference(copy, key, parent_of(copy, key, copies));
  return std::exchange(plan_, {});
}

Additions Planner::plan_numbering(const Copy& copy) {
  planned_ = copy.target;
  for (const ColumnSchema& column : copy.source.columns) {
    if (column.numbering && copy.target_name(column.name) == column.name &&
        copy.target.schema_of(column.name).numbering)
      plan_numbering(copy, column, column);
  }
  return std::exchange(plan_, {});
}

void Planner::propose(const Copy& copy, Addition addition, const std::string* held_name,
                      const std::string& loss) {
  const bool is_there = held_name != nullptr;
  if (is_there) {
    Addition& found = found_.emplace_back(addition);
    if (!found.alters_column()) name_of(found) = *held_name;
  }
  Fit fit;
  try {
    fit = writer_.fit(planned_, addition);
  } catch (const DatabaseError& error) {
    if (error.transient() || error.fault() == Fault::Denied) throw;
    fit.obstacle = fmt::format("the target does not take it: {}", error.what());
  }
  if (!fit.obstacle.empty()) {
    if (!is_there) leave_out(copy, addition, fit.obstacle);
    return;
  }
  for (const std::string& difference : {loss, fit.loss}) {
    if (!difference.empty() && (!is_there || !copy.member.is_way_back))
      report_.left_out(copy.member.target, "part of " + to_string(addition), difference);
  }
  if (is_there) return;
  if (!addition.alters_column() && !addition.old_name) give_name(copy, addition);
  planned_.take(addition);
  plan_.push_back(std::move(addition));
}

void Planner::leave_out(const Copy& copy, const Addition& addition, const std::string& reason) {
  const TableName& table = copy.member.target;
  const bool changes_values = addition.alters_column() && addition.kind != Addition::Kind::NotNull;
  report_.note(changes_values ? SchemaReport::Weight::Missing : SchemaReport::Weight::Listed,
               fmt::format("{}: {}", to_string(table), to_string(addition)), reason,
               table.table + "." + addition.name());
}

std::string Planner::why_not_portable(const Copy& copy, const std::string& sql) const {
  if (!alike_) return kForeignExpression;
  const Strings columns = copy.mentioned_in(sql);
  if (std::string reason = copy.why_not_copied(columns); !reason.empty()) return reason;
  for (const std::string& name : columns) {
    if (target_.types.fold_column(name) != target_.types.fold_column(*copy.target_name(name)))
      return fmt::format("it uses the column {}, which has another name at the target",
                         spell(name));
  }
  return "";
}

Strings Planner::names_for(const Copy& copy, const Addition& addition) {
  const std::string own = copy.member.mapped_name(name_of(addition));
  const std::string after_table =
      copy.member.target.table + "_" + (own.empty() ? made_up_name(addition) : own);
  const size_t max_bytes = writer_.names(copy.member.target, addition.kind).max_bytes;
  return map_to(own.empty() ? Strings{after_table} : Strings{own, after_table},
                [max_bytes](const std::string& name) {
                  if (name.size() <= max_bytes) return name;
                  // Long names often differ only at their ends.
                  const std::string mark = fmt::format("_{:06x}", hash_bytes(name) & 0xFFFFFF);
                  return std::string(clip(name, max_bytes - mark.size())) + mark;
                });
}

void Planner::give_name(const Copy& copy, Addition& addition) {
  const NameScope scope = writer_.names(copy.member.target, addition.kind);
  const Strings taken = map_to(scope.taken, to_lower);
  const auto claim = [&](const std::string& name) {
    name_of(addition) = name;
    return !contains(taken, to_lower(name)) &&
           names_given_.emplace(scope.id, to_lower(name)).second;
  };
  Strings tried = names_for(copy, addition);
  if (any_of(tried, claim)) return;
  const std::string base = tried.back();
  while (!claim(unused_name(base, scope.max_bytes, tried))) tried.push_back(name_of(addition));
}

std::optional<std::string> Copy::target_name(const std::string& source_column) const {
  const ColumnSchema* column = column_named(source, source_column);
  const auto found = column == nullptr ? names.end() : names.find(column->name);
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

Strings Copy::target_names(const Strings& source_columns) const {
  return map_to(source_columns,
                [this](const std::string& name) { return target_name(name).value_or(""); });
}

std::string Copy::why_not_copied(const Strings& source_columns) const {
  for (const std::string& name : source_columns) {
    if (target_name(name)) continue;
    return fmt::format("the column {} of {} is {}", spell(name), to_string(member.source),
                       contains(computed, name) ? "mapped by an expression"
                       : contains(hidden, name) ? "masked"
                                                : "not replicated");
  }
  return "";
}

Strings Copy::mentioned_in(const std::string& sql) const {
  Strings mentioned = map_to(source.columns, &ColumnSchema::name);
  std::erase_if(mentioned, [&sql](const std::string& name) { return !mentions(sql, name); });
  return mentioned;
}

std::string reason_to_pass_over(const Member& member) {
  if (member.state == MemberState::Parked) return "it is parked; resume it first";
  if (member.state == MemberState::Dropped) return "its source was dropped";
  if (!member.kind->is_plain()) return "it is no plain copy, but " + member.kind->flags();
  if (!member.view_tables.empty()) return "its source is a view";
  if (member.target_filter) return "it shares its table with other sources";
  if (member.change_filter) return "it takes only some changes, so its rows are not the source's";
  return "";
}

std::optional<Copy> read_copy(SchemaReader& source, Target& target, const std::string& set_name,
                              const Member& member) {
  std::optional<TableSchema> original = source.read(member.source);
  if (!original) return std::nullopt;
  Copy copy{member, std::move(*original), {require_target_table(target, member.target)}};
  copy.target.schema = schema_reader(*target.connection)->read(member.target).value();
  copy.target.created = member.created_target;
  pair_columns(target.types, live_columns(target.control.mapping(set_name, member.id())), copy);
  return copy;
}

}  // namespace synchpoint::apply
