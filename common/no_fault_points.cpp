#include "common/base/fault_point.hpp"

namespace synchpoint {

void fault_point(std::string_view /*name*/) {}

std::string read_fault_point(std::string_view /*column*/, std::string sql) { return sql; }

}  // namespace synchpoint
