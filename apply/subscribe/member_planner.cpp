#include "apply/subscribe/member_planner.hpp"

#include "apply/mapping/distribution.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/mapping/row_detail.hpp"
#include "apply/mapping/spent_columns.hpp"
#include "apply/mapping/view_registration.hpp"
#include "apply/model/common_types.hpp"
#include "apply/model/facts.hpp"
#include "apply/model/view_basis.hpp"
#include "apply/read/source_queries.hpp"
#include "apply/subscribe/column_flags.hpp"
#include "apply/subscribe/existing_table.hpp"
#include "apply/subscribe/kind_rules.hpp"
#include "apply/subscribe/mask_flags.hpp"
#include "apply/subscribe/replicas.hpp"
#include "apply/subscribe/versioned_member.hpp"
#include "common/base/error.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

// Planning a member that the set has, from a request that says all there is to it.

void restore_key(MemberPlan& plan) {
  const Strings key = plan.registration.key();
  const bool has_key = !plan.member.kind->groups_rows();
  if (has_key) plan.member.key_origin = KeyOrigin::Source;
  for (MappedColumn& mapped : plan.mapping) {
    const RegisteredColumn* column = plan.registration.live_column(mapped.column_id.value_or(0));
    mapped.is_key =
        has_key && !mapped.dropped && !mapped.before_image && mapped.source_name &&
        (contains(key, *mapped.source_name) ||
         (plan.registration.is_captured() && column != nullptr && column->key_position > 0));
  }
}

// Whether --column, or --uow-columns, gives the column again.
bool is_repeated(const SubscribeRequest& request, const Mapping& mapping,
                 const MappedColumn& mapped) {
  if (request.kind.uow_columns && is_fact_by_name(mapped)) return true;
  const Strings names = map_to(mapping, &MappedColumn::target_name);
  return any_of(request.tables.columns, [&](const std::string& typed) {
    const std::string* name = resolve_name(parse_column_flag(typed).first, names);
    return name != nullptr && *name == mapped.target_name;
  });
}

void restore_columns(const SubscribeRequest& request, MemberPlan& plan) {
  const Member& member = plan.member;
  const bool is_aggregate = member.kind->groups_rows();
  Mapping restored;
  for (const MappedColumn& mapped : plan.mapping) {
    if (mapped.dropped || mapped.before_image || (mapped.is_plain() && !is_aggregate) ||
        member.kind->is_own_column(mapped) || is_repeated(request, plan.mapping, mapped)) {
      restored.push_back(mapped);
    } else if (const RegisteredColumn* column =
                   live_column_named(plan.registration, mapped.source_name.value_or(""));
               column != nullptr && !is_aggregate) {
      restored.emplace_back(plain_mapping(member, *column)).target_name = mapped.target_name;
      if (mapped.mask) restored.back().first_colno = mapped.first_colno;
    }
  }
  plan.mapping = std::move(restored);
}

// The request then leaves out those that it names. One that the source lacks for now is no column
// that a flag could name, so its exclusion stays.
void restore_excluded(MemberPlan& plan) {
  Member& member = plan.member;
  std::erase_if(member.excluded_columns, [&plan](const ExcludedColumn& excluded) {
    take_column(excluded.name, plan);
    return live_column_named(plan.registration, excluded.name) != nullptr;
  });
  if (std::exchange(member.listed_columns, {}).empty()) return;
  for (const RegisteredColumn& column : plan.registration.columns) take_column(column.name, plan);
}

// Before the request's flags are applied: undoes the choices that it does not repeat. What has only
// followed the source's schema stays.
void restore_defaults(const SubscribeRequest& request, MemberPlan& plan) {
  Member& member = plan.member;
  member.filter = request.tables.filter;
  member.change_filter = request.kind.change_filter;
  member.target_filter = request.kind.target_filter;
  member.refresh_order.reset();
  member.resolver = {};
  member.keeps_dropped_columns = false;
  member.has_exact_text = false;
  member.layout = {};
  for (MappedColumn& mapped : plan.mapping) {
    if (std::exchange(mapped.type_is_users, false)) mapped.target_type.reset();
  }
  if (member.before_images == BeforeImages::All && !request.kind.before_images) {
    member.before_images = BeforeImages::Key;
    std::erase_if(plan.mapping, [](const MappedColumn& mapped) {
      return mapped.before_image && !mapped.dropped;
    });
  }
  restore_columns(request, plan);
  restore_excluded(plan);
  restore_key(plan);
}

