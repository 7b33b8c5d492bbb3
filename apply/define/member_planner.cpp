#include "apply/define/member_planner.hpp"

#include "apply/define/column_flags.hpp"
#include "apply/member/member_error.hpp"
#include "apply/member/source_queries.hpp"
#include "apply/member/target_ddl.hpp"
#include "apply/member/unregistered.hpp"
#include "apply/write/foreign_keys.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

// Where the engine folds names, the case that the user typed is the one meant.
std::string target_spelling(const TargetEngine& engine, const TypedName& typed) {
  return engine.fold_column("A") == "A" ? typed.folded() : typed.text;
}

Member new_member(Target& target, const SubscribeRequest& request, const Registration& registration,
                  const Preset* preset) {
  TargetEngine& engine = *target.engine;
  Member member{.source = registration.source,
                .registration_id = registration.id,
                .target_prefix = request.target_prefix,
                .lowercase_names = request.lowercase_names,
                .shape_level = registration.shape_level,
                .refresh_only = request.tables.refresh_only};
  std::string table = registration.source.table;
  if (preset != nullptr) {
    const Member& model = preset->member;
    table = model.target.table;
    member.target_prefix = model.target_prefix
                               ? std::optional(request.target_prefix + *model.target_prefix)
                               : std::nullopt;
    member.lowercase_names = member.lowercase_names || model.lowercase_names;
    member.excluded_columns = model.excluded_columns;
    member.refresh_order = model.refresh_order;
    member.filter = model.filter;
  }
  std::optional<std::string> schema;
  if (request.target_schema)
    schema = target_spelling(engine, parse_names(*request.target_schema, '\0').front());
  table = request.target_prefix + member.mapped_name(table);
  if (request.into) {
    const std::vector<TypedName> parts = parse_names(*request.into, '.');
    if (parts.size() > 2) throw UsageError("--into takes TABLE or SCHEMA.TABLE");
    if (parts.size() == 2) schema = target_spelling(engine, parts.front());
    table = target_spelling(engine, parts.back());
    member.target_prefix.reset();
  }
  member.target = {engine.schema_for(member.mapped_name(registration.source.schema), schema),
                   table};
  return member;
}

void require_valid_names(const TargetEngine& engine, const MemberPlan& plan) {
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
  require_distinct_names(engine, plan.mapping);
}

// Also meets row-level security, which is an error for Apply's sessions.
void require_readable(Source& source, const MemberPlan& plan) {
  try {
    for (const TableName& table : {plan.registration.source, plan.registration.cd}) {
      if (table.table.empty()) continue;
      source.connection->query("SELECT 1 FROM " + quote(table) + " WHERE 1 = 0");
    }
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw UsageError("{}", unreadable(plan.registration, error));
  }
}

// A database that was restored from the source's dump has its id too, but not its locks.
bool is_same_database(Source& source, Target& target) {
  if (source.connection->dialect().engine() != target.connection->dialect().engine()) return false;
  const std::string name = random_token();
  const auto held = source.connection->dialect().try_lock(*source.connection, name);
  return target.connection->dialect().try_lock(*target.connection, name) == nullptr;
}

// The last step of a load by hand.
void accept_hand_load(Source& source, const SubscribeRequest& request, Member& member) {
  const std::string name = to_string(member.target);
  if (member.state != MemberState::AwaitsLoad || !member.load_snapshot) {
    throw UsageError(
        "{} is not waiting for a load by hand. Begin with 'subscribe --await-load', and take the "
        "dump once that has succeeded.",
        name);
  }
  if (!request.as_of)
    throw UsageError("{} waits for a dump, so add --as-of with the snapshot that was dumped", name);
  try {
    if (!source.engine->follows(*request.as_of, *member.load_snapshot)) {
      throw UsageError(
          "the snapshot {} was not taken after 'subscribe --await-load' succeeded for {}, so "
          "changes may be missing. Dump it again.",
          *request.as_of, name);
    }
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw UsageError("--as-of takes what SELECT pg_current_snapshot() gives: {}", error.what());
  }
  member.state = MemberState::HandLoaded;
  member.load_snapshot = request.as_of;
  member.owns_rows = true;
}

void decide_on_rows(Source& source, Target& target, const SubscribeRequest& request,
                    MemberPlan& plan) {
  Member& member = plan.member;
  const std::string name = to_string(member.target);
  const auto table = target.connection->dialect().describe(*target.connection, member.target);
  if (!plan.is_new()) {
    member.owns_rows = member.owns_rows || request.replace;
    if (member.refresh_only != request.tables.refresh_only) {
      throw UsageError("{} is subscribed {} --refresh-only. Unsubscribe it first to change that.",
                       name, member.refresh_only ? "with" : "without");
    }
    const bool awaited = member.state == MemberState::AwaitsLoad;
    if (request.await_load && !awaited) {
      throw UsageError("{} is subscribed already. Unsubscribe it first, to load it yourself.",
                       name);
    }
    if (request.already_loaded && awaited) accept_hand_load(source, request, member);
    if (plan.remapped() && member.state != MemberState::Parked && !awaited)
      member.flag_for_reload();
    return;
  }
  if (request.as_of) accept_hand_load(source, request, member);  // which refuses
  if (request.await_load) member.state = MemberState::AwaitsLoad;
  plan.create_table = member.created_target = !table;
  member.owns_rows = request.replace || request.already_loaded;
  if (request.already_loaded) member.state = MemberState::HandLoaded;
  if (!table && request.already_loaded) {
    throw UsageError("--already-loaded was given, but the target has no table {}", name);
  }
  if (!table && target.connection->dialect().name_is_taken(*target.connection, member.target)) {
    throw UsageError("{} exists at the target, but is no table. Choose another name with --into.",
                     name);
  }
  if (!table) return;
  check_target_table(target, plan);
  if (!member.owns_rows && holds_rows(target, *table)) {
    const bool may_keep = !request.await_load && !request.tables.refresh_only;
    throw UsageError("{} holds rows. Add --replace to replace them with the source's{}.", name,
                     may_keep ? ", or --already-loaded if they are the source's already" : "");
  }
}

}  // namespace

