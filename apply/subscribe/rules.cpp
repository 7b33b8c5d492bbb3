#include "apply/subscribe/rules.hpp"

#include <set>
#include "apply/mapping/mapping.hpp"
#include "apply/subscribe/options.hpp"
#include "apply/subscribe/selection.hpp"
#include "apply/subscribe/subscriber.hpp"
#include "common/base/json.hpp"
#include "common/base/log.hpp"
#include "common/control/layout.hpp"
#include "common/control/rule.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

using Json = nlohmann::ordered_json;

struct SetRule : Rule {
  Json flags;  // of `subscribe`, by their names

  bool is_refresh_only() const { return flags.contains("refresh-only"); }
};

ControlTables::Assignments rule_key(const std::string& set_name, const Rule& rule) {
  return {{"set_name", set_name}, {"pattern", rule.pattern}};
}

std::vector<SetRule> read_rules(Target& target, const std::string& set_name) {
  return map_to(ControlTables(target.store())
                    .select("subs_rules", "pattern, excluded, flags", {{"set_name", set_name}},
                            "ORDER BY pattern"),
                [](Row row) {
                  Fields fields(row);
                  SetRule rule{{fields.text(), list_from_json(fields.text())},
                               try_parse_json<Json>(fields.text())};
                  if (!rule.flags.is_object())
                    throw Failure(
                        "the flags of the rule '{}' in ibmsnap_subs_rules are no JSON object",
                        rule.pattern);
                  return rule;
                });
}

template <typename Value>
Json json_of(const Value& value) {
  return value;
}

template <typename Value>
Json json_of(const std::optional<Value>& value) {
  return value.value();
}

template <typename Value>
void read_json(const Json& json, Value& value) {
  json.get_to(value);
}

template <typename Value>
void read_json(const Json& json, std::optional<Value>& value) {
  value = json.get<Value>();
}

// As with a member, the kind and the filters stay as they were unless they are given.
Json flags_of(SubscribeRequest& request, Json flags) {
  for (const char* part_of_kind : {"complete", "condensed"}) {
    if (request.kind.as) flags.erase(part_of_kind);
  }
  for (const Option& option : all_options()) {
    if (option.scope == Option::Scope::RuleAsGiven) flags.erase(option.name());
    if (!option.is_of_rules() || !option.is_given(request)) continue;
    std::visit([&](const auto* value) { flags[option.name()] = json_of(*value); },
               option.field(request));
  }
  return flags;
}

SubscribeRequest request_for(const LockedSet& set, const Json& flags, const TableName& table) {
  SubscribeRequest request{
      .source = set.row.source(),
      .target = set.target.connection->address(),
      .set = set.name(),
      .tables = {.selection = {.tables = {table.schema.empty() ? quote(table.table)
                                                               : quote(table)}}},
      .kind = {.as = plain_copy().name()}};
  try {
    for (const Option& option : all_options()) {
      if (!option.is_of_rules() || !flags.contains(option.name())) continue;
      std::visit([&](auto* value) { read_json(flags[option.name()], *value); },
                 option.field(request));
    }
  } catch (const Json::exception& error) {
    throw UsageError("its rule has a flag of the wrong type: {}", error.what());
  }
  const TargetKind* kind = kind_named(request.kind.as.value(), false, false);
  if (kind == nullptr) throw UsageError("its rule names no known kind of target");
  // A rule that once made replicas may still have a resolver stored.
  if (!kind->takes("resolver")) {
    request.kind.resolver.reset();
    request.kind.keys_apart = false;
  }
  choose_kind(request.kind);
  return request;
}

// A table that Apply itself feeds in the source's database would be copied without end.
std::set<TableName> local_targets(Source& source, LockedSet& set) {
  std::set<TableName> tables;
  if (!is_same_database(source, set.target)) return tables;
  for (const SubscriptionSet& each : set.target.control.sets()) {
    for (const Member& member : set.target.control.members(each.name)) {
      if (each.name == set.name() || !source.is_feed()) tables.insert(member.target);
    }
  }
  return tables;
}

// A table that is still empty once its capture is asked for has lost no row.
void waive_gap_if_empty(Source& source, LockedSet& set, Connection& own, Member member) {
  Target& target = set.target;
  source.control->enrol_and_start(set.reader(), target.control.members(set.name()));
  if (own.query_flag(fmt::format("SELECT 1 FROM {} LIMIT 1", quote(member.source)))) return;
  member.recorded_synchpoint.reset();
  set.save(member);
}