// Afterwards: a member that has come out with its old rows and columns is not mapped anew.
void keep_if_same(MemberPlan& plan) {
  const auto rows_of = [](const Member& member) {
    return std::tie(member.filter, member.change_filter, member.target_filter, member.key_origin,
                    member.layout);
  };
  plan.refiltered = rows_of(plan.member) != rows_of(*plan.old_member);
  const Mapping& old = *plan.old_mapping;
  if (std::is_permutation(old.begin(), old.end(), plan.mapping.begin(), plan.mapping.end()))
    plan.mapping = old;
}

void note_columns_given_up(MemberPlan& plan) {
  for (const MappedColumn& old : plan.old_mapping.value_or(Mapping())) {
    if (find_by(plan.mapping, &MappedColumn::target_name, old.target_name) == nullptr)
      note_spent(plan.member, {old.target_name});
  }
}

void require_valid_names(const TargetTypes& engine, const MemberPlan& plan) {
  const std::string source = to_string(plan.member.source);
  if (to_lower(plan.member.target.table).starts_with("ibmsnap_")) {
    throw UsageError(
        "names that begin with ibmsnap_ are for control tables. Give {} another with --into.",
        source);
  }
  try {
    engine.require_valid_name(plan.member.target.schema);
    engine.require_valid_name(plan.member.target.table);
    for (const MappedColumn& mapped : plan.mapping) engine.require_valid_name(mapped.target_name);
  } catch (const UsageError& error) {
    throw UsageError("{}: {}. Choose another with --into, or with --exclude-column and --column.",
                     source, error.what());
  }
  require_distinct_names(engine, plan.member.source, plan.mapping);
}

// Also meets row-level security, which is an error for Apply's sessions.
void require_readable(Source& source, const MemberPlan& plan) {
  try {
    const auto probe = [](Connection& database, const TableName& table) {
      if (!table.table.empty()) database.query("SELECT 1 FROM " + quote(table) + " WHERE 1 = 0");
    };
    probe(*source.connection, plan.registration.source);
    for (const Registration* base : base_tables(plan.registration)) {
      probe(*source.connection, base->source);
      probe(source.store(), base->cd);
    }
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw UsageError("{}", unreadable(plan.registration, error));
  }
}

// The members that the target has, and those that the request adds.
class Holders {
 public:
  Holders(const TargetTypes& engine, const std::map<std::string, std::vector<Member>>& members)
      : engine_(engine) {
    for (const auto& [set_name, of_set] : members) {
      for (const Member& member : of_set)
        by_table_[folded_name(engine, member.target)].emplace_back(set_name, member);
    }
  }

  // Returns the member that the set has for this source and table, or else numbers the new one.
  std::optional<Member> claim(const std::string& set_name, Member& wanted) {
    std::vector<std::pair<std::string, Member>>& holders =
        by_table_[folded_name(engine_, wanted.target)];
    for (const auto& [its_set, holder] : holders) {
      if (its_set == set_name && holder.source == wanted.source) return holder;
    }
    for (const auto& [its_set, holder] : holders) {
      if (!holder.target_filter || !wanted.target_filter ||
          holder.target_filter == wanted.target_filter) {
        throw UsageError(
            "{} and {} (set {}) would both go to {}. Give one another name with --into, "
            "--target-prefix or --target-schema, "
            "or each its own rows with --target-where.",
            to_string(wanted.source), to_string(holder.source), its_set, to_string(holder.target));
      }
      if (holder.kind != wanted.kind)
        throw UsageError("{} is subscribed {}, and can be of only one kind",
                         to_string(holder.target), holder.kind->flags());
      wanted.target = holder.target;
      wanted.number = std::max(wanted.number, holder.number + 1);
    }
    holders.emplace_back(set_name, wanted);
    return std::nullopt;
  }

 private:
  const TargetTypes& engine_;
  std::map<TableName, std::vector<std::pair<std::string, Member>>> by_table_;
};

