#pragma once

#include "common/cli/program.hpp"

namespace synchpoint::capture {

Command status_command();

}  // namespace synchpoint::capture
