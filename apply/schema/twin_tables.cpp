#include "apply/schema/twin_tables.hpp"

#include "apply/engines/registry.hpp"
#include "apply/mapping/bound_member.hpp"
#include "apply/schema/steps.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {

SchemaObjects objects_by_stage(Source& source) {
  SchemaObjects objects = schema_reader(*source.connection)->objects();
  std::stable_sort(objects.begin(), objects.end(),
                   [](auto& a, auto& b) { return a.stage < b.stage; });
  std::erase_if(objects, std::mem_fn(&SchemaObject::is_stand_in));
  return objects;
}

bool mirrors_its_table(const Member& member, const Mapping& mapping) {
  const auto is_changed = [](const MappedColumn& mapped) {
    return !mapped.is_plain() || mapped.target_name != mapped.source_name || mapped.target_type;
  };
  // That one stands for a table without columns.
  const bool has_columns = mapping.size() != 1 || !is_our_own(mapping[0].target_name);
  return member.is_plain_copy() && member.target == member.source &&
         member.excluded_columns.empty() && member.listed_columns.empty() &&
         !(has_columns && any_of(live_columns(mapping), is_changed));
}

bool speak_alike(Source& source, Target& target) {
  return are_alike(source, target) && !source.is_feed() &&
         schema_reader(*source.connection)->product() ==
             schema_reader(*target.connection)->product();
}

bool has_twin(Source& source, const LockedSet& set, const std::vector<Member>& others) {
  const auto deviates = [&set](const Member& member) {
    return member.state != MemberState::Dropped &&
           !mirrors_its_table(member, set.mapping_of(member));
  };
  return set.row.whole_schema && speak_alike(source, set.target) &&
         !any_of(set.members, deviates) && !any_of(others, deviates);
}

void create_twin_tables(Source& source, Target& target, const std::set<TableName>& tables) {
  const auto writer = schema_writer(*target.connection);
  const auto reader = schema_reader(*target.connection);
  SchemaObjects due = objects_by_stage(source);
  std::erase_if(due, [&tables](const SchemaObject& object) {
    // A table without columns needs one of ours.
    return object.stage == SchemaObject::Stage::Rest || object.create.empty() ||
           object.role == SchemaObject::Role::Opens ||
           (object.kind == "table" && object.text.ends_with(" ()")) ||
           (object.home && !tables.contains(*object.home));
  });
  std::map<std::string, std::string> held;
  const auto is_done = [&](const SchemaObject& object) {
    const auto found = held.find(id_of(object));
    // A table's statement may bring its parts along.
    if (found != held.end() && (found->second == object.text || object.alter.empty() ||
                                object.home || !object.drop.empty()))
      return true;
    const auto error =
        try_ddl(target, [&] { writer->run(found == held.end() ? object.create : object.alter); });
    if (error) log::debug("cannot make {} yet: {}", object.title(), error->what());
    return !error;
  };
  const auto is_table = [](const SchemaObject& object) {
    return !object.home || object.role == SchemaObject::Role::HoldsRows;
  };
  for (size_t before = 0; before != due.size();) {
    before = due.size();
    for (const bool tables_turn : {true, false}) {
      held.clear();
      for (const SchemaObject& object : reader->objects()) held[id_of(object)] = object.text;
      std::erase_if(due, [&](const SchemaObject& object) {
        return is_table(object) == tables_turn && is_done(object);
      });
    }
  }
  // A key's name may be another table's for now.
  for (const SchemaObject& object : due) {
    if (object.kind != "constraint" && object.kind != "index") continue;
    const auto original = source.engine->describe(object.home.value());
    const UniqueKey* key = original ? original->identifying_key() : nullptr;
    if (key == nullptr) continue;
    try_ddl(target, [&] {
      target.connection->execute(fmt::format("CREATE UNIQUE INDEX ibmsnap_key_{} ON {} ({})",
                                             random_token(), quote(*object.home),
                                             quote_list(key->columns)));
    });
  }
}

}  // namespace synchpoint::apply
