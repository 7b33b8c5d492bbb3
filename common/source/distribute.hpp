#pragma once

#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

// Moves a source's control tables and waiting changes to a distribution database. `own` is the
// source without that, and `distributed` the same with it. Positions, ids and the place in the log
// stay as they are, so no set needs a refresh. Until the copy is whole the source's own tables
// count, and a move that was interrupted can be repeated. Returns notes for the user.
Strings move_store(Source& own, Source& distributed);

}  // namespace synchpoint::capture
