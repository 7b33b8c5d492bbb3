#pragma once

#include "apply/write/table_writer.hpp"

namespace synchpoint::apply {

// Alters the table so that it can take the value, on a connection that does not hold the set.
// Throws MemberError if it cannot.
void widen_table(Source& source, Target& target, const std::string& set_name,
                 const Outgrown& outgrown);

}  // namespace synchpoint::apply
