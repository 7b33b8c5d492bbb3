#pragma once

#include "common/base/log_setup.hpp"
#include "common/cli/program.hpp"

namespace synchpoint {

// The flags that every command takes after its own.
std::vector<Flag> common_flags();
std::vector<Flag> flags_of(const Command& command);

// Throws UsageError if one of them, or --source or --target, could not take this value.
void require_valid_value(const std::string& flag, const std::string& value);

// What the --log flags ask for. Opens the file. Throws UsageError.
log::Settings log_settings(const Program& program, const Arguments& arguments);

// For the commands of both programs that need a source's control tables.
Flag distribution_flag();

}  // namespace synchpoint
