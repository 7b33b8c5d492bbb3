#pragma once

#include "apply/cycle/set_in_hand.hpp"
#include "apply/cycle/shape_cache.hpp"
#include "apply/cycle/survey.hpp"
#include "apply/write/target_kind.hpp"

namespace synchpoint::apply {

// The whole source transactions that one cycle applies.
struct Block {
  SubscriptionSet next;        // the set once it has them
  bool passes_tracer = false;  // the copies' snapshots have then served
  RowCounts rows;
  std::unique_ptr<SpoolSpace> space;
  std::vector<MemberChanges> changes;
  std::vector<std::pair<Member*, std::shared_ptr<const BoundMember>>> staged;

  bool empty() const { return changes.empty() && staged.empty(); }
};

// Chooses where the next block ends, and reads it, within the survey's snapshot. Tables without new
// CD rows are not touched. If a member is staged, the load tracer must have been answered.
Block read_block(SetInHand& hand, Survey& survey, ShapeCache& cache);

}  // namespace synchpoint::apply
