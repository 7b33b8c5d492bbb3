// How the copy of a large table goes on after an interruption.
//
// Each part commits to the stage with its row in ibmsnap_load_parts. A later refresh copies only
// the parts that are missing, under its own snapshot. The stage then holds rows of several moments,
// and a row that moved between parts may be there twice, or not at all. But every such row was
// changed between the first snapshot and the last, so its change is in the CD table. Once the
// tracer is answered, those changes replace their keys in the stage, which is then as the last
// snapshot had it.
#pragma once

#include "apply/read/source_state.hpp"
#include "apply/refresh/job.hpp"
#include "apply/store/load_parts.hpp"

namespace synchpoint::apply {

// Records a copy that is about to begin.
void begin_parted_load(Source& source, LockedSet& set, const Job& job,
                       const SourceSnapshot& snapshot, const std::string& restore_check,
                       const Strings& conditions);

// The job's interrupted copy, if some of it is done and all of that can be used.
std::optional<PartedLoad> find_resumable_load(Source& source, LockedSet& set, const Job& job);

// Brings a stage of parts to its last snapshot, or else flags the member to start over. Within the
// snapshot of `state`, whose tracer must be answered.
void join_parts(Source& source, LockedSet& set, SourceState& state, Member& member);

}  // namespace synchpoint::apply
