#pragma once

#include "common/engines/postgresql/fingerprint.hpp"
#include "common/engines/postgresql/publication.hpp"

// Adding a registered table to the publication, and putting it back as it was.
namespace synchpoint::capture {

// As SourceEngine's start_logging and stop_logging. `known` is the local fingerprint.
std::string publish_table(Connection& source, const Registration& planned, Strings& notes);
Strings unpublish_table(Connection& source, const Registration& registration,
                        const Fingerprint& known);

// Undoes our work on one part, within a transaction. Returns the statements that this role may not
// run.
Strings unpublish_part(Connection& source, int64_t oid, const std::string& former_identity);

// Whether another publication may have come to rely on its REPLICA IDENTITY FULL.
bool is_full_for_others(Connection& source, const Part& part);

}  // namespace synchpoint::capture
