#include "apply/member/bound_member.hpp"

#include "apply/member/member_error.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

// Returns what is wrong, if anything is.
std::optional<std::string> bind_column(TargetEngine& engine, const MappedColumn& mapped,
                                       BoundMember& bound) {
  const std::string name = spell(mapped.target_name);
  const Column* column = find_column(engine, bound.table, mapped.target_name);
  if (column == nullptr) {
    if (mapped.dropped) return std::nullopt;
    return fmt::format("it has no column {}; add it, or leave it out with --exclude-column", name);
  }
  if (column->generation && !mapped.is_key) return std::nullopt;  // the target computes it
  std::optional<ValueRule> rule = engine.rule_for(mapped.type, *column);
  if (!rule) {
    return fmt::format(
        "its column {} is {}, which cannot hold the source's {}; change its type, or "
        "convert the value with --column",
        name, column->type.declaration, mapped.type.declaration);
  }
  if (mapped.is_key && !column->compares_exactly &&
      (column->type.built_in || column->type.base != mapped.type.base)) {
    return fmt::format(
        "the collation of its key column {} calls different strings equal; give it a "
        "binary one that does not pad ({})",
        name, engine.exact_collation());
  }
  rule->not_null = !column->nullable && !mapped.dropped;
  bound.mapping.push_back(mapped);
  bound.columns.push_back({*column, *rule});
  if (mapped.is_key) ++bound.key_width;
  return std::nullopt;
}

std::optional<std::string> key_problem(const BoundMember& bound) {
  const Strings key = bound.key_names();
  const bool has_key = any_of(bound.table.unique_keys, [&key](const UniqueKey& unique) {
    return std::is_permutation(key.begin(), key.end(), unique.columns.begin(),
                               unique.columns.end());
  });
  if (key.empty() || has_key) return std::nullopt;
  return fmt::format("it needs a primary key or a unique index on ({}), as the source has",
                     join(key, ", ", spell));
}

}  // namespace

Strings BoundMember::column_names() const {
  return map_to(columns, [](const WrittenColumn& written) { return written.column.name; });
}

Strings BoundMember::key_names() const {
  Strings names = column_names();
  names.resize(key_width);
  return names;
}

BoundMember BoundMember::moved_to(const TableName& name) const {
  BoundMember moved{{.name = name}, mapping, columns, key_width,
                    by_whole_row,   {},      filter,  may_lack_rows};
  for (WrittenColumn& written : moved.columns) {
    written.column.sequence.reset();
    moved.table.columns.push_back(written.column);
  }
  return moved;
}

const Column* find_column(const TargetEngine& engine, const TableShape& table,
                          const std::string& name) {
  return find_by(
      table.columns, [&engine](const Column& column) { return engine.fold_column(column.name); },
      engine.fold_column(name));
}

void require_distinct_names(const TargetEngine& engine, const Mapping& mapping) {
  std::map<std::string, const MappedColumn*> by_name;
  for (const MappedColumn& mapped : mapping) {
    const auto [entry, is_new] = by_name.emplace(engine.fold_column(mapped.target_name), &mapped);
    if (is_new) continue;
    throw UsageError(
        "the columns {} and {} would have one name at the target. Subscribe with --exclude-column "
        "for one, and add it under another name with --column",
        entry->second->expression, mapped.expression);
  }
}

Mapping live_columns(Mapping mapping) {
  std::erase_if(mapping, [](const MappedColumn& mapped) { return mapped.dropped; });
  return mapping;
}

BoundMember bind_member(TargetEngine& engine, TableShape table, const Mapping& mapping,
                        bool by_whole_row) {
  BoundMember bound{.table = std::move(table)};
  Strings problems;
  if (const auto& storage = bound.table.storage_without_transactions) {
    problems.push_back(fmt::format("{} has no transactions; run ALTER TABLE {} ENGINE=InnoDB",
                                   *storage, to_string(bound.table.name)));
  }
  for (const bool key : {true, false}) {
    for (const MappedColumn& mapped : mapping) {
      if (mapped.is_key != key) continue;
      if (auto problem = bind_column(engine, mapped, bound)) problems.push_back(*problem);
    }
  }
  for (const Column& column : bound.table.columns) {
    const bool mapped = any_of(mapping, [&](const MappedColumn& each) {
      return engine.fold_column(each.target_name) == engine.fold_column(column.name);
    });
    if (mapped || column.generation) continue;
    bound.extra_columns.push_back(column.name);
    if (column.nullable || column.has_default) continue;
    problems.push_back(fmt::format(
        "its column {} is NOT NULL and gets no value; give it a default, or a value with --column",
        spell(column.name)));
  }
  if (problems.empty()) {
    if (auto problem = key_problem(bound)) problems.push_back(*problem);
    if (bound.columns.empty()) problems.emplace_back("none of its columns is mapped");
  }
  if (!problems.empty()) {
    throw MemberError(bound.table.name, "the target does not fit: " + join(problems, ". Also, "));
  }
  bound.by_whole_row = by_whole_row || bound.key_width == 0;
  return bound;
}

BoundMember bind_member(TargetEngine& engine, TableShape table, const Mapping& mapping,
                        const Member& member, const Registration& registration) {
  BoundMember bound =
      bind_member(engine, std::move(table), mapping, registration.identified_by_whole_row());
  bound.filter = member.filter;
  bound.may_lack_rows = member.filter && !registration.identified_by_whole_row() &&
                        !registration.options.before_images;
  return bound;
}

}  // namespace synchpoint::apply
