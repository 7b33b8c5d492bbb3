#include "apply/subscribe/column_flags.hpp"

#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/expression.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/model/facts.hpp"
#include "apply/subscribe/mask_flags.hpp"
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

void require_not_key(const MemberPlan& plan, const std::string& column, bool has_other_key) {
  if (contains(plan.registration.key(), column) && !has_other_key &&
      plan.member.key_origin == KeyOrigin::Source) {
    throw UsageError("{} is in the key of {}, so it cannot be left out, unless --key names another",
                     spell(column), to_string(plan.registration.source));
  }
}

void list_columns(const std::string& typed, bool has_other_key, MemberPlan& plan) {
  Member& member = plan.member;
  const Strings live = map_to(default_mapping(member, plan.registration),
                              [](auto& mapped) { return mapped.source_name.value(); });
  // One that was listed before may be gone for now.
  Strings known = plan.old_member ? plan.old_member->listed_columns : Strings();
  std::erase_if(known, [&live](const std::string& name) { return contains(live, name); });
  known.insert(known.end(), live.begin(), live.end());
  member.listed_columns.clear();
  for (const TypedName& column : parse_names(typed, ',')) {
    const std::string* name = resolve_name(column, known);
    if (name == nullptr) {
      throw UsageError("{} has no column {}.{}", to_string(member.source), column.text,
                       suggestion(column.text, map_to(live, spell)));
    }
    if (!contains(member.listed_columns, *name)) member.listed_columns.push_back(*name);
  }
  for (const std::string& name : live) {
    if (contains(member.listed_columns, name)) {
      take_column(name, plan);
    } else {
      require_not_key(plan, name, has_other_key);
      std::erase_if(plan.mapping, [&name](auto& mapped) { return mapped.source_name == name; });
    }
  }
}

// The flags have decided on some of the columns that waited, or on all by withholding none.
void settle_waiting_columns(MemberPlan& plan) {
  Member& member = plan.member;
  for (const MappedColumn& mapped : live_columns(plan.mapping)) {
    Strings& listed = member.listed_columns;
    if (!listed.empty() && mapped.source_name && !contains(listed, *mapped.source_name))
      listed.push_back(*mapped.source_name);
  }
  const bool withholds = plan.set_has_masks || withholds_columns(member, plan.mapping);
  for (const std::string& name : std::exchange(member.waiting_columns, {})) {
    if (find_by(member.excluded_columns, &ExcludedColumn::name, name) != nullptr ||
        is_fed_by(plan.mapping, name))
      continue;
    if (!withholds) {
      take_column(name, plan);
    } else if (member.listed_columns.empty() || contains(member.listed_columns, name)) {
      member.waiting_columns.push_back(name);
    }
  }
}

// The plan and the column that TABLE.COLUMN means.
std::pair<MemberPlan&, TypedName> find_plan(Source& source, std::string_view flag,
                                            const std::string& typed,
                                            std::vector<MemberPlan>& plans) {
  std::vector<TypedName> parts = parse_names(typed, '.');
  if (parts.size() < 2) throw UsageError("--{} takes TABLE.COLUMN, not '{}'", flag, typed);
  const TypedName column = parts.back();
  parts.pop_back();
  const auto source_of = [](const MemberPlan& plan) { return plan.registration.source; };
  const auto as_typed = [](const TypedName& part) {
    return part.quoted ? quote(part.text) : part.text;
  };
  const TableName table =
      TableFinder(map_to(plans, source_of), source.engine->search_path())
          .require(join(parts, ".", as_typed), "selected table",
                   fmt::format("--{} is for the tables of the same command.", flag));
  return {*find_by(plans, source_of, table), column};
}

