#include "apply/member/bound_member.hpp"

#include "apply/member/facts.hpp"
#include "apply/member/member_error.hpp"
#include "apply/view/view_basis.hpp"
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
    if (is_fact_by_name(mapped)) {
      return fmt::format("it has no column {}, which {} needs; add it", name,
                         to_flags(bound.definition.form));
    }
    return fmt::format("it has no column {}; add it, or leave it out with --exclude-column", name);
  }
  if (column->generation && !mapped.is_key) return std::nullopt;  // the target computes it
  std::optional<ValueRule> rule = engine.rule_for(mapped.type, *column);
  if (!rule) {
    return fmt::format(
        "its column {} is {}, which cannot hold the source's {}; change its type, or "
        "convert the value with --column",
        name, column->type.declaration, mapped.type.shown());
  }
  const bool is_key = mapped.is_key && !bound.definition.form.appends();
  // A condensed CCD keeps a deleted 'a' beside a live 'A', so its key must stay exact.
  const bool collates_alike = engine.compares_like(mapped.type, *column) &&
                              (!bound.definition.form.marks_deletes() || mapped.type.blank_padded);
  if (is_key && !column->compares_exactly && !collates_alike &&
      (column->type.built_in || column->type.base != mapped.type.base)) {
    return fmt::format(
        "the collation of its key column {} calls different strings equal; give it a "
        "binary one that does not pad ({})",
        name, engine.exact_collation());
  }
  // No change would find a row whose key is NULL, and only the source's own key cannot be.
  const bool is_own_key = mapped.is_plain() && bound.definition.key_origin == KeyOrigin::Source;
  rule->not_null = (!column->nullable || (is_key && !is_own_key)) && !mapped.dropped;
  if (mapped.type.origin != Engine::Postgresql) {
    if (!rule->foreign) rule->foreign = {mapped.type.kind, column->type.kind};
    rule->foreign->coerces = bound.definition.coerces_values;
  }
  if (bound.definition.omits_offsets && rule->form == ValueRule::Form::FullZone)
    rule->form = ValueRule::Form::WithoutZone;
  bound.mapping.push_back(mapped);
  bound.columns.push_back({*column, *rule});
  if (is_key) ++bound.key_width;
  // Apply may only have the right to insert.
  if (bound.definition.form.appends()) bound.columns.back().column.sequence.reset();
  return std::nullopt;
}

std::optional<std::string> key_problem(const BoundMember& bound) {
  const Strings key = bound.key_names();
  const bool has_key = any_of(bound.table.unique_keys, [&key](const UniqueKey& unique) {
    return std::is_permutation(key.begin(), key.end(), unique.columns.begin(),
                               unique.columns.end());
  });
  if (key.empty() || has_key) return std::nullopt;
  return fmt::format(
      "it needs a primary key or a unique index on ({}), {}", join(key, ", ", spell),
      bound.definition.is_plain_copy() ? "as the source has" : "by which its rows are found");
}

// A unique index of which Apply writes every column must not refuse the rows that the kind keeps.
std::optional<std::string> contradiction(const BoundMember& bound) {
  const Form& form = bound.definition.form;
  if (form.is_copy()) return std::nullopt;
  const Strings written = bound.column_names();
  const Strings unique = form.marks_deletes() ? bound.key_names()
                         : form.is_history()  ? Strings{kCommitSeq, kIntentSeq}
                                              : Strings{kHighMarker};
  for (const UniqueKey& key : bound.table.unique_keys) {
    const Strings folded = map_to(key.columns, to_lower);
    const bool has_own_column =
        any_of(key.columns, [&](auto& name) { return !contains(written, name); });
    if (has_own_column ||
        !any_of(unique, [&](auto& name) { return !contains(folded, to_lower(name)); }))
      continue;
    return fmt::format("its unique index on ({}) contradicts {}, which {}. Drop that index{}",
                       join(key.columns, ", ", spell), to_flags(form),
                       form.condensed ? "keeps deleted rows" : "adds rows again and again",
                       form.is_history() ? ", or add --condensed" : "");
  }
  return std::nullopt;
}

enum class Place { Key, Stamp, Other };

