// The steps that bring the control tables of earlier releases to today's layout.
#pragma once

#include <span>

#include "common/control/layout.hpp"

namespace synchpoint {

std::span<const Migration> migrations();

}  // namespace synchpoint
