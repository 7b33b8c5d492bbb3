#pragma once

#include "common/source/parameters.hpp"
#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

// `synchpoint-capture run` at a source whose triggers capture its changes. It does what Apply does
// there too, and also follows rules and prunes while no Apply runs. The caller holds Capture's
// lock.
void run_triggers(Source& source, RunOptions& options);

}  // namespace synchpoint::capture
