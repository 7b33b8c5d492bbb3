#include "common/fault_point.hpp"

namespace synchpoint {

void fault_point(std::string_view /*name*/) {}

}  // namespace synchpoint
