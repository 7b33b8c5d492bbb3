#include "apply/replica/transition.hpp"

#include "apply/model/spelling.hpp"

namespace synchpoint::apply {
namespace {

void save(LockedSet& set, Member& member) {
  SetTransaction transaction(set);
  set.save(member);
  transaction.commit();
}

bool is_same_number(Field one, Field other) {
  if (!one || !other) return false;
  std::string first;
  std::string second;
  append_respelt(Spelling::Number, *one, first);
  append_respelt(Spelling::Number, *other, second);
  return first == second;
}

}  // namespace

void send_transition_tracers(ReplicaLink& link, LockedSet& set) {
  const SourceControl& replica = *link.replica.control;
  for (Member& member : set.members) {
    Transition& transition = member.transition;
    if (transition.empty() || member.state != MemberState::Loaded ||
        (transition.tracer && replica.tracer(*transition.tracer).exists))
      continue;
    transition.tracer = replica.send_tracer();
    save(set, member);
  }
}

std::optional<Position> end_transitions(ReplicaLink& link, LockedSet& set, Position uploaded) {
  std::optional<Position> nearest;
  for (Member& member : set.members) {
    const auto& tracer = member.transition.tracer;
    const auto end = tracer ? link.replica.control->tracer(*tracer).position : std::nullopt;
    if (!end) continue;
    if (*end > std::max(uploaded, member.upload_start.value_or(uploaded))) {
      nearest = std::min(*end, nearest.value_or(*end));
      continue;
    }
    member.transition = {};
    save(set, member);
  }
  return nearest;
}

Edit with_masters_values(const Edit& edit, const Image& master) {
  ReplicaTable& table = edit.table();
  const MasterTable& facts = table.at_master();
  if (!master.exists() || (facts.layout.added.empty() && facts.retyped.empty())) return edit;
  const Row old_values = edit.before.values();
  const bool is_update = edit.before.exists() && edit.after.exists();
  const Columns changed = is_update ? table.changed_columns(edit) : Columns();
  Columns in_before;
  Columns in_after;
  for (size_t column = table.key_width(); column < table.width(); ++column) {
    const bool is_retyped = edit.before.exists() && contains(facts.retyped, column);
    const bool is_unfilled = contains(facts.layout.added, column) && !old_values[column];
    const bool is_left = (is_retyped || is_unfilled) && !contains(changed, column);
    if (is_left) in_after.push_back(column);
    if (is_left || (is_retyped && is_same_number(old_values[column], master.values()[column])))
      in_before.push_back(column);
  }
  const auto filled = [&](const Image& row, const Columns& columns) {
    return row.exists() ? table.overlaid(row, master, columns) : row;
  };
  return {filled(edit.before, in_before), filled(edit.after, in_after)};
}

}  // namespace synchpoint::apply
