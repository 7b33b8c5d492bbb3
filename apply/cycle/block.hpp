#pragma once

#include <list>
#include "apply/cycle/change_reader.hpp"
#include "apply/cycle/set_in_hand.hpp"
#include "apply/cycle/shape_cache.hpp"
#include "apply/cycle/survey.hpp"
#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// The whole source transactions that one cycle applies.
struct Block {
  SubscriptionSet next;        // the set once it has them
  bool passes_tracer = false;  // the copies' snapshots have then served
  Jobs staged;
  std::optional<std::string> held_by;    // what keeps it short of its goal
  std::list<Registration> through_ccds;  // of the members that an internal CCD serves
  std::unique_ptr<ChangeReader> reader;

  bool empty() const { return reader->changes().empty() && staged.empty(); }
};

// Opens the snapshot in which the next block is read. Throws unless the source is the set's own.
Survey begin_survey(SetInHand& hand, std::unique_ptr<Transaction>& snapshot);

// Chooses where the next block on the way to `goal` ends, and reads it within the survey's
// snapshot; a large one is still being read on return. Tables without new CD rows are not touched.
// If a member is staged, the load tracer must have been answered. The survey must outlive the
// block.
Block read_block(SetInHand& hand, Survey& survey, ShapeCache& cache, Position goal,
                 std::unique_ptr<Transaction> snapshot);

}  // namespace synchpoint::apply