void exclude_column(Source& source, const std::string& typed, bool has_other_key,
                    std::vector<MemberPlan>& plans) {
  const auto [plan, column] = find_plan(source, "exclude-column", typed, plans);
  const TableName& table = plan.registration.source;
  const Strings names = map_to(plan.registration.columns, &RegisteredColumn::name);
  const std::string* name = resolve_name(column, names);
  if (name == nullptr) {
    throw UsageError("{} has no column {}.{}", to_string(table), column.text,
                     suggestion(column.text, map_to(names, spell)));
  }
  require_not_key(plan, *name, has_other_key);
  std::erase_if(plan.mapping,
                [name](const MappedColumn& mapped) { return mapped.source_name == *name; });
  std::vector<ExcludedColumn>& excluded = plan.member.excluded_columns;
  for (const RegisteredColumn& registered : plan.registration.columns) {
    if (registered.name == *name && !registered.retired() &&
        find_by(excluded, &ExcludedColumn::id, registered.id) == nullptr)
      excluded.push_back({registered.id, *name});
  }
}

void set_column(const std::string& typed, MemberPlan& plan) {
  const auto [typed_name, expression] = parse_column_flag(typed);
  const Mapping defaults =
      plan.member.kind->groups_rows() ? Mapping() : default_mapping(plan.member, plan.registration);
  Strings known = map_to(plan.mapping, &MappedColumn::target_name);
  for (const MappedColumn& mapped : defaults) known.push_back(mapped.target_name);
  const std::string* known_name = resolve_name(typed_name, known);
  const std::string name = known_name != nullptr ? *known_name : typed_name.folded();

  MappedColumn* mapped = find_by(plan.mapping, &MappedColumn::target_name, name);
  if (mapped == nullptr) {
    const MappedColumn* original = find_by(defaults, &MappedColumn::target_name, name);
    // The source may have renamed a column that the member has under its old name.
    mapped = original == nullptr ? nullptr
                                 : find_by(
                                       plan.mapping,
                                       [&](const MappedColumn& old) {
                                         return old.column_id == original->column_id &&
                                                old.source_name != original->source_name &&
                                                !old.before_image && !old.dropped;
                                       },
                                       true);
    if (mapped != nullptr) mapped->source_name = original->source_name;
    if (mapped == nullptr)
      mapped = &plan.mapping.emplace_back(original != nullptr ? *original
                                                              : MappedColumn{.target_name = name});
  }
  if (plan.member.kind->is_own_column(*mapped)) {
    throw UsageError("{} fills the column {} itself. Give --column another name.",
                     plan.member.kind->flags(), name);
  }
  if (mapped->dropped || mapped->before_image) *mapped = {.target_name = name};
  mapped->mask_check.reset();
  const bool was_masked = std::exchange(mapped->mask, {}).has_value();
  if (std::exchange(mapped->expression, expression) == expression && !was_masked) return;
  const MappedColumn* original = find_by(defaults, &MappedColumn::column_id, mapped->column_id);
  mapped->type = mapped->is_plain() && original != nullptr ? original->type : ColumnType();
  mapped->comparable = true;
}

MappedColumn& column_named(const TypedName& typed, std::string_view flag, Mapping& mapping) {
  const Strings names = map_to(live_columns(mapping), &MappedColumn::target_name);
  const std::string* name = resolve_name(typed, names);
  if (name == nullptr) {
    throw UsageError("--{} names {}, which is no column of the target.{}", flag, typed.text,
                     suggestion(typed.text, map_to(names, spell)));
  }
  return *find_by(mapping, &MappedColumn::target_name, *name);
}

// The column may be named as either end has it.
void set_column_type(Source& source, const std::string& typed, std::vector<MemberPlan>& plans) {
  const auto [name, type] = parse_column_type_flag(typed);
  auto [plan, column] = find_plan(source, "column-type", name, plans);
  const Strings names = map_to(plan.registration.columns, &RegisteredColumn::name);
  const std::string* own = resolve_name(column, names);
  const Mapping live = live_columns(plan.mapping);
  if (const MappedColumn* fed =
          own == nullptr ? nullptr : find_by(live, &MappedColumn::source_name, *own))
    column = {fed->target_name, true};
  MappedColumn& mapped = column_named(column, "column-type", plan.mapping);
  mapped.target_type = type;
  mapped.type_is_users = true;
}

bool includes(const Strings& all, const Strings& some) {
  return !any_of(some, [&all](const std::string& name) { return !contains(all, name); });
}

