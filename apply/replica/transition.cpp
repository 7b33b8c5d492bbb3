#include "apply/replica/transition.hpp"

#include "apply/engine/spelling.hpp"
#include "apply/member/mapping_update.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

void save(SetInHand& hand, Member& member) {
  Transaction transaction(*hand.target.connection);
  hand.target.control.fence(hand.set);
  hand.target.control.save_member(hand.set.name, member);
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

void note_transition(Member& member, const Mapping& before, const Mapping& after) {
  Transition& transition = member.transition;
  for (const MappedColumn& mapped : live_columns(after)) {
    const MappedColumn* old = find_by(before, &MappedColumn::target_name, mapped.target_name);
    // One that another of the master's columns fed has wrong values, as a retyped one has.
    if (old != nullptr && old->type.is_declared_as(mapped.type) && is_same_source(*old, mapped))
      continue;
    (old == nullptr ? transition.added : transition.retyped).push_back(mapped.target_name);
    transition.tracer.reset();
  }
}

void send_transition_tracers(SetInHand& hand) {
  const SourceControl& replica = *hand.link->replica.control;
  for (Member& member : hand.members) {
    Transition& transition = member.transition;
    if (transition.empty() || member.state != MemberState::Loaded ||
        (transition.tracer && replica.tracer(*transition.tracer).exists))
      continue;
    transition.tracer = replica.send_tracer();
    save(hand, member);
  }
}

std::optional<Position> end_transitions(SetInHand& hand, Position uploaded) {
  std::optional<Position> nearest;
  for (Member& member : hand.members) {
    const auto& tracer = member.transition.tracer;
    const auto end = tracer ? hand.link->replica.control->tracer(*tracer).position : std::nullopt;
    if (!end) continue;
    if (*end > std::max(uploaded, member.upload_start.value_or(uploaded))) {
      nearest = std::min(*end, nearest.value_or(*end));
      continue;
    }
    member.transition = {};
    save(hand, member);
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
