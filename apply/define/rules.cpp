#include "apply/define/rules.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include "apply/define/selection.hpp"
#include "apply/define/subscriber.hpp"
#include "apply/refresh/source_snapshot.hpp"
#include "common/control/rule.hpp"
#include "common/db/transaction.hpp"
#include "common/log.hpp"
#include "common/parse_json.hpp"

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
  return map_to(ControlTables(*target.connection)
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

// An online schema change, or a backup, makes a twin whose name has the table's own in it. What was
// kept out of the table is kept out of that.
Strings exclusions_for_twin(const SetInHand& hand, const Registration& table) {
  Strings excluded;
  for (const Member& member : hand.members) {
    if (table.source.table.find(member.source.table) == std::string::npos) continue;
    for (const ExcludedColumn& column : member.excluded_columns) {
      const RegisteredColumn* own = find_by(table.columns, &RegisteredColumn::name, column.name);
      if (own != nullptr && !own->retired() && own->key_position == 0)
        excluded.push_back(quote(table.source) + "." + quote(column.name));
    }
  }
  return excluded;
}

// A table that is still empty once its capture is asked for has lost no row.
void waive_gap_if_empty(SetInHand& hand, Source& source, Member member) {
  Target& target = hand.target;
  hand.source.control->enrol_and_start(target.reader(hand.set),
                                       target.control.members(hand.set.name));
  if (source.connection->query_flag(fmt::format("SELECT 1 FROM {} LIMIT 1", quote(member.source))))
    return;
  member.recorded_synchpoint.reset();
  target.control.save_member(hand.set.name, member);
}

// Returns why not, if the table is refused.
std::optional<std::string> take_in(SetInHand& hand, const SetRule& rule, const TableName& table) {
  try {
    SubscribeRequest request = request_for(hand, rule.flags, table);
    // On a connection of its own, whose use it may change.
    Source source(hand.source.connection->address(), SourceUse::rows());
    const std::vector<Registration> registrations = select_registrations(source, request.tables);
    request.is_late = !registrations.at(0).ccd;
    request.tables.excluded_columns = exclusions_for_twin(hand, registrations.at(0));
    const MemberPlan plan = store_members(source, hand.target, request, registrations).at(0);
    if (plan.member.recorded_synchpoint) waive_gap_if_empty(hand, source, plan.member);
    for (const std::string& column : request.tables.excluded_columns)
      hand.report(plan.member,
                  fmt::format("{} is left out, as in the table that it is named after", column));
    for (const std::string& warning : plan.warnings) log::warning("{}", warning);
    log::info("set {}: {} -> {}, by the rule '{}'", hand.set.name, to_string(table),
              to_string(plan.member.target), rule.pattern);
    return std::nullopt;
  } catch (const Error& error) {
    if (error.code() != ExitCode::Usage) throw;
    return error.what();
  }
}

// Follows one kind of a set's rules: those with --refresh-only, or those without.
class Intake {
 public:
  Intake(SetInHand& hand, bool refresh_only)
      : hand_(hand), refresh_only_(refresh_only), rules_(read_rules(hand.target, hand.set.name)) {}

  // Returns whether it subscribed any.
  bool take(std::vector<TableName> tables) {
    const std::vector<TableName> sources = map_to(hand_.members, &Member::source);
    const std::set<TableName> held(sources.begin(), sources.end());
    std::erase_if(tables, [&](const TableName& table) {
      return held.contains(table) || rule_for(table, refresh_only_) == nullptr;
    });
    if (tables.empty()) return false;
    const auto lock = await_lock(*hand_.target.connection, kDefinitionsLock, kDyingSessionWait);
    if (!lock) throw NotReady(NotReady::Until::Later, "a subscribe is at work on its target");
    const std::set<TableName> own = local_targets(hand_);
    bool any = false;
    for (const TableName& table : tables) {
      if (own.contains(table)) continue;
      const SetRule& rule = *rule_for(table, refresh_only_);
      const auto refusal = take_in(hand_, rule, table);
      any = any || !refusal;
      if (refusal) {
        left_out_[table] = fmt::format("it matches the rule '{}', but is not subscribed: {}",
                                       rule.pattern, *refusal);
      }
    }
    return any;
  }

  // Adds those of the source's that this set asks for, by a rule or by a member's name.
  void miss(const LeftOut& at_source) {
    for (const auto& entry : at_source) {
      const TableName& table = entry.first;
      const Member* named = find_by(hand_.members, &Member::source, table);
      if (named != nullptr && named->refresh_only) continue;
      if (named != nullptr || rule_for(table, false) != nullptr ||
          any_of(hand_.members, [&](auto& member) { return contains(member.former_names, table); }))
        left_out_[table] = "it is not registered at the source: " + entry.second;
    }
  }

  void mark_members() {
    std::optional<Transaction> transaction;
    for (Member& member : hand_.members) {
      if (member.chosen_by_rule || rule_for(member.source, false) == nullptr) continue;
      if (!transaction) transaction.emplace(*hand_.target.connection);
      member.chosen_by_rule = true;
      ControlTables(*hand_.target.connection)
          .update("subs_membr", {{"chosen_by_rule", true}},
                  member_key(hand_.set.name, member.id()));
    }
    if (transaction) transaction->commit();
  }

  // Stores the tables that are left out, and reports those that were not before.
  void publish() {
    const LeftOutRows rows = LeftOutRows::of_set(*hand_.target.connection, hand_.set.name);
    const LeftOut before = rows.read();
    for (const auto& entry : before) {
      const bool is_refresh_only = rule_for(entry.first, true) != nullptr;
      if (is_refresh_only != refresh_only_) left_out_.insert(entry);
    }
    if (left_out_ == before) return;
    Transaction transaction(*hand_.target.connection);
    rows.replace(left_out_);
    for (const auto& [table, reason] : left_out_) {
      if (before.contains(table)) continue;
      const std::string message = to_string(table) + ": " + reason;
      log::warning("set {}: {}", hand_.set.name, message);
      hand_.target.control.add_trail(hand_.set, {.message = message});
    }
    transaction.commit();
  }

 private:
  const SetRule* rule_for(const TableName& table, bool refresh_only) const {
    return find_by(
        rules_,
        [&](const SetRule& rule) {
          return rule.is_refresh_only() == refresh_only && rule.covers(table);
        },
        true);
  }

  SetInHand& hand_;
  bool refresh_only_;
  std::vector<SetRule> rules_;
  LeftOut left_out_;
};

}  // namespace

