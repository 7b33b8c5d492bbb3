#pragma once

#include "common/cli/program.hpp"
#include "common/log_setup.hpp"

namespace synchpoint {

// The flags that every command takes after its own.
std::vector<Flag> common_flags();
std::vector<Flag> flags_of(const Command& command);

// What the --log flags ask for. Opens the file. Throws UsageError.
log::Settings log_settings(const Program& program, const Arguments& arguments);

}  // namespace synchpoint