void require_same_kind(const Member& member, const SubscribeRequest& request) {
  const std::string name = to_string(member.target);
  const TargetKind* asked = request.kind.chosen;
  if (asked != nullptr ? asked != member.kind : member.kind->groups_rows()) {
    throw UsageError("{} is subscribed {}. Say so again, or unsubscribe it first to change that.",
                     name, member.kind->flags());
  }
  if (member.refresh_only != request.tables.refresh_only) {
    throw UsageError("{} is subscribed {} --refresh-only. Unsubscribe it first to change that.",
                     name, member.refresh_only ? "with" : "without");
  }
}

// In standard SQL, a table that was made without quotes has its name in capitals.
void adopt_upper_case(Connection& target, Member& member) {
  const TableName upper{to_upper(member.target.schema), to_upper(member.target.table)};
  const Dialect& dialect = target.dialect();
  if (dialect.table_exists(target, member.target) || !dialect.table_exists(target, upper)) return;
  member.target = upper;
  member.target_prefix.reset();
}

MemberPlan begin_plan(Target& target, const SubscribeRequest& request,
                      const Registration& registration, const Preset* preset, Holders& holders) {
  MemberPlan plan{with_before_images(registration),
                  new_member(target, request, registration, preset)};
  if (const auto held = holders.claim(request.set, plan.member)) {
    const Member wanted = std::exchange(plan.member, *held);
    if (request.is_whole) plan.member.target_prefix = wanted.target_prefix;
    plan.old_mapping = target.control.mapping(request.set, held->id());
    plan.old_member = held;
    plan.set_has_masks = !held->waiting_columns.empty() && target.control.has_masks(request.set);
    require_same_kind(*held, request);
  }
  plan.mapping = plan.old_mapping.value_or(
      plan.member.kind->first_mapping(default_mapping(plan.member, registration)));
  if (preset != nullptr) plan.mapping = preset->mapping;
  if (preset != nullptr && request.lowercase_names) {
    for (MappedColumn& mapped : plan.mapping) mapped.target_name = to_lower(mapped.target_name);
  }
  if (request.is_whole && !plan.is_new()) restore_defaults(request, plan);
  if (request.refresh_order) plan.member.refresh_order = request.refresh_order;
  if (request.keep_dropped_columns) plan.member.keeps_dropped_columns = true;
  if (request.exact_text) plan.member.has_exact_text = true;
  if (request.layout.order_by) plan.member.layout.order_by = request.layout.order_by;
  if (request.layout.partition_by) plan.member.layout.partition_by = request.layout.partition_by;
  plan.member.is_way_back = plan.member.is_way_back || request.is_way_back;
  return plan;
}

// A table that was made without it goes on without.
void offer_login_column(Target& target, const TableShape* table, MemberPlan& plan) {
  const Fact& login = *find_by(all_facts(), &Fact::home, Fact::Home::Login);
  const bool fits = table == nullptr || find_column(target.types, *table, login.name) != nullptr;
  add_uow_columns(plan.mapping, fits && has_fact(plan.registration.ccd, login));
}

void choose_row_detail(Source& source, RowDetail for_target, MemberPlan& plan) {
  Member& member = plan.member;
  const auto before = std::exchange(
      member.row_detail,
      std::max(for_target, needed_detail(*source.engine, member, plan.mapping, plan.registration)));
  if (member.row_detail <= before || member.row_detail == RowDetail::Key) return;
  if (const auto harm = source.engine->harm_of_detail(table_as_needed(plan)))
    throw UsageError("{} needs whole rows in the log. {}. Change that first.",
                     to_string(member.target), *harm);
}

void warn_of_cascades(Source& source, MemberPlan& plan) {
  const bool has_all_rows =
      plan.member.kind->starts_full() && !plan.member.change_filter && !plan.registration.view;
  if (!plan.member.keeps_changes() || has_all_rows) return;
  for (const Registration* table : base_tables(plan.registration)) {
    std::set<TableName> parents;
    for (const CascadingKey& key : source.engine->cascading_keys(*table))
      parents.insert(key.parent);
    if (parents.empty()) continue;
    plan.warnings.push_back(fmt::format(
        "{} will stop at a gap at each delete or change of key in {}: foreign keys cascade from "
        "there to {}, and the log does not show what they do. To record those changes, keep a "
        "history of the table with --complete; or drop the "
        "CASCADE or SET NULL, and have the application make them.",
        to_string(plan.member.target),
        join(parents, " or ", [](const TableName& name) { return to_string(name); }),
        to_string(table->source)));
  }
}

