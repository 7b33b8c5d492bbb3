// What `check` and `register` find wrong with a PostgreSQL source.
#pragma once

#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

Findings check_postgresql_server(Connection& source);
Findings check_postgresql_table(Connection& source, const Registration& planned);

// A source with a distribution database says which in the comment of its publication, since one
// slot cannot serve two. Empty for any other source.
std::optional<std::string> own_claim(Connection& source);
// As in SourceEngine.
std::optional<std::string> other_claim_on(Connection& source);

}  // namespace synchpoint::capture
