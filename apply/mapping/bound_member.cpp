#include "apply/mapping/bound_member.hpp"

#include "apply/model/common_types.hpp"
#include "apply/model/facts.hpp"
#include "apply/model/member_error.hpp"
#include "apply/model/view_basis.hpp"
#include "common/base/error.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

// The user has not chosen that type, so it must keep all that the source does.
void require_no_loss(const MappedColumn& mapped, const Column& column, Syntax& syntax) {
  using Kind = Syntax::Kind;
  if (mapped.type.kind != TypeKind::Text) return;
  if (syntax.kind == Kind::Jsonb) syntax.kind = Kind::PrintedJsonb;
  if (column.type.base == "pg_catalog.json") syntax.kind = Kind::Json;
  if (syntax.kind == Kind::Uuid || syntax.kind == Kind::AnyUuid) syntax = {Kind::Uuid, 36};
  if (mapped.is_key && ignores_case(column.type))
    syntax.kind = mapped.type.system().is_loose ? Kind::AsciiCapitals : Kind::CommonCapitals;
}

// Returns what is wrong, if anything is.
std::optional<std::string> bind_column(TargetTypes& engine, const MappedColumn& mapped,
                                       BoundMember& bound) {
  const std::string name = spell(mapped.target_name);
  const Column* column = find_column(engine, bound.table, mapped.target_name);
  if (column == nullptr) {
    if (mapped.dropped) return std::nullopt;
    if (is_fact_by_name(mapped)) {
      return fmt::format("it has no column {}, which {} needs; add it", name,
                         bound.definition.kind->flags());
    }
    return fmt::format("it has no column {}; add it, or leave it out with --exclude-column", name);
  }
  if (column->generation && !mapped.is_key) return std::nullopt;  // the target computes it
  std::optional<WrittenColumn> written = written_column(engine, bound.definition, mapped, *column);
  if (!written) {
    return fmt::format(
        "its column {} is {}, which cannot hold the source's {}; change its type, or "
        "convert the value with --column",
        name, column->type.declaration, mapped.type.shown());
  }
  const bool is_key = bound.definition.kind->is_key(mapped);
  // A condensed CCD keeps a deleted 'a' beside a live 'A', so its key must stay exact.
  const bool collates_alike = engine.compares_like(mapped.type, *column) &&
                              (!bound.definition.kind->marks_deletes() || mapped.type.blank_padded);
  const bool is_inexact = is_key && !column->compares_exactly && !collates_alike &&
                          !mapped.has_familiar_type() &&
                          (column->type.built_in || column->type.base != mapped.type.base);
  const bool may_blur = bound.definition.is_plain_copy() &&
                        (bound.definition.is_way_back || ignores_case(mapped.type));
  bound.blurs_keys =
      bound.blurs_keys || is_inexact || (is_key && written->rule.syntax.has_synonyms());
  if (is_inexact && !may_blur) {
    return fmt::format(
        "the collation of its key column {} calls different strings equal; give it a "
        "binary one that does not pad ({})",
        name, engine.exact_collation());
  }
  // No change would find a row whose key is NULL, and only the source's own key cannot be.
  const bool is_own_key = mapped.is_plain() && bound.definition.key_origin == KeyOrigin::Source;
  written->rule.not_null = (!column->nullable || (is_key && !is_own_key)) && !mapped.dropped;
  bound.mapping.push_back(mapped);
  bound.columns.push_back(std::move(*written));
  if (is_key) ++bound.key_width;
  // Apply may only have the right to insert.
  if (bound.definition.kind->appends()) bound.columns.back().column.sequence.reset();
  return std::nullopt;
}

// Rows that sort alike are taken for versions of one.
std::optional<std::string> sorting_problem(const Versioning& table, const Strings& key) {
  if (key.empty()) {
    if (table.numbers_rows) return std::nullopt;
    return "its rows have no key, so it needs a column ibmsnap_id UInt128 at the end of its ORDER "
           "BY";
  }
  if (!table.numbers_rows &&
      !any_of(key, [&](auto& name) { return !contains(table.sorted_columns, name); }))
    return std::nullopt;
  return fmt::format("its ORDER BY must have the key ({}), and no ibmsnap_id",
                     join(key, ", ", spell));
}

std::optional<std::string> key_problem(const BoundMember& bound) {
  const Strings key = bound.key_names();
  if (bound.table.versioning) return sorting_problem(*bound.table.versioning, key);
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
  const Strings written = bound.column_names();
  for (const UniqueKey& index : bound.table.unique_keys) {
    if (any_of(index.columns, [&](auto& name) { return !contains(written, name); })) continue;
    if (auto objection = bound.definition.kind->objection_to(index.columns, bound.key_names()))
      return objection;
  }
  return std::nullopt;
}

enum class ColumnRole { Key, Stamp, Other };

ColumnRole role_of(const MappedColumn& mapped, const TargetKind& kind,
                   const Registration& registration) {
  if (kind.is_key(mapped)) return ColumnRole::Key;
  return kind.is_stamp(mapped, registration) ? ColumnRole::Stamp : ColumnRole::Other;
}

