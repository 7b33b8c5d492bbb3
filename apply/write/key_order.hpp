#pragma once

#include <vector>

#include "apply/ports/target_rows.hpp"

namespace synchpoint::apply {

// Puts rows, which begin with the key, in about the order of the target's index. The target then
// visits each page once, and not once for each row.
void sort_by_key(std::vector<Row>& rows, WrittenColumns key);

}  // namespace synchpoint::apply
