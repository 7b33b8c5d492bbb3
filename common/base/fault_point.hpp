#pragma once

#include <string>
#include <string_view>

namespace synchpoint {

// A named moment at which a test may kill, pause or fail the program. The released programs link
// an empty definition; the tests link their own.
void fault_point(std::string_view name);

// The SQL that reads a source's column, which a test may garble. Likewise.
std::string read_fault_point(std::string_view column, std::string sql);

}  // namespace synchpoint
