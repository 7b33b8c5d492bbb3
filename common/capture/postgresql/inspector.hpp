#pragma once

#include "common/capture/source_engine.hpp"

namespace synchpoint::capture {

// The parts of SourceEngine that alter the publication and replica identities; see there.
std::string publish_table(Connection& source, const Registration& planned, Strings& notes);
Strings unpublish_table(Connection& source, const Registration& registration);
Inspection inspect_table(Connection& source, const SourceEngine& engine,
                         const Registration& registration);

}  // namespace synchpoint::capture