void note_extra_columns(const TargetTypes& engine, const Mapping& mapping, BoundMember& bound,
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

void require_abilities(const TargetTypes& engine, const Member& member, const Mapping& mapping) {
  const bool is_simple =
      member.kind->fits_standard_sql() && !member.change_filter && !member.target_filter;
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

std::string how_to_get_old_values(const Registration& registration) {
  if (registration.ccd) return "Give its CCD --before-images";
  return "Repeat its subscribe, which asks Capture for before images";
}

// A row that moves leaves a mark in its old place, which takes the old values.
void bind_placing_columns(const Registration& registration, BoundMember& bound, Strings& problems) {
  const Member& member = bound.definition;
  if (member.kind->appends()) return;
  if (member.key_origin == KeyOrigin::Assumed)
    problems.emplace_back(
        "its --key is not known to be unique, and of two rows it would keep one; subscribe it with "
        "another");
  if (!registration.is_captured()) return;
  for (const std::string& name : bound.table.versioning.value().placing_columns) {
    if (!contains(bound.column_names(), name) && bound.key_width > 0)
      problems.push_back(fmt::format(
          "it is sorted or partitioned by {}, which Apply does not write", spell(name)));
  }
  for (const MappedColumn& mapped : moving_columns(member, bound.mapping, &bound.table)) {
    bound.by_whole_row = true;
    if (mapped.comparable && !member.is_join() && has_old_values(mapped.expression, registration) &&
        !is_filter_blind(member, registration) &&
        (registration.ccd || member.needs(RowDetail::BeforeImages)))
      continue;
    problems.push_back(
        fmt::format("it is sorted or partitioned by {}, whose old value a change does not show. {}",
                    spell(mapped.target_name),
                    mapped.comparable && !member.is_join() ? how_to_get_old_values(registration)
                                                           : "Choose other columns"));
  }
}

}  // namespace

Mapping moving_columns(const Member& member, const Mapping& mapping, const TableShape* table) {
  Mapping moving = any_of(mapping, &MappedColumn::is_key) ? live_columns(mapping) : Mapping();
  std::erase_if(moving, [&](const MappedColumn& mapped) {
    const bool places = table != nullptr && table->versioning &&
                        contains(table->versioning->placing_columns, mapped.target_name);
    return mapped.is_key || !(places || mentions(member.layout.text(), mapped.target_name));
  });
  return moving;
}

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
  return definition.kind->live_rows(definition.target_filter);
}

bool filter_needs_images(const Member& member, const Registration& registration) {
  const auto& view = registration.view;
  return needs_before_images(member.filter.value_or(""), registration) ||
         (view && !view->is_join() &&
          needs_before_images(view->filter.value_or(""), view->only_table()));
}

bool is_filter_blind(const Member& member, const Registration& registration) {
  // One that can do without before images does so while any CD row lacks them.
  const Registration& table = *base_tables(registration).front();
  if (table.omissions.before_images > table.cd_old_synchpoint &&
      !member.needs(RowDetail::BeforeImages) && filter_needs_images(member, registration))
    return true;
  const auto& view = registration.view;
  const bool view_is_blind = view && view->filter && !view->is_join() &&
                             !has_old_values(*view->filter, view->only_table());
  return view_is_blind || (member.filter && !has_old_values(*member.filter, registration));
}

const Column* find_column(const TargetTypes& engine, const TableShape& table,
                          const std::string& name) {
  return find_by(
      table.columns, [&engine](const Column& column) { return engine.fold_column(column.name); },
      engine.fold_column(name));
}

void require_distinct_names(const TargetTypes& engine, const TableName& source,
                            const Mapping& mapping) {
  std::map<std::string, const MappedColumn*> by_name;
  for (const MappedColumn& mapped : mapping) {
    const auto [entry, is_new] = by_name.emplace(engine.fold_column(mapped.target_name), &mapped);
    if (is_new) continue;
    throw UsageError(
        "{}: the columns {} and {} would have one name at the target. Subscribe with "
        "--exclude-column "
        "for one, and add it under another name with --column",
        to_string(source), entry->second->expression, mapped.expression);
  }
}

Mapping live_columns(Mapping mapping) {
  std::erase_if(mapping, [](const MappedColumn& mapped) { return mapped.dropped; });
  return mapping;
}