Place place_of(const MappedColumn& mapped, const Form& form, const Registration& registration) {
  if (form.appends()) return Place::Other;
  if (mapped.is_key) return Place::Key;
  if (!form.marks_deletes() || mapped.is_plain() || mapped.before_image) return Place::Other;
  const Reads reads = reads_of(mapped.expression, registration);
  return fact_of(mapped) != nullptr || (reads.no_value() && !reads.facts.empty()) ? Place::Stamp
                                                                                  : Place::Other;
}

void note_extra_columns(const TargetEngine& engine, const Mapping& mapping, BoundMember& bound,
                        Strings& problems) {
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
}

void require_abilities(const TargetEngine& engine, const Member& member, const Mapping& mapping) {
  const bool is_simple = member.form.is_copy() && !member.form.is_replica() &&
                         !member.change_filter && !member.target_filter;
  if (!is_simple && !engine.can(Ability::KeepEveryKind)) {
    throw MemberError(member.target,
                      "a target that gets only standard SQL can be --as copy or point-in-time, "
                      "without --changes-where and --target-where. Keep other kinds in "
                      "PostgreSQL, MariaDB or SQLite.");
  }
  if (!any_of(mapping, &MappedColumn::is_key) && !member.refresh_only &&
      !engine.can(Ability::TellEqualRows)) {
    throw MemberError(member.target,
                      "its source has no key, and standard SQL cannot delete one of several equal "
                      "rows. Give the source a primary key, or subscribe it with --key or "
                      "--refresh-only.");
  }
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
  BoundMember moved = *this;
  moved.table = {.name = name};
  moved.extra_columns.clear();
  moved.definition.target_filter.reset();
  for (WrittenColumn& written : moved.columns) {
    written.column.sequence.reset();
    moved.table.columns.push_back(written.column);
  }
  return moved;
}

std::optional<std::string> BoundMember::live_rows() const {
  const std::optional<std::string>& own = definition.target_filter;
  if (!definition.form.marks_deletes()) return own;
  return fmt::format("{} <> 'D' AND ({}\n)", kOperation, own.value_or("1 = 1"));
}

bool is_filter_blind(const Member& member, const Registration& registration) {
  const auto& view = registration.view;
  const bool view_is_blind = view && view->filter && !view->is_join() &&
                             !has_old_values(*view->filter, view->only_table());
  return view_is_blind || (member.filter && !has_old_values(*member.filter, registration));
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
                        const Member& member, const Registration& registration) {
  require_abilities(engine, member, mapping);
  BoundMember bound{.table = std::move(table), .definition = member};
  Strings problems;
  if (const auto& storage = bound.table.storage_without_transactions) {
    problems.push_back(fmt::format("{} has no transactions; run ALTER TABLE {} ENGINE=InnoDB",
                                   *storage, to_string(bound.table.name)));
  }
  for (const Place place : {Place::Key, Place::Stamp, Place::Other}) {
    for (const MappedColumn& mapped : mapping) {
      if (place_of(mapped, member.form, registration) != place) continue;
      if (auto problem = bind_column(engine, mapped, bound)) problems.push_back(*problem);
    }
    if (place == Place::Stamp) bound.stamp_width = bound.columns.size() - bound.key_width;
  }
  note_extra_columns(engine, mapping, bound, problems);
  for (const auto find_problem : {key_problem, contradiction}) {
    if (auto problem = problems.empty() ? find_problem(bound) : std::nullopt)
      problems.push_back(*problem);
  }
  if (problems.empty() && bound.columns.empty())
    problems.emplace_back("none of its columns is mapped");
  bound.by_whole_row =
      !member.form.appends() && (bound.key_width == 0 || registration.deferrable_key);
  if (problems.empty() && bound.by_whole_row && (member.form != Form() || member.change_filter)) {
    problems.emplace_back(
        "its source no longer has a key that tells rows apart; give it one again");
  }
  if (!problems.empty())
    throw MemberError(bound.table.name, "the target does not fit: " + join(problems, ". Also, "));
  bound.reads_ccd = registration.ccd.has_value();
  const bool is_condensed = registration.ccd && registration.ccd->condensed;
  bound.filter_is_blind = is_filter_blind(member, registration);
  bound.may_lack_rows =
      is_condensed || bound.filter_is_blind || member.change_filter || member.is_join();
  return bound;
}

}  // namespace synchpoint::apply
