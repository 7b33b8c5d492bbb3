#include "apply/cycle/block_writer.hpp"

#include "apply/refresh/placement.hpp"
#include "apply/refresh/reload.hpp"
#include "apply/refresh/stages.hpp"
#include "apply/refresh/swap_table.hpp"
#include "apply/replica/download.hpp"
#include "common/fault_point.hpp"

namespace synchpoint::apply {

bool shapes_have_changed(Source& source, const Survey& survey) {
  if (source.control->progress().register_level == survey.progress.register_level) return false;
  const Registrations now = source.control->registrations();
  return any_of(survey.registrations, [&now](const auto& entry) {
    const auto& [id, then] = entry;
    const auto found = now.find(id);
    return !then.columns.empty() &&
           (found == now.end() || found->second.shape_level != then.shape_level);
  });
}

void write_changes(SetInHand& hand, Survey& survey, Block& block, ErrorDetail detail) {
  Target& target = hand.target;
  RowCounts& rows = hand.trail.rows;
  const std::vector<MemberChanges>& changes = block.reader->changes();
  const ForeignKeys foreign_keys(changes.empty() ? std::vector<ForeignKey>()
                                                 : target.engine->enforced_foreign_keys());
  const WriteOptions how{foreign_keys, hand.set.commit_count.has_value(), detail};
  rows.reworked = apply_changes(target, changes, true, how);
  show_staged_copies(hand, block.staged);
  rows.reworked += apply_changes(target, changes, false, how);
  download(hand, survey, changes);
  const RowCounts read = block.reader->finish();
  rows.inserted += read.inserted;
  rows.updated += read.updated;
  rows.deleted += read.deleted;
}

bool commit_block(SetInHand& hand, Survey& survey, Block& block, bool does_work,
                  const std::function<void()>& write) {
  Target& target = hand.target;
  fill_swap_tables(hand, block.staged);
  Transaction transaction(*target.connection);
  hand.begin_writing(does_work);
  write();
  if (!block.empty() && shapes_have_changed(hand.source, survey)) return false;
  for (Member& member : hand.members) {
    if (!block.passes_tracer || !member.load_snapshot || member.state == MemberState::Parked)
      continue;
    member.load_snapshot.reset();
    target.control.save_member(hand.set.name, member);
  }
  if (block.next.synchpoint)
    target.control.advance_records(hand.set.name, hand.members, *block.next.synchpoint);
  hand.record(block.next, does_work);
  if (!block.empty()) fault_point("apply-before-commit");
  commit_with_swaps(hand, transaction);
  if (!block.empty()) fault_point("apply-after-commit");
  finish_swaps(hand);
  for (const Job& job : block.staged) drop_stage(target, hand.set.name, job.member->id());
  hand.publish_prune_point();
  if (!block.empty()) fault_point("apply-after-prune-point");
  if (does_work) hand.end_work();
  return true;
}

}  // namespace synchpoint::apply