BoundMember bind_member(TargetTypes& engine, TableShape table, const Mapping& mapping,
                        const Member& member, const Registration& registration) {
  require_abilities(engine, member, mapping);
  BoundMember bound{.table = std::move(table), .definition = member};
  Strings problems;
  if (bound.table.defect) problems.push_back(*bound.table.defect);
  for (const ColumnRole role : {ColumnRole::Key, ColumnRole::Stamp, ColumnRole::Other}) {
    for (const MappedColumn& mapped : mapping) {
      if (role_of(mapped, *member.kind, registration) != role) continue;
      if (auto problem = bind_column(engine, mapped, bound)) problems.push_back(*problem);
    }
    if (role == ColumnRole::Stamp) bound.stamp_width = bound.columns.size() - bound.key_width;
  }
  note_extra_columns(engine, mapping, bound, problems);
  for (const auto find_problem : {key_problem, contradiction}) {
    if (auto problem = problems.empty() ? find_problem(bound) : std::nullopt)
      problems.push_back(*problem);
  }
  if (problems.empty() && bound.columns.empty())
    problems.emplace_back("none of its columns is mapped");
  bound.by_whole_row =
      !member.kind->appends() && (bound.key_width == 0 || registration.deferrable_key);
  if (problems.empty() && bound.by_whole_row && member.needs_key()) {
    problems.emplace_back(
        "its source no longer has a key that tells rows apart; give it one again");
  }
  bound.shares_keys_briefly = bound.by_whole_row && bound.key_width > 0;
  if (problems.empty() && bound.table.versioning)
    bind_placing_columns(registration, bound, problems);
  if (!problems.empty())
    throw MemberError(bound.table.name, "the target does not fit: " + join(problems, ". Also, "));
  bound.reads_ccd = registration.ccd.has_value();
  bound.may_lack_values = !member.needs(RowDetail::LargeValues) && !registration.ccd &&
                          !registration.view &&
                          registration.omissions.large_values > registration.cd_old_synchpoint;
  const bool is_condensed = registration.ccd && registration.ccd->condensed;
  bound.filter_is_blind = is_filter_blind(member, registration);
  bound.may_lack_rows = is_condensed || bound.filter_is_blind || member.change_filter ||
                        member.is_join() || member.is_unverified;
  return bound;
}

void require_known_rows(const Member& member, const Registration& registration) {
  if (!member.kind->needs_old_rows() || !is_filter_blind(member, registration)) return;
  throw UsageError(
      "{} must tell whether a row of {} met its filter before it was changed or deleted. {}, or "
      "filter by its key.",
      member.kind->flags(), to_string(registration.source), how_to_get_old_values(registration));
}

void require_old_values(const Member& member, const Mapping& mapping,
                        const Registration& registration) {
  if (!registration.is_captured() || member.kind->groups_rows()) return;
  const bool guesses_deletes = member.is_join() ? registration.view->root.has_value()
                                                : is_filter_blind(member, registration);
  if (member.key_origin == KeyOrigin::Assumed && !member.kind->appends() && guesses_deletes) {
    throw UsageError(
        "a row of {} that is left out may have the --key of one that is not, and its change would "
        "delete that one. {}.",
        to_string(registration.source),
        member.is_join() ? "Keep the view's own key" : how_to_get_old_values(registration));
  }
  const bool by_whole_row = !member.kind->appends() && !any_of(mapping, &MappedColumn::is_key);
  if (by_whole_row && !member.is_join() && is_filter_blind(member, registration)) {
    throw UsageError("{} shows no key, so its filter must be judged by old values. {}.",
                     to_string(registration.source), how_to_get_old_values(registration));
  }
  for (const MappedColumn& mapped : mapping) {
    if (mapped.dropped || !(mapped.is_key || by_whole_row) ||
        has_old_values(mapped.expression, registration))
      continue;
    throw UsageError(
        "rows of {} would be found by {}, whose old value an update or a delete does not show. {}.",
        to_string(registration.source), spell(mapped.target_name),
        how_to_get_old_values(registration));
  }
}

std::optional<std::string> literal_for(const TargetQueries& queries, const WrittenColumn& written,
                                       Field value) {
  std::string buffer;
  const Field settled = written.rule.settled(value, buffer);
  if (written.rule.objection(settled)) return std::nullopt;
  RowBatch converted(1);
  written.rule.convert(settled, converted);
  return queries.value_sql(written, converted[0][0]);
}

std::optional<WrittenColumn> written_column(TargetTypes& engine, const Member& member,
                                            const MappedColumn& mapped, const Column& column) {
  std::optional<ValueRule> rule = engine.rule_for(mapped.type, column);
  if (!rule || (rule->is_unjudged && !member.is_way_back)) return std::nullopt;
  // They are the padding that the value had there.
  if (member.is_way_back && column.type.blank_padded) rule->no_trailing_blank = false;
  if (mapped.has_familiar_type()) require_no_loss(mapped, column, rule->syntax);
  if (!mapped.type.system().is_common) {
    if (!rule->foreign) rule->foreign = {mapped.type.kind, column.type.kind};
    rule->foreign->coerces = member.coerces_values;
  }
  if (member.omits_offsets && rule->form == ValueRule::Form::FullZone)
    rule->form = ValueRule::Form::WithoutZone;
  return WrittenColumn{column, *rule};
}

std::string within_share(const Member& member, const std::string& condition) {
  return member.target_filter ? fmt::format("({}\n) AND ({}\n)", *member.target_filter, condition)
                              : condition;
}

}  // namespace synchpoint::apply