void warn_of_unused_types(const TableShape* table, MemberPlan& plan) {
  if (table == nullptr || plan.member.created_target ||
      !any_of(plan.mapping, &MappedColumn::type_is_users))
    return;
  plan.warnings.push_back(to_string(plan.member.target) +
                          " is your own table, so --column-type leaves its types as they are.");
}

void require_fit_store(const Source& source, const MemberPlan& plan, const Mapping& mapping) {
  if (const auto need = need_to_be_beside(source, plan.registration, plan.member, mapping))
    throw UsageError("{}", *need);
}

// For a target in the source's own database.
void require_other_table(const MemberPlan& plan) {
  const Member& member = plan.member;
  if (member.target != plan.registration.source && !contains(member.view_tables, member.target))
    return;
  throw UsageError(
      "{} would be its own target. Give it another name with --into, --target-prefix or "
      "--target-schema.",
      to_string(plan.registration.source));
}

void fit_to_target(Source& source, Target& target, const SubscribeRequest& request, bool is_local,
                   MemberPlan& plan) {
  const auto described = target.connection->describe(plan.member.target);
  const TableShape* table = described ? &*described : nullptr;
  if (request.kind.uow_columns) offer_login_column(target, table, plan);
  // An internal CCD is registered beside its table.
  fit_to_kind(target, request.kind, table, is_local && !source.is_distributed(), plan);
  require_fit_store(source, plan, plan.mapping);
  plan.member.store_need = store_need(source, plan.registration, plan.member, plan.mapping);
  choose_row_detail(source, fit_to_versions(target, request, table, plan), plan);
  warn_of_cascades(source, plan);
  if (request.is_whole && !plan.is_new()) keep_if_same(plan);
  if (plan.old_member && plan.member.layout != plan.old_member->layout) plan.refiltered = true;
  // Its columns then need other types.
  if (plan.old_member && plan.member.has_exact_text && !plan.old_member->has_exact_text &&
      any_of(plan.mapping, [](auto& mapped) { return ignores_case(mapped.type); }))
    plan.refiltered = true;
  warn_of_unused_types(table, plan);
  note_columns_given_up(plan);
  require_valid_names(target.types, plan);
  decide_on_rows(source, target, request, table, plan);
}

}  // namespace

Member new_member(Target& target, const SubscribeRequest& request, const Registration& registration,
                  const Preset* preset) {
  TargetTypes& engine = target.types;
  Member member{.source = registration.source,
                .registration_id = registration.id,
                .target_prefix = request.target_prefix,
                .lowercase_names = request.lowercase_names,
                .shape_level = registration.shape_level,
                .refresh_only = request.tables.refresh_only};
  member.dialect = &target.connection->dialect();
  member.defers_key = registration.deferrable_key;
  if (request.kind.chosen != nullptr) member.kind = request.kind.chosen;
  member.change_filter = request.kind.change_filter;
  member.target_filter = request.kind.target_filter;
  if (member.kind->groups_rows()) member.key_origin = KeyOrigin::User;
  if (registration.view)
    member.view_tables = map_to(base_tables(registration), &Registration::source);
  std::string table = registration.source.table;
  if (preset != nullptr) {
    const Member& model = preset->member;
    table = model.target.table;
    member.target_prefix = model.target_prefix
                               ? std::optional(request.target_prefix + *model.target_prefix)
                               : std::nullopt;
    member.lowercase_names = member.lowercase_names || model.lowercase_names;
    member.excluded_columns = model.excluded_columns;
    member.listed_columns = model.listed_columns;
    member.waiting_columns = model.waiting_columns;
    member.refresh_order = model.refresh_order;
    member.filter = model.filter;
  }
  std::optional<std::string> schema;
  if (request.target_schema)
    schema = target_spelling(engine, parse_names(*request.target_schema, '\0').front());
  member.target = {engine.schema_for(member.mapped_name(registration.source.schema), schema),
                   member.table_name(request.target_prefix, table)};
  if (preset != nullptr && request.is_way_back) member.target = preset->member.target;
  if (request.into) {
    member.target = parse_target_name(engine, *request.into, "into", member.target.schema);
    member.target_prefix.reset();
  }
  if (!engine.can(Ability::DefineTables)) adopt_upper_case(*target.connection, member);
  return member;
}