KeyOrigin origin_of_key(Source& source, const MemberPlan& plan) {
  Strings standing_for;
  Strings plain;
  for (const MappedColumn& mapped : plan.mapping) {
    if (mapped.is_key) standing_for.push_back(mapped.source_name.value_or(""));
    if (mapped.is_key && (mapped.is_plain() || mapped.mask)) plain.push_back(*mapped.source_name);
  }
  const Strings own = plan.registration.key();
  if (includes(standing_for, own) && standing_for.size() == own.size()) return KeyOrigin::Source;
  const auto table = source.engine->describe(plan.registration.source);
  const bool is_enforced =
      table && !plan.registration.ccd && any_of(table->unique_keys, [&plain](const UniqueKey& key) {
        return !key.deferrable && includes(plain, key.columns);
      });
  return is_enforced || (!own.empty() && includes(plain, own)) ? KeyOrigin::User
                                                               : KeyOrigin::Assumed;
}

}  // namespace

std::pair<std::string, std::string> split_at_equals(std::string_view typed) {
  bool quoted = false;
  for (size_t at = 0; at < typed.size(); ++at) {
    quoted = quoted != (typed[at] == '"');
    if (typed[at] == '=' && !quoted)
      return {std::string(trim(typed.substr(0, at))), std::string(trim(typed.substr(at + 1)))};
  }
  return {};
}

std::pair<TypedName, std::string> parse_column_flag(const std::string& typed) {
  const auto [name, expression] = split_at_equals(typed);
  if (expression.empty()) throw UsageError("--column takes NAME=EXPRESSION, not '{}'", typed);
  return {parse_names(name, '\0').front(), expression};
}

std::pair<std::string, std::string> parse_column_type_flag(const std::string& typed) {
  const auto [name, type] = split_at_equals(typed);
  if (type.empty() || split_at(tokenize(type), ",").size() > 1)
    throw UsageError("--column-type takes TABLE.COLUMN=TYPE, not '{}'", typed);
  parse_names(name, '.');
  require_balanced("--column-type", type);
  return {name, type};
}

void take_column(const std::string& name, MemberPlan& plan) {
  const RegisteredColumn* column = live_column_named(plan.registration, name);
  if (column == nullptr || !column->replicated() || is_fed_by(plan.mapping, name)) return;
  const MappedColumn plain = plain_mapping(plan.member, *column);
  std::erase_if(plan.mapping, [&plain](const MappedColumn& mapped) {
    return mapped.dropped && mapped.target_name == plain.target_name;
  });
  if (find_by(plan.mapping, &MappedColumn::target_name, plain.target_name) == nullptr)
    plan.mapping.push_back(plain);
}

void apply_column_flags(Source& source, const TableRequest& request, const KindRequest& kind,
                        std::vector<MemberPlan>& plans) {
  if (request.listed_columns)
    list_columns(*request.listed_columns, kind.key.has_value(), plans.front());
  for (const std::string& typed : request.excluded_columns)
    exclude_column(source, typed, kind.key.has_value(), plans);
  for (const std::string& typed : request.columns) set_column(typed, plans.front());
  apply_mask_flags(request, plans);
  for (const std::string& typed : request.column_types) set_column_type(source, typed, plans);
  for (MemberPlan& plan : plans) {
    Member& member = plan.member;
    for (const auto& [stored, given] : {std::pair{&member.filter, &request.filter},
                                        {&member.change_filter, &kind.change_filter},
                                        {&member.target_filter, &kind.target_filter}}) {
      if (*given && std::exchange(*stored, *given) != *given) plan.refiltered = true;
    }
    settle_waiting_columns(plan);
    if (kind.uow_columns) add_uow_columns(plan.mapping, /*with_login=*/false);
    if (kind.group_by) choose_groups(*kind.group_by, plan);
    if (kind.key) choose_key(source, *kind.key, plan);
    // Rows without columns can still be counted.
    if (plan.mapping.empty() && plan.registration.columns.empty())
      plan.mapping.push_back(
          {.target_name = "ibmsnap_none", .expression = "CAST(NULL AS boolean)"});
    examine_filters(source, plan.registration, member);
    examine_expressions(source, plan.registration, member, plan.mapping);
    if (plan.mapping.empty())
      throw UsageError("no column of {} is left", to_string(plan.registration.source));
  }
}