void store_rules(Target& target, const SubscribeRequest& request) {
  const KindRequest& kind = request.kind;
  if (request.into || !request.tables.columns.empty() || kind.key || kind.group_by ||
      kind.target_filter)
    return;
  const std::vector<SetRule> stored = read_rules(target, request.set);
  const ControlTables tables(*target.connection);
  for (const std::string& pattern : request.tables.selection.patterns()) {
    const Rule rule{pattern, request.tables.selection.exclude};
    ControlTables::Assignments values = rule_key(request.set, rule);
    tables.remove("subs_rules", values);
    if (request.tables.selection.is_fixed) continue;
    const SetRule* old = find_by(stored, &Rule::pattern, pattern);
    values.insert(
        values.end(),
        {{"excluded", list_to_json(rule.excluded)},
         {"flags", flags_of(request, old != nullptr ? old->flags : Json::object()).dump()}});
    tables.insert("subs_rules", values);
  }
}

void exclude_from_rules(Target& target, const std::string& set_name, const TableName& source) {
  LeftOutRows::of_set(*target.connection, set_name).remove(source);
  for (SetRule& rule : read_rules(target, set_name)) {
    if (!rule.covers(source)) continue;
    rule.exclude(source);
    ControlTables(*target.connection)
        .update("subs_rules", {{"excluded", list_to_json(rule.excluded)}},
                rule_key(set_name, rule));
  }
}

bool follow_rules(SetInHand& hand, const Registrations& registered) {
  // A member may have yet to follow its table's new name.
  std::set<int> read;
  for (const Member& member : hand.members) {
    if (member.view_tables.empty()) read.insert(member.registration_id);
  }
  std::vector<TableName> tables;
  for (const auto& [id, registration] : registered) {
    if (registration.holds_name() && !read.contains(id)) tables.push_back(registration.source);
  }
  Intake intake(hand, false);
  intake.mark_members();
  const bool took_in = intake.take(std::move(tables));
  intake.miss(hand.source.control->left_out());
  intake.publish();
  return took_in;
}

bool follow_refresh_only_rules(SetInHand& hand) {
  Intake intake(hand, true);
  const bool took_in = intake.take(hand.source.engine->readable_tables());
  intake.publish();
  return took_in;
}

}  // namespace synchpoint::apply