std::vector<Registration> select_registrations(Source& source, const TableRequest& request) {
  Registrations all = request.refresh_only ? Registrations() : read_register(*source.connection);
  std::erase_if(all,
                [](const auto& entry) { return entry.second.state == RegistrationState::Dropped; });
  const TableFinder finder(
      request.refresh_only ? source.engine->readable_tables() : source_names(all),
      source.engine->search_path());
  const auto names =
      !request.presets.empty()
          ? map_to(request.presets, [](const Preset& preset) { return preset.member.source; })
      : request.refresh_only
          ? finder.select(request.selection, "table or view", "Check its name and schema.")
          : finder.select(request.selection, "registered table",
                          "Tables must first be registered with 'synchpoint-capture register'. A "
                          "view needs --refresh-only.");
  if (names.size() > 1 && !request.columns.empty()) {
    throw UsageError("--column is for one table at a time, and {} are selected", names.size());
  }
  return map_to(names, [&](const TableName& name) {
    if (request.refresh_only) return describe_unregistered(source, name);
    const Registration* found = find_registration(all, name);
    if (found == nullptr) throw UsageError("{} is no longer registered", to_string(name));
    Registration registration = *found;
    registration.columns = read_columns(*source.connection, registration.id);
    return registration;
  });
}

std::vector<MemberPlan> plan_members(Source& source, Target& target,
                                     const SubscribeRequest& request,
                                     const std::vector<Registration>& registrations,
                                     const std::map<std::string, std::vector<Member>>& others) {
  const auto folded = [&target](const TableName& name) {
    return TableName{target.engine->fold_table(name.schema), target.engine->fold_table(name.table)};
  };
  std::map<TableName, std::pair<std::string, Member>> taken;
  for (const auto& [set_name, members] : others) {
    for (const Member& member : members) taken[folded(member.target)] = {set_name, member};
  }
  if (request.into && registrations.size() > 1) {
    throw UsageError("--into is for one table at a time, and {} are selected",
                     registrations.size());
  }
  const bool local = is_same_database(source, target);
  std::vector<MemberPlan> plans;
  for (const Registration& registration : registrations) {
    const Preset* preset =
        request.tables.presets.empty() ? nullptr : &request.tables.presets[plans.size()];
    MemberPlan& plan = plans.emplace_back(
        MemberPlan{registration, new_member(target, request, registration, preset)});
    const auto [entry, is_free] =
        taken.try_emplace(folded(plan.member.target), request.set, plan.member);
    const auto& [set_name, holder] = entry->second;
    if (!is_free && (set_name != request.set || holder.source != registration.source)) {
      throw UsageError(
          "{} and {} (set {}) would both go to {}. Give one another name with --into, "
          "--target-prefix or --target-schema.",
          to_string(registration.source), to_string(holder.source), set_name,
          to_string(holder.target));
    }
    if (local && plan.member.target == registration.source) {
      throw UsageError(
          "{} would be its own target. Give it another name with --into, --target-prefix "
          "or --target-schema.",
          to_string(registration.source));
    }
    plan.member = holder;
    if (!is_free) plan.old_mapping = target.control.mapping(request.set, holder.target);
    plan.mapping = plan.old_mapping.value_or(default_mapping(plan.member, registration));
    if (preset != nullptr) plan.mapping = preset->mapping;
    if (preset != nullptr && request.lowercase_names) {
      for (MappedColumn& mapped : plan.mapping) mapped.target_name = to_lower(mapped.target_name);
    }
    if (request.refresh_order) plan.member.refresh_order = request.refresh_order;
    require_readable(source, plan);
  }
  apply_column_flags(source, request.tables, plans);
  for (MemberPlan& plan : plans) {
    require_valid_names(*target.engine, plan);
    decide_on_rows(source, target, request, plan);
  }
  return plans;
}

void check_target_table(Target& target, MemberPlan& plan) {
  const std::string name = to_string(plan.member.target);
  BoundMember bound;
  try {
    bound = bind_member(*target.engine, require_target_table(target, plan.member.target),
                        live_columns(plan.mapping), false);
  } catch (const MemberError& error) {
    throw UsageError("{}", error.what());
  }
  if (const auto missing = target.engine->missing_rights(bound.table))
    throw UsageError("{}: {}", name, *missing);
  for (size_t index = 0; index < bound.columns.size() && !plan.member.created_target; ++index) {
    const auto& [column, rule] = bound.columns[index];
    if (!rule.narrows()) continue;
    plan.warnings.push_back(fmt::format(
        "{}.{} is {}, narrower than the source's {}. A value that does not fit will stop the set.",
        name, spell(column.name), column.type.declaration, bound.mapping[index].type.declaration));
  }
  const std::string remedy = target.engine->how_to_suspend_constraints();
  if (bound.table.has_triggers && target.engine->fires_triggers()) {
    plan.warnings.push_back(fmt::format(
        "{} has triggers, which will fire for replicated rows too. {}", name,
        remedy.empty() ? "This engine cannot turn them off." : "To prevent that: " + remedy));
  } else if (ForeignKeys(target.engine->enforced_foreign_keys()).tie(plan.member.target)) {
    plan.warnings.push_back(fmt::format(
        "{} has foreign keys, so its changes will be replayed one by one. To avoid that: {}", name,
        remedy));
  }
}

}  // namespace synchpoint::apply
