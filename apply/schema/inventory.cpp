#include "apply/schema/inventory.hpp"

#include <set>

#include "apply/engines/registry.hpp"
#include "apply/schema/steps.hpp"

namespace synchpoint::apply {
namespace {

// A constraint may have its name, and yet not be the same.
std::string likeness_of(const SchemaObject& object, const std::optional<TableName>& home,
                        bool are_alike) {
  const bool needs_text = are_alike && (object.kind == "constraint" || object.bare_name.empty());
  return fmt::format("{} {} {}", object.kind, home ? quote(*home) : "",
                     needs_text
                         ? object.name + object.text
                         : to_lower(object.bare_name.empty() ? object.name : object.bare_name));
}

// Those of which there may be hundreds get one line for all.
bool is_minor(const SchemaObject& object) {
  return object.role == SchemaObject::Role::Opens || object.kind.starts_with("comment");
}

}  // namespace

// Nothing can be said of a trigger whose code is hidden.
SchemaReport::Weight weight_of(const SchemaObject& object) {
  const bool changes_values = object.role == SchemaObject::Role::Computes ||
                              (object.role == SchemaObject::Role::Acts && !object.create.empty());
  return changes_values ? SchemaReport::Weight::Missing : SchemaReport::Weight::Listed;
}

void take_inventory(Source& source, const LockedSet& set, bool whole_set, SchemaReport& report) {
  const bool alike = are_alike(source, set.target);
  std::set<std::string> held;
  for (const SchemaObject& object : schema_reader(*set.target.connection)->objects())
    held.insert(likeness_of(object, object.home, alike));
  std::map<TableName, TableName> targets;
  for (const Member& member : set.members) targets.emplace(member.source, member.target);

  std::map<std::string, Strings> minor;
  for (const SchemaObject& object : schema_reader(*source.connection)->objects()) {
    const bool is_members = object.home && targets.contains(*object.home);
    if (object.kind == "table" && !is_members && whole_set)
      report.note(SchemaReport::Weight::Listed, object.title(), "it is not in the set");
    if (object.is_planned || object.is_vacant || (object.home ? !is_members : !whole_set)) continue;
    const auto home = is_members ? std::optional(targets[*object.home]) : std::nullopt;
    if (held.contains(likeness_of(object, home, alike))) continue;
    if (set.row.is_way_back && object.title() == "extension citext") continue;  // a familiar type
    if (is_minor(object)) {
      minor[object.kind].push_back(object.name);
    } else {
      report.note(
          weight_of(object), (home ? to_string(*home) + ": " : "") + object.title(),
          !alike ? "it is in the source's own SQL; make the like by hand"
          : !set.row.whole_schema
              ? "make it by hand, or subscribe with --whole-schema"
              : "it is carried only if all tables are copied just as they are; make it by hand",
          object.bare_name);
    }
  }
  for (const auto& [kind, names] : minor)
    report.note(SchemaReport::Weight::Listed, kind + " " + join(names, "; "), "give them by hand");
}

bool carry_sequences(Source& source, const LockedSet& set, bool is_twin, SchemaReport& report) {
  std::vector<Sequence> sequences = schema_reader(*source.connection)->sequences();
  const bool has_all = any_of(sequences, std::not_fn(&Sequence::is_free)) &&
                       !any_of(sequences, std::not_fn(&Sequence::state));
  std::erase_if(sequences, [&](const Sequence& each) {
    return is_twin ? !report.moves_numbers() : !each.is_free;
  });
  if (sequences.empty()) return has_all;
  Target& target = set.target;
  const auto writer = schema_writer(*target.connection);
  const std::vector<Sequence> present = schema_reader(*target.connection)->sequences();
  for (Sequence& sequence : sequences) {
    const std::string what = "sequence " + to_string(sequence.name);
    const Member* neighbour = find_by(
        set.members, [](const Member& member) { return member.source.schema; },
        sequence.name.schema);
    const std::string grant = "GRANT SELECT ON SEQUENCE " + to_string(sequence.name);
    sequence.name = {neighbour != nullptr
                         ? neighbour->target.schema
                         : target.types.schema_for(sequence.name.schema, std::nullopt),
                     set.members.front().mapped_name(sequence.name.table)};
    const Sequence* held = find_by(present, &Sequence::name, sequence.name);
    if (!sequence.state && sequence.is_free)
      report.note(SchemaReport::Weight::Refused, what,
                  fmt::format("it cannot be read. Run at the source: {} TO Apply's role;", grant),
                  sequence.name.table);
    if (!sequence.state || (held == nullptr && is_twin) ||
        (held != nullptr && !(report.moves_numbers() && held->is_behind(sequence))))
      continue;
    const Strings statements = writer->sequence_statements(sequence, held != nullptr);
    std::optional<DatabaseError> error;
    if (statements.empty() || report.occasion() == Occasion::Looking) {
      statements.empty()
          ? report.note(SchemaReport::Weight::Listed, what, "the target has no sequences")
          : report.due(what);
      continue;
    }
    if (report.occasion() == Occasion::Scripting) {
      report.script(writer->as_script(statements));
    } else {
      error = try_ddl(target, [&] {
        target.ddl.create_schema(sequence.name.schema);
        writer->run(statements);
      });
    }
    error ? report.note(SchemaReport::Weight::Refused, what, error->what(), sequence.name.table)
          : report.done(fmt::format("{} {} to {}", held != nullptr ? "moved" : "made and moved",
                                    what, sequence.state->value));
  }
  return has_all;
}

void list_hidden_objects(Source& source, SchemaReport& report) {
  for (const std::string& hidden : schema_reader(*source.connection)->hidden_objects())
    report.note(SchemaReport::Weight::Listed, "perhaps more", hidden);
}

}  // namespace synchpoint::apply
