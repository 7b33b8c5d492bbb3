#include "apply/commands/definition/stored.hpp"

#include "apply/commands/definition/keys.hpp"
#include "apply/commands/definition/member_part.hpp"
#include "common/base/json.hpp"
#include "common/control/rule.hpp"

namespace synchpoint::apply {
namespace {

using Json = nlohmann::ordered_json;

ControlTables::Assignments set_row(const std::string& name) {
  return {{"set_name", name}, {"whos_on_first", 'S'}};
}

Part describe_set(const ControlTables& tables, const SubscriptionSet& set) {
  Part part(Part::Kind::Set);
  part.add("name", set.name);
  part.add("qualifier", set.qualifier);
  part.add("source", Address(set.source_address).label());  // which a DBA may have edited
  part.add("distribution", distribution_label(set.source()));
  part.add_switch("activate", set.active);
  part.add_number("every", set.timing.sleep_minutes);
  part.add("on-event", set.timing.event_name);
  for (const Key& key : keys_of(Part::Kind::Set)) {
    if (key.column == nullptr) continue;
    for (const Row row : tables.select("subs_set", key.column, set_row(set.name))) {
      Fields fields(row);
      key.type == Key::Type::Switch ? part.add_switch(key.name, fields.flag())
                                    : part.add_number(key.name, fields.optional(&Fields::integer));
    }
  }
  return part;
}

Part describe_rule(Row row) {
  Fields fields(row);
  Part part(Part::Kind::Rule);
  part.add("match", fields.text());
  for (const std::string& pattern : list_from_json(fields.text())) part.add("exclude", pattern);
  const Json flags = try_parse_json<Json>(fields.text());
  if (!flags.is_object())
    throw Failure("the flags of the {} in ibmsnap_subs_rules are no JSON object", title_of(part));
  for (const Key& key : keys_of(Part::Kind::Rule)) {
    if (!flags.contains(key.name)) continue;
    const Json& value = flags[key.name];
    if (value.is_boolean()) {
      part.add_switch(key.name, value.get<bool>());
    } else {
      part.add(key.name, value.is_string() ? value.get<std::string>() : dump_json(value));
    }
  }
  // One that was a replica's keeps its resolver, to no effect.
  if (part.text("as") != "replica") {
    part.erase("resolver");
    part.erase("keys-apart");
  }
  return part;
}

Part describe_statement(Row row) {
  Fields fields(row);
  Part part(Part::Kind::Statement);
  part.add("when", moment_names().at(kMomentCodes.find(fields.code<char>())));
  part.add_number("number", fields.integer());
  part.add("sql", fields.text());
  part.add("accept-sqlstates", fields.text());
  return part;
}

char moment_code(const Part& statement) {
  const Strings names = moment_names();
  return kMomentCodes.at(find_by(names, std::identity(), statement.text("when")) - names.data());
}

void save_set(Target& target, const Part& old, const Part& set) {
  const ControlTables tables(target.store());
  const std::string name = set.text("name").value();
  ControlTables::Assignments values{{"activate", set.is_on("activate") ? 1 : 0}};
  for (const Key& key : keys_of(Part::Kind::Set)) {
    if (key.column == nullptr) continue;
    values.push_back({key.column, key.type == Key::Type::Switch ? Param(set.is_on(key.name))
                                                                : Param(set.number(key.name))});
  }
  if (old.text("validate-minutes") != set.text("validate-minutes"))
    values.push_back({"next_validation", std::nullopt});
  tables.update("subs_set", values, set_row(name));
  Timing timing{set.number("every"), set.text("on-event")};
  if (timing.event_name && timing.sleep_minutes == 0) timing.sleep_minutes.reset();
  target.control.save_timing(name, timing);
  if (old.text("qualifier") == set.text("qualifier")) return;
  for (const char* table : {"subs_set", "subs_membr", "subs_cols", "subs_stmts"})
    tables.update(table, {{"apply_qual", set.text("qualifier")}}, {{"set_name", name}});
}

std::string flags_of(const Part& rule) {
  Json flags = Json::object();
  for (const Key& key : keys_of(Part::Kind::Rule)) {
    if (key.type == Key::Type::Pattern || rule.all(key.name).empty()) continue;
    flags[key.name] = key.type == Key::Type::Switch    ? Json(true)
                      : key.type == Key::Type::Integer ? Json(rule.number(key.name).value())
                                                       : Json(rule.text(key.name).value());
  }
  return dump_json(flags);
}

// Those of `parts` that `others` do not have just so.
std::vector<Part> lacking(std::vector<Part> parts, const std::vector<Part>& others) {
  const Strings signatures = map_to(others, &Part::signature);
  std::erase_if(parts, [&](const Part& part) { return contains(signatures, part.signature()); });
  return parts;
}

}  // namespace

Definition read_stored(Target& target, const SubscriptionSet& set,
                       const std::vector<Member>& members) {
  const ControlTables tables(target.store());
  const ControlTables::Assignments key{{"set_name", set.name}};
  Definition definition{
      describe_set(tables, set),
      map_to(members,
             [&](const Member& member) {
               return describe_member(target.types, member,
                                      target.control.mapping(set.name, member.id()));
             }),
      map_to(tables.select("subs_rules", "pattern, excluded, flags", key), describe_rule),
      map_to(tables.select("subs_stmts", "before_or_after, stmt_number, sql_stmt, accept_sqlstates",
                           key),
             describe_statement)};
  std::sort(
      definition.rules.begin(), definition.rules.end(),
      [](const Part& one, const Part& other) { return one.text("match") < other.text("match"); });
  const auto place = [](const Part& statement) {
    return std::pair(kMomentCodes.find(moment_code(statement)), statement.number("number"));
  };
  std::sort(definition.statements.begin(), definition.statements.end(),
            [&place](const Part& one, const Part& other) { return place(one) < place(other); });
  return definition;
}

void save_settings(Target& target, const Definition& old, const Definition& wanted) {
  const ControlTables tables(target.store());
  const std::string name = wanted.set.text("name").value();
  save_set(target, old.set, wanted.set);
  for (const Part& rule : lacking(old.rules, wanted.rules))
    tables.remove("subs_rules", {{"set_name", name}, {"pattern", rule.text("match")}});
  for (const Part& rule : lacking(wanted.rules, old.rules)) {
    tables.insert("subs_rules", {{"set_name", name},
                                 {"pattern", rule.text("match")},
                                 {"excluded", list_to_json(rule.all("exclude"))},
                                 {"flags", flags_of(rule)}});
  }
  const auto key_of = [&name](const Part& statement) -> ControlTables::Assignments {
    return {{"set_name", name},
            {"before_or_after", moment_code(statement)},
            {"stmt_number", statement.number("number")}};
  };
  for (const Part& statement : lacking(old.statements, wanted.statements))
    tables.remove("subs_stmts", key_of(statement));
  for (const Part& statement : lacking(wanted.statements, old.statements)) {
    ControlTables::Assignments values = key_of(statement);
    values.insert(values.end(), {{"apply_qual", wanted.set.text("qualifier")},
                                 {"sql_stmt", statement.text("sql")},
                                 {"accept_sqlstates", statement.text("accept-sqlstates")}});
    tables.insert("subs_stmts", values);
  }
}

void relabel_reader(Connection& database, const Reader& reader) {
  for (const char* table : {"prune_set", "pruncntl"}) {
    ControlTables(database).update(
        table, {{"apply_qual", reader.qualifier}},
        {{"target_server", reader.target_id}, {"set_name", reader.set_name}});
  }
}

}  // namespace synchpoint::apply
