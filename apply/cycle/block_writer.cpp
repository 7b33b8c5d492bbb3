#include "apply/cycle/block_writer.hpp"

#include "apply/refresh/merge.hpp"
#include "apply/refresh/placement.hpp"
#include "apply/refresh/protocol.hpp"
#include "apply/refresh/swap_table.hpp"
#include "apply/schema/numbering.hpp"
#include "apply/write/cascade_writer.hpp"
#include "apply/write/version_writer.hpp"
#include "common/base/fault_point.hpp"

namespace synchpoint::apply {

bool shapes_have_changed(Source& source, const SourceState& state) {
  if (source.control->progress().register_level == state.progress.register_level) return false;
  const Registrations now = source.control->registrations();
  return any_of(state.registrations, [&now](const auto& entry) {
    const auto& [id, then] = entry;
    const auto found = now.find(id);
    return !then.columns.empty() &&
           (found == now.end() || found->second.shape_level != then.shape_level);
  });
}

void write_changes(LockedSet& set, Block& block, ErrorDetail detail, const ChangeWriter* download) {
  Target& target = set.target;
  RowCounts& rows = set.trail.rows;
  const std::vector<MemberChanges>& changes = block.reader->changes();
  const ForeignKeys foreign_keys(changes.empty() && !block.cascades
                                     ? std::vector<ForeignKey>()
                                     : target.session.enforced_foreign_keys());
  const WriteOptions how{foreign_keys, set.row.commit_count.has_value(), detail};
  using Writer = TargetKind::Writer;
  ChangeWriters writers{{Writer::Copy, &copy_writer()},
                        {Writer::Condensed, &condensed_writer()},
                        {Writer::Appending, &appending_writer()},
                        {Writer::Replica, download}};
  const VersionWriter versions(set.row);
  if (target.versions != nullptr) writers[Writer::Copy] = writers[Writer::Appending] = &versions;
  const auto is_merged = [](const MemberChanges& each) {
    return each.precedes_copy && each.member->definition.state != MemberState::Staged;
  };
  const auto write = [&](bool preceding_copies) {
    std::vector<const MemberChanges*> members;
    for (const MemberChanges& each : changes) {
      if (each.precedes_copy == preceding_copies && !is_merged(each)) members.push_back(&each);
    }
    if (block.cascades) {
      block.missed = apply_with_cascades(target, writers, members, *block.cascades,
                                         preceding_copies, how, rows);
    } else {
      rows.reworked += apply_changes(target, writers, members, how);
    }
    return block.missed.empty();
  };
  // What is left of a partition could stand in the way of the changes that came after it had gone.
  for (const Job& job : block.staged) {
    if (job.member->stage_scope && job.bound.extra_columns.empty())
      rows.deleted += foreign_keys.empty_tables(target, {&job.bound});
  }
  if (!write(/*preceding_copies=*/true)) return;
  if (find_by(block.staged, &Job::route, Route::Merge) != nullptr) {
    std::vector<const MemberChanges*> siblings;
    for (const MemberChanges& each : changes) {
      if (is_merged(each)) siblings.push_back(&each);
    }
    block.cannot_merge =
        block.cascades || !merge_with_siblings(set, block.staged, siblings, detail);
    if (block.cannot_merge) return;
  }
  show_staged_copies(set, block.staged);
  if (!write(/*preceding_copies=*/false)) return;
  for (const auto& [member, note] : block.notes) add_note(target.store(), set.name(), member, note);
  for (const MemberChanges& each : changes) {
    Member* member =
        each.rereader ? find_by(set.members, &Member::id, each.member->definition.id()) : nullptr;
    if (member != nullptr && each.rereader->note_in(*member)) set.save(*member);
  }

  const RowCounts read = block.reader->finish();
  rows.inserted += read.inserted;
  rows.updated += read.updated;
  rows.deleted += read.deleted;
}

bool commit_block(Source& source, LockedSet& set, SourceState& state, Block& block, bool does_work,
                  const std::function<void()>& write) {
  Target& target = set.target;
  fill_swap_tables(set, block.staged);
  SetTransaction transaction(set);
  set.begin_writing(does_work);
  write();
  if (!block.missed.empty() || block.cannot_merge) return false;
  if (!block.empty() && shapes_have_changed(source, state)) return false;
  if (block.passes_tracer) forget_snapshots(set);

  for (const Job& job : block.staged) {
    if (block.shows_overtaken_copy && std::exchange(job.member->load_snapshot, {}))
      set.save(*job.member);
  }
  if (block.next.synchpoint)
    target.control.advance_records(set.name(), set.members, *block.next.synchpoint);
  set.record(block.next, does_work);
  if (!block.empty()) fault_point("apply-before-commit");
  commit_with_swaps(set, transaction);
  if (!block.empty()) fault_point("apply-after-commit");
  finish_swaps(set);
  for (const Job& job : block.staged) job.stage.drop();
  for (const MemberId& id : block.reader->truncated())
    restart_numbering(source, set, *find_by(set.members, &Member::id, id));
  if (block.is_reported) publish_prune_point(source, set);
  if (!block.empty()) fault_point("apply-after-prune-point");
  if (does_work) set.run_statements(Moment::SourceAfter, *source.connection);
  return true;
}

}  // namespace synchpoint::apply
