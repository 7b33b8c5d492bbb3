#pragma once

#include <map>
#include <string>

namespace synchpoint {

// Reads the `key = value` lines of a --config file: addresses, their passwords, and how to log.
// Throws UsageError, naming the line but never an address or a password.
std::map<std::string, std::string> read_config_file(const std::string& path);

}  // namespace synchpoint
