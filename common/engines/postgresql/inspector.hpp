#pragma once

#include "common/engines/postgresql/fingerprint.hpp"
#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

// As LogEngine::inspect. `before` is the registration's local fingerprint.
Inspection inspect_table(Connection& source, const SourceEngine& engine,
                         const Registration& registration, const Fingerprint& before);

}  // namespace synchpoint::capture