// Returns why not, if the table is refused.
std::optional<std::string> take_in(Source& source, LockedSet& set, const SetRule& rule,
                                   const TableName& table) {
  try {
    SubscribeRequest request = request_for(set, rule.flags, table);
    // On a connection of its own, whose use it may change.
    Source own(source.connection->address(), SourceUse::rows());
    const std::vector<Registration> registrations = select_registrations(own, request.tables);
    request.is_late = !registrations.at(0).ccd;

    const MemberPlan plan = store_members(own, set.target, request, registrations).at(0);
    if (plan.member.recorded_synchpoint)
      waive_gap_if_empty(source, set, *own.connection, plan.member);
    for (const std::string& warning : plan.warnings) log::warning("{}", warning);
    log::info("set {}: {} -> {}, by the rule '{}'", set.name(), to_string(table),
              to_string(plan.member.target), rule.pattern);
    return std::nullopt;
  } catch (const Error& error) {
    if (error.code() != ExitCode::Usage) throw;
    return error.what();
  }
}

std::string why_it_waits(const Rule& rule) {
  return fmt::format(
      "it matches the rule '{}', but waits, since the set keeps columns out or masks them. "
      "Subscribe or unsubscribe it by its name",
      rule.pattern);
}

// Follows one kind of a set's rules: those with --refresh-only, or those without.
class Intake {
 public:
  Intake(Source& source, LockedSet& set, bool refresh_only)
      : source_(source),
        set_(set),
        refresh_only_(refresh_only),
        rules_(read_rules(set.target, set.name())) {}

  // Returns what follow_rules() does.
  std::optional<CycleResult> take(std::vector<TableName> tables) {
    const std::vector<TableName> sources = map_to(set_.members, &Member::source);
    const std::set<TableName> held(sources.begin(), sources.end());
    std::erase_if(tables, [&](const TableName& table) {
      return held.contains(table) || rule_for(table, refresh_only_) == nullptr;
    });
    if (tables.empty()) return std::nullopt;
    const auto lock = await_lock(set_.target.store(), kDefinitionsLock, kDyingSessionWait);
    if (!lock)
      return CycleResult::after(Wait{Wait::For::Others, "a subscribe is at work on its target"});
    const std::set<TableName> own = local_targets(source_, set_);
    const bool must_wait = withholds_columns(set_.target, set_.name(), set_.members);
    bool any = false;
    for (const TableName& table : tables) {
      if (own.contains(table)) continue;
      const SetRule& rule = *rule_for(table, refresh_only_);
      if (must_wait) {
        waiting_[table] = why_it_waits(rule);
        continue;
      }
      const auto refusal = take_in(source_, set_, rule, table);
      any = any || !refusal;
      if (refusal) {
        left_out_[table] = fmt::format("it matches the rule '{}', but is not subscribed: {}",
                                       rule.pattern, *refusal);
      }
    }
    return any ? std::optional(CycleResult{CycleResult::Kind::Advanced}) : std::nullopt;
  }

  // Adds those of the source's that this set asks for, by a rule or by a member's name.
  void miss(const LeftOut& at_source) {
    for (const auto& entry : at_source) {
      const TableName& table = entry.first;
      const Member* named = find_by(set_.members, &Member::source, table);
      if (named != nullptr && named->refresh_only) continue;
      if (named != nullptr || rule_for(table, false) != nullptr ||
          any_of(set_.members, [&](auto& member) { return contains(member.former_names, table); }))
        left_out_[table] = "it is not registered at the source: " + entry.second;
    }
  }

  void mark_members() {
    std::optional<Transaction> transaction;
    for (Member& member : set_.members) {
      if (member.chosen_by_rule || rule_for(member.source, false) == nullptr) continue;
      if (!transaction) transaction.emplace(set_.target.store());
      member.chosen_by_rule = true;
      ControlTables(set_.target.store())
          .update("subs_membr", {{"chosen_by_rule", true}}, member_key(set_.name(), member.id()));
    }
    if (transaction) transaction->commit();
  }

  // Stores the tables that are left out or wait, and reports those that did not before.
  void publish() {
    publish(LeftOutRows::of_set(set_.target.store(), set_.name()), left_out_);
    publish(LeftOutRows::waiting_for(set_.target.store(), set_.name()), waiting_);
  }

 private:
  void publish(const LeftOutRows& rows, LeftOut tables) {
    const LeftOut before = rows.read();
    for (const auto& entry : before) {
      const bool is_refresh_only = rule_for(entry.first, true) != nullptr;
      if (is_refresh_only != refresh_only_) tables.insert(entry);
    }
    if (tables == before) return;
    Transaction transaction(set_.target.store());
    rows.replace(tables);
    for (const auto& [table, reason] : tables) {
      if (before.contains(table)) continue;
      const std::string message = to_string(table) + ": " + reason;
      log::warning("set {}: {}", set_.name(), message);
      set_.target.control.add_trail(set_.row, {.message = message});
    }
    transaction.commit();
  }

