#include "apply/cycle/names.hpp"

#include "apply/cycle/name_plan.hpp"
#include "apply/mapping/ccd_registration.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

using Kind = NameStep::Kind;

// A view that stands in for a renamed table is no table of its own.
bool is_table(const Source& source, const TableName& name) {
  return !source.is_feed() && source.connection->table_exists(name) &&
         !source.engine->view_definition(name);
}

// What the user chose for the member, apart from its table.
auto choices_of(const LockedSet& set, const Member& member) {
  Strings expressions;
  for (const MappedColumn& mapped : set.mapping_of(member)) {
    if (!mapped.is_plain() && !mapped.dropped)
      expressions.push_back(mapped.target_name + "=" + mapped.mask.value_or(mapped.expression));
  }
  return std::tuple(member.kind, member.filter, member.key_origin, member.lowercase_names,
                    map_to(member.excluded_columns, &ExcludedColumn::name), member.listed_columns,
                    expressions);
}

bool has_changes_to_take(const Member& member, const SourceState& state) {
  const auto own = state.registrations.find(member.registration_id);
  return member.recorded_synchpoint && own != state.registrations.end() &&
         own->second.cd_new_synchpoint > member.recorded_synchpoint;
}

// The schema follower then finds the table by its name, and follows it as one that was registered
// anew.
void go_by_name(Member& member, const TableName& name) {
  member.source = name;
  member.registration_id = member.shape_level = 0;
}

void bind(LockedSet& set, const SourceState& state, Member& member, const TableName& name) {
  std::vector<TableName>& former = member.former_names;
  former.erase(std::find(former.begin(), former.end(), name), former.end());
  go_by_name(member, name);
  member.accepted_synchpoint.reset();  // so that a history stops at a gap
  const Registration* table = find_registration(state.registrations, name);
  if (table != nullptr && table->holds_name()) {
    if (member.kind->starts_full()) life::require_reload(member);
    return set.report(
        member, fmt::format("it follows the table that has taken the name {}", to_string(name)));
  }
  life::drop(member, true);
  member.load_snapshot.reset();
  set.report(member, fmt::format("it is no longer fed, until a table named {} is registered",
                                 to_string(name)));
}

void duplicate(LockedSet& set, Member& member, const TableName& name) {
  Target& target = set.target;
  Member second = member;
  second.target = member.target_for(name);
  if (target.connection->table_exists(second.target)) {
    throw MemberError(member.target,
                      fmt::format("another table has taken its source's former name {}, but {} is "
                                  "in the way of a copy of that. Rename or drop it.",
                                  to_string(name), to_string(second.target)));
  }
  go_by_name(second, name);
  second.former_names.clear();
  second.pending_change.reset();
  second.log_table.reset();
  second.owns_rows = true;
  if (second.ccd_registration) second.ccd_registration = new_ccd_id();
  life::require_reload(second);
  Mapping mapping = set.mapping_of(member);
  std::erase_if(mapping, std::mem_fn(&MappedColumn::dropped));
  target.control.insert_member(set.row, second);
  target.control.save_mapping(set.row, second.id(), mapping);
  set.report(second, fmt::format("it is made again, for the table that has taken the name {}",
                                 to_string(name)));
  member.chosen_by_rule = true;  // what was asked for is now the second one
}

void take(LockedSet& set, const SourceState& state, const NameStep& step) {
  Member& member = set.members[step.member];
  switch (step.kind) {
    case Kind::Remember: member.former_names.push_back(step.name); break;
    case Kind::Bind: bind(set, state, member, step.name); break;
    case Kind::Duplicate: duplicate(set, member, step.name); [[fallthrough]];
    case Kind::Forget: std::erase(member.former_names, step.name); break;
  }
  set.save(member);
}

// A refresh reads a table by the name that the register has. While Capture is behind, another table
// may have that, so a rename that comes to light before the refresh's tracer spoils the copy.
bool may_hold_another_table(Source& source, const SourceState& state, const Member& member) {
  const auto own = state.registrations.find(member.registration_id);
  if (!member.load_snapshot || member.state != MemberState::Loaded || !member.kind->starts_full() ||
      own == state.registrations.end() || own->second.shape_level == member.shape_level)
    return false;
  const auto renamed =
      ControlTables(source.store())
          .query_position("SELECT rename_synchpoint FROM {register} WHERE registration_id = ?",
                          {member.registration_id});
  // The register tells only of the last one.
  const bool is_only_change = own->second.shape_level == member.shape_level + 1;
  const bool came_later = state.tracer.position && renamed > state.tracer.position;
  return renamed > member.load_synchpoint && !(came_later && is_only_change);
}

void doubt_fresh_copies(Source& source, LockedSet& set, const SourceState& state) {
  for (Member& member : set.members) {
    if (!may_hold_another_table(source, state, member)) continue;
    SetTransaction transaction(set);
    life::require_reload(member);
    set.save(member);
    set.report(member,
               "it needs a refresh, because its table was renamed about the time of its last");
    transaction.commit();
  }
}

}  // namespace

NameOutcome follow_names(Source& source, LockedSet& set, const SourceState& state,
                         bool has_caught_up) {
  if (!has_caught_up && !source.engine->snapshot_checks_names())
    doubt_fresh_copies(source, set, state);
  const NameInquiries ask{
      [&](const TableName& name) { return is_table(source, name); },
      [&](const Member& one, const Member& other) {
        return choices_of(set, one) == choices_of(set, other);
      },
      [&](const Member& member) { return !has_caught_up && has_changes_to_take(member, state); }};
  const NamePlan plan = plan_names(set.members, state.registrations, ask);
  if (plan.steps.empty()) return plan.is_postponed ? NameOutcome::Postponed : NameOutcome::Settled;
  SetTransaction transaction(set);
  for (const NameStep& step : plan.steps) take(set, state, step);
  transaction.commit();
  return NameOutcome::Changed;
}

}  // namespace synchpoint::apply