void choose_key(Source& source, const std::string& typed, MemberPlan& plan) {
  Member& member = plan.member;
  if (!member.kind->takes("key"))
    throw UsageError("an aggregate has no key. --group-by names its groups.");
  for (MappedColumn& mapped : plan.mapping) mapped.is_key = false;
  for (const TypedName& name : parse_names(typed, ',')) {
    MappedColumn& mapped = column_named(name, "key", plan.mapping);
    if (fact_of(mapped) != nullptr || mapped.before_image)
      throw UsageError("--key cannot have {}, which differs with each change", mapped.target_name);
    mapped.is_key = true;
  }
  const KeyOrigin origin = origin_of_key(source, plan);
  if (std::exchange(member.key_origin, origin) != origin) plan.refiltered = true;
  if (origin != KeyOrigin::Source && plan.registration.deferrable_key) {
    throw UsageError(
        "the key of {} is deferrable, so its rows are found by all their values, and --key cannot "
        "be used",
        to_string(member.source));
  }
  if (origin != KeyOrigin::Assumed || member.kind->appends()) return;
  plan.warnings.push_back(
      fmt::format("nothing in {} keeps ({}) unique. Two rows with one key will {}",
                  to_string(member.source), typed,
                  member.refresh_replaces_rows()
                      ? "stop the set, and changes are replayed one by one to see that."
                      : "be taken for one."));
}

void choose_groups(const std::string& typed, MemberPlan& plan) {
  Mapping& mapping = plan.mapping;
  if (!plan.member.kind->takes("group-by"))
    throw UsageError("--group-by is for --as base-aggregate and --as change-aggregate");
  if (contains(typed, '(') && !contains(typed, '"')) {
    throw UsageError(
        "--group-by takes names. Give an expression one with --column 'NAME=EXPRESSION'.");
  }
  Mapping offered = default_mapping(plan.member, plan.registration);
  for (const Fact& fact : all_facts()) {
    if (plan.registration.is_captured())
      offered.push_back({.target_name = fact.name, .expression = fact.name, .type = fact.type});
  }
  offered.insert(offered.begin(), mapping.begin(), mapping.end());
  for (MappedColumn& mapped : mapping) mapped.is_key = false;
  auto place = mapping.begin();
  for (const TypedName& name : parse_names(typed, ',')) {
    const MappedColumn& chosen = column_named(name, "group-by", offered);
    if (find_by(mapping, &MappedColumn::target_name, chosen.target_name) == nullptr)
      place = mapping.insert(place, chosen) + 1;
    find_by(mapping, &MappedColumn::target_name, chosen.target_name)->is_key = true;
  }
}

void add_share_to_key(const TableShape* table, MemberPlan& plan) {
  Member& member = plan.member;
  Strings key;
  for (const MappedColumn& mapped : plan.mapping) {
    if (mapped.is_key) key.push_back(mapped.target_name);
  }
  if (!member.target_filter || member.kind->appends() || key.empty()) return;
  // The key of a table that Apply created for this member is Apply's to change.
  if (table != nullptr && !member.created_target &&
      any_of(table->unique_keys,
             [&key](const UniqueKey& unique) { return includes(key, unique.columns); }))
    return;
  for (MappedColumn& mapped : plan.mapping) {
    const bool is_constant = mapped.comparable && !mapped.dropped &&
                             reads_of(mapped.expression, plan.registration).no_value();
    if (!is_constant || !mentions(*member.target_filter, mapped.target_name)) continue;
    mapped.is_key = true;
    // The source's own key would leave it out again.
    if (mapped.source_name && member.key_origin == KeyOrigin::Source)
      member.key_origin = KeyOrigin::User;
  }
}

}  // namespace synchpoint::apply