TableName folded_name(const TargetTypes& engine, const TableName& name) {
  return {engine.fold_table(name.schema), engine.fold_table(name.table)};
}

// A database that was restored from the source's dump has its id too, but not its locks.
bool is_same_database(Source& source, Target& target) {
  if (!are_alike(source, target)) return false;
  const std::string name = random_token();
  const auto held = source.connection->try_lock(name);
  return target.connection->try_lock(name) == nullptr;
}

std::vector<MemberPlan> plan_members(Source& source, Target& target,
                                     const SubscribeRequest& request,
                                     const std::vector<Registration>& registrations,
                                     const std::map<std::string, std::vector<Member>>& others,
                                     Misfits& misfits) {
  for (const auto& [flag, value] : {std::pair{"into", &request.into},
                                    {"key", &request.kind.key},
                                    {"columns", &request.tables.listed_columns}}) {
    if (*value && registrations.size() > 1)
      throw UsageError("--{} is for one table at a time, and {} are selected", flag,
                       registrations.size());
  }
  Holders holders(target.types, others);
  const bool local = is_same_database(source, target);
  if (local && target.session.has_one_writer() && !source.is_feed() &&
      !request.tables.refresh_only) {
    throw UsageError(
        "a SQLite file has one writer at a time, so it cannot be a target of its own changes. Give "
        "the set another file.");
  }
  std::vector<MemberPlan> plans;
  for (size_t index = 0; index < registrations.size(); ++index) {
    const Preset* preset =
        request.tables.presets.empty() ? nullptr : &request.tables.presets[index];
    misfits.check([&] {
      plans.push_back(begin_plan(target, request, registrations[index], preset, holders));
    });
  }
  // The flags for columns may name any table, so none is left out before they are applied.
  std::vector<bool> fits;
  for (MemberPlan& plan : plans) {
    const bool is_readable = misfits.check([&] { require_readable(source, plan); });
    fits.push_back(misfits.check([&] {
      if (local) require_other_table(plan);
      require_fit_store(source, plan, {});
      if (is_readable && plan.registration.view)
        examine_view(source, plan.registration, plan.member);
      fit_to_replica(source, target, request, plan);
    }) && (is_readable || !plan.registration.view));
  }
  const bool are_mapped = !plans.empty() && misfits.check([&] {
    apply_column_flags(source, request.tables, request.kind, plans);
  });
  misfits.check([&] {
    const auto held = others.find(request.set);
    require_masks_possible(source, target, request, plans,
                           held != others.end() ? held->second : std::vector<Member>());
  });
  std::vector<MemberPlan> fitting;
  KeySeparator keys(source, target);
  for (size_t index = 0; index < plans.size() && are_mapped; ++index) {
    if (!fits[index]) continue;
    MemberPlan& plan = plans[index];
    const bool has_own_keys = misfits.check([&] { keys.keep_apart(plan); });
    if (misfits.check([&] { fit_to_target(source, target, request, local, plan); }) && has_own_keys)
      fitting.push_back(std::move(plan));
  }
  return fitting;
}

std::string target_spelling(const TargetTypes& engine, const TypedName& typed) {
  return engine.fold_column("A") == "A" ? typed.folded() : typed.text;
}

TableName parse_target_name(TargetTypes& engine, const std::string& typed, std::string_view flag,
                            const std::string& default_schema) {
  const std::vector<TypedName> parts = parse_names(typed, '.');
  if (parts.size() > 2) throw UsageError("--{} takes TABLE or SCHEMA.TABLE", flag);
  return {parts.size() == 2
              ? engine.schema_for(default_schema, target_spelling(engine, parts.front()))
              : default_schema,
          target_spelling(engine, parts.back())};
}

Registration table_as_needed(const MemberPlan& plan) {
  Registration table = *base_tables(plan.registration).front();
  table.row_detail = plan.member.row_detail.value_or(RowDetail::Key);
  return table;
}

}  // namespace synchpoint::apply
