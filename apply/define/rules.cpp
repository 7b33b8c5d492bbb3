#include "apply/define/rules.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include "apply/define/selection.hpp"
#include "apply/define/subscriber.hpp"
#include "apply/refresh/source_snapshot.hpp"
#include "common/control/rule.hpp"
#include "common/log.hpp"

namespace synchpoint::apply {
namespace {

using Json = nlohmann::ordered_json;

struct SetRule : Rule {
  Json flags;        // of `subscribe`, by their names
  Strings refusals;  // that the trail has been told of
};

ControlTables::Assignments rule_key(const std::string& set_name, const Rule& rule) {
  return {{"set_name", set_name}, {"pattern", rule.pattern}};
}

std::vector<SetRule> read_rules(Target& target, const std::string& set_name) {
  return map_to(ControlTables(*target.connection)
                    .select("subs_rules", "pattern, excluded, flags, refusals",
                            {{"set_name", set_name}}, "ORDER BY pattern"),
                [](Row row) {
                  Fields fields(row);
                  SetRule rule{{fields.text(), list_from_json(fields.text())},
                               Json::parse(fields.text(), nullptr, false),
                               list_from_json(fields.optional(&Fields::text).value_or("[]"))};
                  if (!rule.flags.is_object())
                    throw Failure(
                        "the flags of the rule '{}' in ibmsnap_subs_rules are no JSON object",
                        rule.pattern);
                  return rule;
                });
}

// As with a member, the kind and the filters stay as they were unless they are given.
Json flags_of(const SubscribeRequest& request, Json flags) {
  const KindRequest& kind = request.kind;
  const Form form = kind.form.value_or(Form());
  for (const char* name : {"refresh-only", "lowercase-names", "target-schema", "target-prefix"})
    flags.erase(name);
  if (kind.form) {
    for (const char* name : {"complete", "condensed"}) flags.erase(name);
    flags["as"] = structure_name(form);
  }
  for (const auto& [name, is_set] : {std::pair{"complete", form.is_ccd() && form.complete},
                                     {"condensed", form.marks_deletes()},
                                     {"uow-columns", kind.uow_columns},
                                     {"before-images", kind.before_images},
                                     {"refresh-only", request.tables.refresh_only},
                                     {"lowercase-names", request.lowercase_names}}) {
    if (is_set) flags[name] = true;
  }
  for (const auto& [name, text] : {std::pair{"where", &request.tables.filter},
                                   {"changes-where", &kind.change_filter},
                                   {"target-schema", &request.target_schema}}) {
    if (*text) flags[name] = **text;
  }
  if (!request.target_prefix.empty()) flags["target-prefix"] = request.target_prefix;
  if (kind.resolver) flags["resolver"] = resolver_flag(*kind.resolver);
  if (request.refresh_order) flags["refresh-order"] = *request.refresh_order;
  return flags;
}

SubscribeRequest request_for(const SetInHand& hand, const Json& flags, const TableName& table) {
  const auto text = [&flags](const char* name) {
    return flags.contains(name) ? std::optional(flags[name].get<std::string>()) : std::nullopt;
  };
  try {
    const auto form = parse_form(flags.value("as", "copy"), flags.value("condensed", false),
                                 flags.value("complete", false));
    if (!form) throw UsageError("its rule names no known kind of target");
    return {.source = Address(hand.set.source_address),
            .target = hand.target.connection->address(),
            .set = hand.set.name,
            .tables = {.selection = {.tables = {table.schema.empty() ? quote(table.table)
                                                                     : quote(table)}},
                       .refresh_only = flags.value("refresh-only", false),
                       .filter = text("where")},
            .refresh_order = flags.contains("refresh-order")
                                 ? std::optional(flags["refresh-order"].get<int64_t>())
                                 : std::nullopt,
            .target_schema = text("target-schema"),
            .target_prefix = flags.value("target-prefix", ""),
            .lowercase_names = flags.value("lowercase-names", false),
            .kind = {.form = form,
                     .uow_columns = flags.value("uow-columns", false),
                     .before_images = flags.value("before-images", false),
                     .change_filter = text("changes-where"),
                     .resolver = form->is_replica() && text("resolver")
                                     ? std::optional(parse_resolver(text("resolver").value()))
                                     : std::nullopt}};
  } catch (const Json::exception& error) {
    throw UsageError("its rule has a flag of the wrong type: {}", error.what());
  }
}

// A table that Apply itself feeds in the source's database would be copied without end.
std::set<TableName> local_targets(SetInHand& hand) {
  std::set<TableName> tables;
  if (!is_same_database(hand.source, hand.target)) return tables;
  for (const SubscriptionSet& set : hand.target.control.sets()) {
    for (const Member& member : hand.target.control.members(set.name)) {
      if (set.name == hand.set.name || !hand.source.is_feed()) tables.insert(member.target);
    }
  }
  return tables;
}

bool take_in(SetInHand& hand, SetRule& rule, const TableName& table) {
  Target& target = hand.target;
  try {
    const SubscribeRequest request = request_for(hand, rule.flags, table);
    // On a connection of its own, whose use it may change.
    Source source(hand.source.connection->address(), SourceUse::rows());
    const MemberPlan plan =
        store_members(source, target, request, select_registrations(source, request.tables)).at(0);
    for (const std::string& warning : plan.warnings) log::warning("{}", warning);
    log::info("set {}: {} -> {}, by the rule '{}'", hand.set.name, to_string(table),
              to_string(plan.member.target), rule.pattern);
    return true;
  } catch (const Error& error) {
    if (error.code() != ExitCode::Usage) throw;
    const std::string refusal = fmt::format("{} matches the rule '{}', but is not subscribed: {}",
                                            to_string(table), rule.pattern, error.what());
    log::warning("set {}: {}", hand.set.name, refusal);
    if (contains(rule.refusals, to_string(table))) return false;
    rule.refusals.push_back(to_string(table));
    ControlTables(*target.connection)
        .update("subs_rules", {{"refusals", list_to_json(rule.refusals)}},
                rule_key(hand.set.name, rule));
    target.control.add_trail(hand.set, {.message = refusal});
    return false;
  }
}

bool follow(SetInHand& hand, std::vector<TableName> tables, bool refresh_only) {
  std::vector<SetRule> rules = read_rules(hand.target, hand.set.name);
  const auto rule_for = [&](const TableName& table) {
    return find_by(
        rules,
        [&](const SetRule& rule) {
          return rule.flags.contains("refresh-only") == refresh_only && rule.covers(table);
        },
        true);
  };
  std::erase_if(tables, [&](const TableName& table) {
    return rule_for(table) == nullptr || find_by(hand.members, &Member::source, table) != nullptr;
  });
  if (tables.empty()) return false;
  const auto lock = await_lock(*hand.target.connection, kDefinitionsLock, kDyingSessionWait);
  if (!lock) throw NotReady(NotReady::Until::Later, "a subscribe is at work on its target");
  const std::set<TableName> own = local_targets(hand);
  bool any = false;
  for (const TableName& table : tables)
    any = (!own.contains(table) && take_in(hand, *rule_for(table), table)) || any;
  return any;
}

}  // namespace

void store_rules(Target& target, const SubscribeRequest& request) {
  const KindRequest& kind = request.kind;
  if (request.into || !request.tables.columns.empty() || kind.key || kind.group_by ||
      kind.target_filter)
    return;
  const std::vector<SetRule> stored = read_rules(target, request.set);
  const ControlTables tables(*target.connection);
  for (const std::string& pattern : request.tables.selection.match) {
    const Rule rule{pattern, request.tables.selection.exclude};
    ControlTables::Assignments values = rule_key(request.set, rule);
    tables.remove("subs_rules", values);
    const SetRule* old = find_by(stored, &Rule::pattern, pattern);
    values.insert(
        values.end(),
        {{"excluded", list_to_json(rule.excluded)},
         {"flags", flags_of(request, old != nullptr ? old->flags : Json::object()).dump()}});
    tables.insert("subs_rules", values);
  }
}

void exclude_from_rules(Target& target, const std::string& set_name, const TableName& source) {
  for (SetRule& rule : read_rules(target, set_name)) {
    if (!rule.covers(source)) continue;
    rule.exclude(source);
    ControlTables(*target.connection)
        .update("subs_rules", {{"excluded", list_to_json(rule.excluded)}},
                rule_key(set_name, rule));
  }
}

bool follow_rules(SetInHand& hand, const Registrations& registered) {
  std::vector<TableName> tables;
  for (const auto& [id, registration] : registered) {
    // A member may have yet to follow its table's new name.
    const bool is_new = registration.state != RegistrationState::Dropped &&
                        !any_of(hand.members, [id = id](const Member& member) {
                          return member.registration_id == id && member.view_tables.empty();
                        });
    if (is_new) tables.push_back(registration.source);
  }
  return follow(hand, std::move(tables), false);
}

bool follow_refresh_only_rules(SetInHand& hand) {
  return follow(hand, hand.source.engine->readable_tables(), true);
}

}  // namespace synchpoint::apply
