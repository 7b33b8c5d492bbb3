#pragma once

#include <string_view>

namespace synchpoint {

// A named moment at which a test may kill, pause or fail the program. The released programs link
// an empty definition; the tests link their own.
void fault_point(std::string_view name);

}  // namespace synchpoint
