#pragma once

#include "apply/replica/change_stream.hpp"
#include "apply/replica/judge.hpp"

namespace synchpoint::apply {

// Judges the changes, and writes those that stand, within the caller's transaction at the master.
// Returns what it wrote. Unless it must keep `in_order`, it writes the net effect of many units at
// once; the one that the master refuses is then found by halving.
RowCounts deliver(const JudgeInputs& inputs, const std::vector<TableChanges>& tables,
                  bool in_order);

}  // namespace synchpoint::apply
