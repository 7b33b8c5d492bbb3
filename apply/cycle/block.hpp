#pragma once

#include <list>
#include <map>
#include "apply/read/cascades.hpp"
#include "apply/read/change_reader.hpp"
#include "apply/read/source_state.hpp"
#include "apply/refresh/job.hpp"
#include "apply/set/locked_set.hpp"
#include "apply/set/turn.hpp"
#include "apply/store/history_notes.hpp"

namespace synchpoint::apply {

// What a busy set would otherwise ask both catalogues in every cycle.
class ShapeCache {
 public:
  // Fills in the registration's columns.
  void complete(Source& source, Registration& registration);
  // A change that the user makes to the table is seen within seconds.
  const TableShape& target_table(Target& target, const Member& member);
  void provide_indexes(Target& target, const CascadeTaker& taker);

 private:
  struct TargetEntry {
    TableShape shape;
    int shape_level = 0;
    std::optional<Position> load_synchpoint;
    Deadline expiry;
  };

  std::map<int, std::pair<int, std::vector<RegisteredColumn>>> columns_;  // with their shape level
  std::map<MemberId, TargetEntry> tables_;
  std::map<MemberId, std::pair<int, std::optional<Position>>> indexed_;  // at which shape and load
};

// The whole source transactions that one cycle applies.
struct Block {
  SubscriptionSet next;  // the set once it has them
  // It reaches the load tracer, so the members' load snapshots can be forgotten.
  bool passes_tracer = false;
  Jobs staged;
  bool shows_overtaken_copy = false;  // so it ends with all that its stages' snapshots saw
  bool cannot_merge = false;  // its staged copies with their siblings, so the block must not commit
  bool is_reported = true;    // by a prune point; otherwise a later cycle writes that
  std::optional<Wait> held_by;  // what keeps it short of its goal
  std::vector<std::pair<MemberId, HistoryNote>> notes;
  std::list<Registration> through_ccds;     // of the members that an internal CCD serves
  std::unique_ptr<BlockCascades> cascades;  // null if it has none
  std::vector<const CascadeTaker*> missed;  // could not follow one, so the block must not commit
  std::unique_ptr<ChangeReader> reader;

  bool empty() const { return reader->changes().empty() && staged.empty() && !cascades; }
};

// Opens the snapshot in which the next block is read. Throws unless the source is the set's own.
SourceState begin_reading(Source& source, LockedSet& set, std::unique_ptr<Transaction>& snapshot);

// Chooses where the next block on the way to `goal` ends, and reads it within `state`'s
// snapshot; a large one is still being read on return. Tables without new CD rows are not touched.
// If a member is staged, the load tracer must have been answered. `state` must outlive the
// block.
Block read_block(Source& source, LockedSet& set, SourceState& state, ShapeCache& cache,
                 Position goal, const std::optional<Turn>& turn,
                 std::unique_ptr<Transaction> snapshot);

}  // namespace synchpoint::apply