  const SetRule* rule_for(const TableName& table, bool refresh_only) const {
    return find_by(
        rules_,
        [&](const SetRule& rule) {
          return rule.is_refresh_only() == refresh_only && rule.covers(table);
        },
        true);
  }

  Source& source_;
  LockedSet& set_;
  bool refresh_only_;
  std::vector<SetRule> rules_;
  LeftOut left_out_;
  LeftOut waiting_;
};

}  // namespace

void store_rules(Target& target, SubscribeRequest request) {
  // These belong to one named table each, so they do not keep a rule from being stored.
  request.tables.excluded_columns.clear();
  request.tables.column_types.clear();
  request.tables.masks.clear();
  if (any_of(all_options(), [&request](const Option& option) {
        return option.scope == Option::Scope::Member && option.is_given(request);
      }))
    return;
  const std::vector<SetRule> stored = read_rules(target, request.set);
  const ControlTables tables(target.store());
  for (const std::string& pattern : request.tables.selection.patterns()) {
    const Rule rule{pattern, request.tables.selection.exclude};
    ControlTables::Assignments values = rule_key(request.set, rule);
    tables.remove("subs_rules", values);
    if (request.tables.selection.is_fixed) continue;
    const SetRule* old = find_by(stored, &Rule::pattern, pattern);
    values.insert(
        values.end(),
        {{"excluded", list_to_json(rule.excluded)},
         {"flags", dump_json(flags_of(request, old != nullptr ? old->flags : Json::object()))}});
    tables.insert("subs_rules", values);
  }
}

bool withholds_columns(Target& target, const std::string& set_name,
                       const std::vector<Member>& members) {
  if (!members.empty() && target.control.has_masks(set_name)) return true;
  return any_of(members, [&](const Member& member) {
    return withholds_columns(member, target.control.mapping(set_name, member.id()));
  });
}

void leave_waiting_tables(Source& source, Target& target, const SubscribeRequest& request,
                          std::vector<Registration>& registrations) {
  const TableSelection& selection = request.tables.selection;
  if (selection.patterns().empty() || !open_control_tables(target.store(), Side::Target)) return;
  const std::vector<Member> members = target.control.members(request.set);
  if (!withholds_columns(target, request.set, members)) return;
  const std::vector<SetRule> rules = read_rules(target, request.set);
  const TableFinder finder(map_to(registrations, &Registration::source),
                           source.engine->search_path());
  std::erase_if(registrations, [&](const Registration& registration) {
    const TableName& table = registration.source;
    const SetRule* rule = find_by(
        rules, [&table](auto& each) { return matches_pattern(table, each.pattern); }, true);
    if (rule == nullptr || find_by(members, &Member::source, table) != nullptr ||
        any_of(selection.tables, [&](auto& typed) { return finder.find(typed) == table; }))
      return false;
    log::warning("{}: {}", to_string(table), why_it_waits(*rule));
    return true;
  });
  if (registrations.empty()) throw UsageError("all of those tables wait. Give their names.");
}

void forget_left_out(Target& target, const std::string& set_name, const TableName& source) {
  LeftOutRows::of_set(target.store(), set_name).remove(source);
  LeftOutRows::waiting_for(target.store(), set_name).remove(source);
}

void exclude_from_rules(Target& target, const std::string& set_name, const TableName& source) {
  forget_left_out(target, set_name, source);
  for (SetRule& rule : read_rules(target, set_name)) {
    if (!rule.covers(source)) continue;
    rule.exclude(source);
    ControlTables(target.store())
        .update("subs_rules", {{"excluded", list_to_json(rule.excluded)}},
                rule_key(set_name, rule));
  }
}

std::optional<CycleResult> follow_rules(Source& source, LockedSet& set,
                                        const Registrations& registered) {
  // A member may have yet to follow its table's new name.
  std::set<int> read;
  for (const Member& member : set.members) {
    if (member.view_tables.empty()) read.insert(member.registration_id);
  }
  std::vector<TableName> tables;
  for (const auto& [id, registration] : registered) {
    if (registration.holds_name() && !read.contains(id)) tables.push_back(registration.source);
  }
  Intake intake(source, set, false);
  intake.mark_members();
  const auto result = intake.take(std::move(tables));
  if (result && result->wait) return result;
  intake.miss(source.control->left_out());
  intake.publish();
  return result;
}

std::optional<CycleResult> follow_refresh_only_rules(Source& source, LockedSet& set) {
  Intake intake(source, set, true);
  const auto result = intake.take(source.engine->readable_tables());
  if (result && result->wait) return result;
  intake.publish();
  return result;
}

}  // namespace synchpoint::apply
